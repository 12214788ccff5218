import type { ObjectStore } from "../../objects/object-store.ts";

const BATCH_KEYS = 1000;

/** Deletes one batch of the objects in `folder` whose keys are below `bound`, and says whether that was the last. */
export async function deleteBelow(objects: ObjectStore, folder: string, bound: string): Promise<boolean> {
  const keys: string[] = [];
  for await (const { key } of objects.list(`${folder}/`)) if (key >= bound || keys.push(key) >= BATCH_KEYS) break;
  if (keys.length > 0) await objects.delete(keys);
  return keys.length < BATCH_KEYS;
}
