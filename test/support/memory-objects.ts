import type { ObjectStore } from "../../src/objects/object-store.ts";

/** A bucket in memory, for tests that make thousands of calls. It has only what the cold tier uses. */
export function memoryObjects(url = "s3://memory") {
  const contents = new Map<string, Buffer>();
  const store: Partial<ObjectStore> = {
    kind: "s3",
    url,
    localPath: () => undefined,
    get: async (key, range) => contents.get(key)?.subarray(range?.start, range?.end),
    put: async (key, bytes) => void contents.set(key, Buffer.from(bytes)),
    delete: async (keys) => keys.forEach((key) => void contents.delete(key)),
    async *list(prefix) {
      for (const key of [...contents.keys()].filter((each) => each.startsWith(prefix)).sort()) {
        yield { key, sizeBytes: contents.get(key)?.length ?? 0, modifiedMs: 0 };
      }
    },
  };
  return { store: store as ObjectStore, contents };
}
