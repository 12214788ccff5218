// package.json pins 1.5.0, which has no types: 1.6.0 crashes Node.js 20 as it loads.
declare module "fs-native-extensions" {
  /** Takes an exclusive lock on an open file, and says whether it could. */
  export function tryLock(fd: number): boolean;
}
