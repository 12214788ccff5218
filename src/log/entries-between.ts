import type { Entry, SegmentLog } from "../store/segments.ts";
import { STRETCH_BYTES } from "./segment-summary.ts";

export type ReadableLog = Pick<SegmentLog, "startOffset" | "read">;

/** The entries that hold the offsets from `offset` up to `endOffset`, or as many as a trim leaves. */
export async function* entriesBetween(log: ReadableLog, offset: number, endOffset: number): AsyncIterable<Entry> {
  while (offset < endOffset) {
    const entries = await log.read(offset, STRETCH_BYTES);
    yield* entries.filter(({ baseOffset }) => baseOffset < endOffset);
    offset = entries.at(-1)?.endOffset ?? Math.max(offset + 1, log.startOffset);
  }
}
