// A `txn` action holds only a number, so a bookmark's state lies in a file that the number names.
import { randomInt } from "node:crypto";
import { assert } from "../../base/assert.ts";
import type { Json } from "../../base/json.ts";
import type { ObjectStore } from "../../objects/object-store.ts";
import type { Bookmark, Snapshot } from "../table.ts";

/** A txn version is a count of steps times this, plus a random part that keeps racing writers' files apart. */
const STEP = 2 ** 20;
const STEPS_PER_SWEEP = 8;

export const appIdOf = (name: string): string => `korvet-${name}`;
export const stateKey = (name: string, txnVersion: number): string => `${folderOf(name)}${txnVersion}.json`;

const stepOf = (txnVersion: number): number => Math.floor(txnVersion / STEP);

function folderOf(name: string): string {
  assert(/^[a-z0-9_-]+$/.test(name), "a bookmark has a plain name");
  return `_korvet/bookmarks/${name}/`;
}

/** Stores the state that is to follow the one in `base`, and gives its txn version. */
export async function stageBookmark(
  objects: ObjectStore,
  base: Snapshot | undefined,
  { name, state }: Bookmark,
): Promise<number> {
  const step = stepOf(base?.transactions.get(appIdOf(name)) ?? 0) + 1;
  const bytes = Buffer.from(JSON.stringify(state));
  for (;;) {
    const txnVersion = step * STEP + randomInt(STEP);
    if ((await objects.putIfAbsent(stateKey(name, txnVersion), bytes)) === "created") return txnVersion;
  }
}

/** `undefined` if the file is missing or is not JSON. */
export async function readBookmark(objects: ObjectStore, name: string, txnVersion: number): Promise<Json | undefined> {
  const bytes = await objects.get(stateKey(name, txnVersion));
  try {
    return bytes && (JSON.parse(bytes.toString()) as Json);
  } catch {
    return undefined;
  }
}

/**
 * Now and then, deletes the files of earlier steps, which no commit can name any more. The step before stays: the
 * table falls back to it if Spark on S3 overwrites the last commit.
 */
export async function sweepBookmarks(objects: ObjectStore, name: string, txnVersion: number): Promise<void> {
  const step = stepOf(txnVersion);
  if (step % STEPS_PER_SWEEP !== 0) return;
  const folder = folderOf(name);
  const old: string[] = [];
  for await (const { key } of objects.list(folder)) {
    if (stepOf(Number.parseInt(key.slice(folder.length), 10)) < step - 1) old.push(key);
  }
  await objects.delete(old);
}

/** The names, other than this one, whose bookmarks the table has. */
export async function othersWithBookmarks(objects: ObjectStore, snapshot: Snapshot, own: string): Promise<string[]> {
  const names: string[] = [];
  for (const [appId, txnVersion] of snapshot.transactions) {
    const name = /^korvet-([a-z0-9_-]+)$/.exec(appId)?.[1];
    if (name && name !== own && (await objects.get(stateKey(name, txnVersion)))) names.push(name);
  }
  return names;
}
