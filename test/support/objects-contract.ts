import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { inBatches } from "../../src/base/in-batches.ts";
import { MIB } from "../../src/base/units.ts";
import type { ObjectStore } from "../../src/objects/object-store.ts";
import { scratchFolder } from "./scratch.ts";

async function listed(store: ObjectStore, prefix = "", after?: string) {
  const objects = [];
  for await (const object of store.list(prefix, after)) objects.push(object);
  return objects;
}

export async function keysIn(store: ObjectStore, prefix = "", after?: string) {
  return (await listed(store, prefix, after)).map(({ key }) => key);
}

/** What every ObjectStore promises. `manyKeys` should be more than the store lists in one page. */
export function objectsContract(root: () => Promise<ObjectStore>, { manyKeys = 40, races = 10 } = {}) {
  const scratch = scratchFolder();
  const localPath = () => join(scratch.path, randomUUID());
  let store: ObjectStore;
  const putAll = (keys: string[]) => inBatches(keys, 16, (key) => store.put(key, Buffer.from(key)));
  beforeEach(async () => {
    store = (await root()).within(randomUUID());
  });
  afterAll(scratch.remove);

  test("a new store is empty", async () => {
    const path = localPath();
    expect(await keysIn(store)).toEqual([]);
    expect(await store.get("a/b")).toBeUndefined();
    expect(await store.get("a/b", { start: 0, end: 1 })).toBeUndefined();
    expect(await store.download("a/b", path)).toBe(false);
    expect(existsSync(path)).toBe(false);
  });

  test("put replaces an object, also by an empty one", async () => {
    await store.put("a/b", Buffer.from("first"));
    expect(await store.get("a/b")).toEqual(Buffer.from("first"));
    expect(await store.get("a")).toBeUndefined();
    await store.put("a/b", Buffer.alloc(0));
    expect(await store.get("a/b")).toEqual(Buffer.alloc(0));
  });

  test("a range gives exactly its bytes, and one past the end is refused", async () => {
    const bytes = randomBytes(1000);
    await store.put("a", bytes);
    for (const [start, end] of [
      [0, 1],
      [0, 1000],
      [17, 400],
      [999, 1000],
    ]) {
      expect(await store.get("a", { start, end })).toEqual(bytes.subarray(start, end));
    }
    await expect(store.get("a", { start: 990, end: 1010 })).rejects.toMatchObject({ kind: "refused" });
  });

  test("one of eight racing calls creates the object, and nothing else is left", async () => {
    const keys = Array.from({ length: races }, (_, round) => `log/${100 + round}`);
    const bodies = Array.from({ length: 8 }, () => randomBytes(2000));
    for (const key of keys) {
      const answers = await Promise.all(bodies.map((body) => store.putIfAbsent(key, body)));
      expect(answers.toSorted()).toEqual(["created", ...Array(7).fill("exists")]);
      expect(await store.get(key)).toEqual(bodies[answers.indexOf("created")]);
    }
    expect(await keysIn(store)).toEqual(keys);
  });

  test("odd keys stay as they are, and list in the order of their UTF-8", async () => {
    const keys = [
      ".x",
      "a b/c d",
      "a%20b",
      "a%2Fb",
      "a&b<c>'",
      "a+b",
      "a-b",
      "a/b",
      "a0",
      "k=v:1/q?#",
      "é",
      "～",
      "😀",
    ];
    await putAll(keys.toReversed());
    expect(await keysIn(store)).toEqual(keys);
    for (const key of keys) expect(String(await store.get(key))).toBe(key);
    expect(await keysIn(store, "a%2")).toEqual(["a%20b", "a%2Fb"]);
    expect(await keysIn(store, "", "a+b")).toEqual(keys.slice(6));
    await store.delete(keys);
    expect(await keysIn(store)).toEqual([]);
  });

  test("a listing keeps to its prefix and starts above a key, present or not", async () => {
    const keys = ["log.old", "log/01", "log/02", "log/1/x", "log/1/y", "log/20", "logs/0", "z"];
    await putAll(keys);
    for (const prefix of ["", "log", "log/", "log/0", "log/1/", "none/"]) {
      for (const after of ["", "a", "log/", "log/01", "log/1/x", "log/15", "zz"]) {
        const wanted = keys.filter((key) => key.startsWith(prefix) && key > after);
        expect(await keysIn(store, prefix, after), `${prefix} after ${after}`).toEqual(wanted);
      }
    }
  });

  test("a listing gives sizes and times", async () => {
    await store.put("a", Buffer.alloc(123));
    const [object] = await listed(store);
    expect(object).toMatchObject({ key: "a", sizeBytes: 123 });
    expect(Math.abs(object.modifiedMs - Date.now())).toBeLessThan(60_000);
  });

  test(`${manyKeys} keys are all listed and deleted`, async () => {
    const keys = Array.from({ length: manyKeys }, (_, index) => `n/${10_000 + index}`);
    await putAll(keys);
    expect(await keysIn(store)).toEqual(keys);
    expect(await keysIn(store, "n/", keys[2])).toEqual(keys.slice(3));
    await store.delete([]);
    await store.delete([...keys.slice(1), "never/was"]);
    expect(await keysIn(store)).toEqual([keys[0]]);
  });

  test("a store within another sees only its own objects", async () => {
    await putAll(["t/a", "t2/b"]);
    const inner = store.within("t");
    await inner.put("c", Buffer.from("c"));
    expect(inner.url).toBe(`${store.url}/t`);
    expect(await keysIn(inner)).toEqual(["a", "c"]);
    expect(await keysIn(store)).toEqual(["t/a", "t/c", "t2/b"]);
  });

  test.each([0, 1000, 17 * MIB + 1])("a file of %i bytes moves in, and is copied out", async (sizeBytes) => {
    const [source, copy, bytes] = [localPath(), localPath(), randomBytes(sizeBytes)];
    writeFileSync(source, bytes);
    writeFileSync(copy, "what was here before");
    await store.upload("data/part", source);
    expect(existsSync(source)).toBe(false);
    expect(await listed(store)).toMatchObject([{ key: "data/part", sizeBytes }]);
    expect(await store.download("data/part", copy)).toBe(true);
    expect(readFileSync(copy).equals(bytes)).toBe(true);
  });

  test("a download into a missing folder names it", async () => {
    const path = join(localPath(), "copy");
    await store.put("a", Buffer.from("a"));
    await expect(store.download("a", path)).rejects.toThrow(path);
  });

  test("the upload of a missing file names it", async () => {
    const path = localPath();
    const failure = { name: "ObjectError", message: expect.stringContaining(path) };
    await expect(store.upload("a", path)).rejects.toMatchObject(failure);
  });

  test.each(["../a", "a/../../b", "/a", "a//b", "./a", "a\0"])("the key %j is refused", async (key) => {
    const bytes = Buffer.from("x");
    const calls = [store.get(key), store.put(key, bytes), store.putIfAbsent(key, bytes), store.delete([key])];
    const outcomes = await Promise.allSettled([...calls, keysIn(store, `${key}/`)]);
    expect(outcomes).toMatchObject(Array(5).fill({ reason: { name: "ObjectError", kind: "refused" } }));
    expect(() => store.within(key)).toThrow("is not the name of an object");
  });
}
