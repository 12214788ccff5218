// A fixture is the files that a store left behind, each compressed, and the time at which it did.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

type Store = "disk" | "redis";

const fileOf = (store: Store) => new URL(`${store}.json`, import.meta.url);
const compress = (bytes: Buffer) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } });

export function saveFixture(store: Store, folder: string, wanted: RegExp) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => wanted.test(path) && statSync(join(folder, path)).isFile())
    .sort()
    .map((path) => [path, compress(readFileSync(join(folder, path))).toString("base64")]);
  const fixture = { writtenAtMs: Date.now(), files: Object.fromEntries(files) };
  writeFileSync(fileOf(store), `${JSON.stringify(fixture, null, 2)}\n`);
}

/** Puts the files in `folder`, and gives the time at which they were written. */
export function restoreFixture(store: Store, folder: string): number {
  const { writtenAtMs, files } = JSON.parse(readFileSync(fileOf(store), "utf8"));
  for (const [path, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), brotliDecompressSync(Buffer.from(text, "base64")));
  }
  return writtenAtMs;
}

/** The variables of a server whose clock starts at `nowMs`, so that nothing in a fixture expires. */
export function serverEnv(nowMs: number) {
  const preload = `
    import os from "node:os";
    import { syncBuiltinESMExports } from "node:module";
    const { now } = Date;
    Date.now = () => now() + ${nowMs - Date.now()};
    os.hostname = () => "broker";
    syncBuiltinESMExports();`;
  return {
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(preload)}`,
    KORVET_AUTH: "sasl",
    KORVET_ADMIN_TOKEN: "the-admin-token-of-fixtures",
  };
}
