import { ObjectError } from "./object-store.ts";

export function isKey(text: string): boolean {
  return !text.includes("\0") && text.split("/").every((part) => part !== "" && part !== "." && part !== "..");
}

/** Returns `key`, unless it is malformed and so could name something outside the store at `url`. */
export function checkedKey(url: string, key: string): string {
  if (!isKey(key)) {
    throw new ObjectError("refused", `${JSON.stringify(key)} is not the name of an object under ${url}.`);
  }
  return key;
}

/** A prefix is the start of a key, so its last part may be unfinished. */
export function checkedPrefix(url: string, prefix: string): string {
  const folderEnd = prefix.lastIndexOf("/");
  if (folderEnd >= 0) checkedKey(url, prefix.slice(0, folderEnd));
  return prefix;
}

/** Orders by UTF-8, as S3 does. JavaScript's own order differs for characters past U+FFFF. */
export function compareKeys(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) return (a.codePointAt(index) ?? 0) - (b.codePointAt(index) ?? 0);
  }
  return a.length - b.length;
}
