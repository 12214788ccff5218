import type { SealedSegment } from "../segments.ts";
import type { Change } from "../tables.ts";
import type { KeyValues } from "./key-values.ts";

/** What the key space holds of a log: its head under `log/<name>`, and `segment/<name>/<base offset>` for each sealed. */
export interface LogHead {
  readonly epoch: number;
  readonly startOffset: number;
  readonly openOffset: number;
  readonly snapshot?: string;
  readonly note?: string;
}

export interface SealedFile extends SealedSegment {
  readonly sizeBytes: number;
  /** Set if a rewrite made the file: the part of its name that no other file of the log ever has. */
  readonly tag?: string;
}

export const headKey = (log: string): string => `log/${log}`;
const segmentPrefix = (log: string): string => `segment/${log}/`;

export const putHead = (log: string, head: LogHead): Change => ({ key: headKey(log), value: JSON.stringify(head) });

export const putSegment = (log: string, segment: SealedFile): Change => ({
  key: segmentPrefix(log) + segment.baseOffset,
  value: JSON.stringify(segment),
});

export const dropSegment = (log: string, { baseOffset }: SealedSegment): Change => ({
  key: segmentPrefix(log) + baseOffset,
  value: undefined,
});

export function readHead(keyValues: KeyValues, log: string): LogHead | undefined {
  const text = keyValues.get(headKey(log));
  if (text === undefined) return undefined;
  // With every field present, all heads have one shape, which V8 reads much faster.
  const { epoch, startOffset, openOffset, snapshot, note } = JSON.parse(text) as LogHead;
  return { epoch, startOffset, openOffset, snapshot, note };
}

export function readSealed(keyValues: KeyValues, log: string): SealedFile[] {
  return [...keyValues.list(segmentPrefix(log)).values()]
    .map((segment) => JSON.parse(segment) as SealedFile)
    .sort((a, b) => a.baseOffset - b.baseOffset);
}
