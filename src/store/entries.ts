import { assert } from "../base/assert.ts";
import type { Allocate } from "../base/buffer-pool.ts";
import type { Entry } from "./segments.ts";

/** Asserts that `entries` continue from `offset`, and gives their end. */
export function endOfEntries(entries: readonly Entry[], offset: number): number {
  for (const { baseOffset, endOffset } of entries) {
    assert(baseOffset === offset && endOffset > offset, "entries continue without a gap");
    offset = endOffset;
  }
  return offset;
}

export function sizeOfEntries(entries: readonly Entry[]): number {
  return entries.reduce((sum, { bytes }) => sum + bytes.length, 0);
}

/** The same entries, with their bytes in one buffer from `allocate`. */
export function copyEntries(entries: readonly Entry[], allocate: Allocate): Entry[] {
  const copy = allocate(sizeOfEntries(entries));
  let at = 0;
  return entries.map(({ baseOffset, endOffset, bytes }) => {
    return { baseOffset, endOffset, bytes: copy.subarray(at, (at += bytes.copy(copy, at))) };
  });
}
