// The hash that describes a log.
import type { SealedSegment } from "../segments.ts";
import { StoreError } from "../store-error.ts";
import type { Block } from "./blocks.ts";
import { pairsOf } from "./resp.ts";

const SEGMENT = "segment:";

export interface Segment {
  readonly streamId: string;
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly blocks: Block[];
}

export type Sealed = Segment & SealedSegment;

export interface LogRecord {
  readonly epoch: number;
  readonly startOffset: number;
  readonly snapshot: string | undefined;
  readonly note: string | undefined;
  readonly sealed: readonly Sealed[];
  readonly open: Segment;
  /** The stream of a rewrite that was neither committed nor dropped. */
  readonly stagedId: string | undefined;
}

export function segmentField({ baseOffset }: Segment): string {
  return SEGMENT + baseOffset;
}

export function segmentValue({ streamId, endOffset, blocks, summary }: Sealed): string {
  return JSON.stringify({ streamId, endOffset, blocks, summary });
}

/** Reads the fields of a claimed log. Its open segment's blocks are not stored, and come back empty. */
export function parseLogRecord(key: string, reply: readonly string[]): LogRecord {
  const fields = new Map(pairsOf(reply));
  const number = (field: string): number => Number(fields.get(field));
  const damaged = (cause?: unknown): StoreError =>
    new StoreError("damaged", `The segments that ${key} lists are unreadable or have a gap.`, { cause });

  const sealed: Sealed[] = [];
  for (const [field, value] of fields) {
    if (!field.startsWith(SEGMENT)) continue;
    try {
      const { streamId, endOffset, blocks, summary } = JSON.parse(value) as Sealed;
      sealed.push({
        baseOffset: Number(field.slice(SEGMENT.length)),
        streamId,
        endOffset,
        blocks: [...blocks],
        summary,
      });
    } catch (error) {
      throw damaged(error);
    }
  }
  sealed.sort((a, b) => a.baseOffset - b.baseOffset);
  const open = { streamId: fields.get("open") ?? "", baseOffset: number("base"), endOffset: number("end"), blocks: [] };
  const startOffset = number("start");

  const isWhole =
    sealed.every(({ endOffset }, index) => endOffset === (sealed[index + 1] ?? open).baseOffset) &&
    (sealed[0] ?? open).baseOffset <= startOffset &&
    Math.max(startOffset, open.baseOffset) <= open.endOffset &&
    Number.isSafeInteger(open.endOffset);
  if (!isWhole) throw damaged();
  return {
    epoch: number("epoch"),
    startOffset,
    snapshot: fields.get("snapshot"),
    note: fields.get("note"),
    sealed,
    open,
    stagedId: fields.get("staged"),
  };
}

/** Every stream that a record names, even a damaged one. */
export function streamIdsOf(fields: ReadonlyMap<string, string>): string[] {
  return [...fields].flatMap(([field, value]) => {
    if (field === "open" || field === "staged") return [value];
    return (field.startsWith(SEGMENT) && /"streamId":"(\w+)"/.exec(value)?.[1]) || [];
  });
}
