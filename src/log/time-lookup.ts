import { findTimestamp, latestTimestamp } from "../records/time.ts";
import { entriesBetween, type ReadableLog } from "./entries-between.ts";
import type { Stretch } from "./segment-summary.ts";

export interface TimedOffset {
  readonly offset: number;
  readonly timestampMs: number;
}

/** Gives the whole log in order. A part that `opens` comes as the smaller ones that it holds. */
export type Stretches = (opens: (stretch: Stretch) => boolean) => AsyncIterable<Stretch>;

/** The first record at or above the log start whose timestamp is `timestampMs` or later. Timestamps need not rise. */
export async function firstAtOrAfter(
  log: ReadableLog,
  stretches: Stretches,
  timestampMs: number,
): Promise<TimedOffset | undefined> {
  const mayHoldIt = ({ maxTimestampMs }: Stretch): boolean => maxTimestampMs >= timestampMs;
  for await (const stretch of stretches(mayHoldIt)) {
    if (!mayHoldIt(stretch)) continue;
    const offset = Math.max(stretch.baseOffset, log.startOffset);
    for await (const { bytes } of entriesBetween(log, offset, stretch.endOffset)) {
      const found = findTimestamp(bytes, timestampMs, log.startOffset);
      if (found) return found;
    }
  }
  return undefined;
}

/** The first record with the latest timestamp (KIP-734). */
export async function latestByTime(log: ReadableLog, stretches: Stretches): Promise<TimedOffset | undefined> {
  const { startOffset } = log;
  const isCut = ({ baseOffset }: Stretch): boolean => baseOffset < startOffset;
  let latestMs = -1;
  for await (const stretch of stretches(isCut)) {
    if (!isCut(stretch)) {
      latestMs = Math.max(latestMs, stretch.maxTimestampMs);
      continue;
    }
    // The stretch's latest record may be a deleted one.
    for await (const { bytes } of entriesBetween(log, startOffset, stretch.endOffset)) {
      latestMs = Math.max(latestMs, latestTimestamp(bytes, startOffset));
    }
  }
  return latestMs < 0 ? undefined : firstAtOrAfter(log, stretches, latestMs);
}
