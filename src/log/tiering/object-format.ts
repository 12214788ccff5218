/*
 * An object is a run of parts, each followed by its CRC-32, little-endian. The first part is the head: "KVC1", then
 * JSON. A page has no other. A segment's head is its index, and each further part is a block: the record batches of
 * one stretch, as Kafka's protocol has them.
 *
 * The same content always gets the same key. So a write that is repeated, late, or an earlier owner's does no harm.
 */
import { crc32 } from "@node-rs/crc32";
import { assert } from "../../base/assert.ts";
import { readBatchHeader } from "../../records/header.ts";
import type { Entry } from "../../store/segments.ts";
import type { AbortedTransaction } from "../aborted.ts";
import type { Stretch } from "../segment-summary.ts";
import { type ColdObject, type Row, rowOf } from "./manifest.ts";

const MAGIC = "KVC1";
export const CHECKSUM_BYTES = 4;

export interface Head {
  /** Of a page. */
  readonly segments?: readonly Row[];
  readonly blocks?: readonly Stretch[];
  /** Every aborted transaction that has records in the segment, wherever its marker lies. */
  readonly aborted?: readonly AbortedTransaction[];
}

export interface Encoded {
  readonly object: ColdObject;
  readonly bytes: Buffer;
}

/** Sorts below the key of every object that ends at `endOffset` or later, or is of a later generation. */
export function keyBound(folder: string, generation: number, endOffset: number): string {
  return `${folder}/${String(generation).padStart(6, "0")}-${String(endOffset).padStart(16, "0")}`;
}

export function keyOf(folder: string, generation: number, { endOffset, tag, kind }: ColdObject): string {
  return `${keyBound(folder, generation, endOffset)}-${tag}.${kind}`;
}

/** Takes a head, then the batches of each block that it lists. */
export class ObjectWriter {
  readonly #bytes: Buffer;
  readonly #headBytes: number;
  readonly #checksums: number[] = [];
  #position = 0;

  constructor(head: Head) {
    const headPart = Buffer.from(MAGIC + JSON.stringify(head));
    this.#headBytes = headPart.length + CHECKSUM_BYTES;
    const blockBytes = (head.blocks ?? []).reduce((sum, { sizeBytes }) => sum + sizeBytes + CHECKSUM_BYTES, 0);
    this.#bytes = Buffer.allocUnsafe(this.#headBytes + blockBytes);
    this.addPart([headPart], headPart.length);
  }

  addPart(pieces: readonly Buffer[], sizeBytes: number): void {
    const start = this.#position;
    for (const piece of pieces) this.#position += piece.copy(this.#bytes, this.#position);
    assert(this.#position - start === sizeBytes, "a block has the size that its summary says");
    const checksum = crc32(this.#bytes.subarray(start, this.#position));
    this.#checksums.push(checksum);
    this.#position = this.#bytes.writeUInt32LE(checksum, this.#position);
  }

  /** `contents` are the blocks of a segment, or the segments of a page. */
  finish(kind: ColdObject["kind"], contents: readonly Stretch[], newestMs: number): Encoded {
    assert(this.#position === this.#bytes.length, "every block has been added");
    const object = {
      kind,
      baseOffset: contents[0]?.baseOffset ?? 0,
      endOffset: contents.at(-1)?.endOffset ?? 0,
      sizeBytes: contents.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0),
      maxTimestampMs: Math.max(...contents.map(({ maxTimestampMs }) => maxTimestampMs)),
      newestMs,
      headBytes: this.#headBytes,
      tag: crc32(this.#checksums.join()).toString(16).padStart(8, "0"),
    };
    return { object, bytes: this.#bytes };
  }
}

export function encodePage(segments: readonly ColdObject[]): Encoded {
  const newestMs = Math.max(...segments.map((segment) => segment.newestMs));
  return new ObjectWriter({ segments: segments.map(rowOf) }).finish("page", segments, newestMs);
}

/** A part without its checksum, unless it fails that. */
export function soundPart(bytes: Buffer): Buffer | undefined {
  const part = bytes.subarray(0, -CHECKSUM_BYTES);
  return part.length > 0 && crc32(part) === bytes.readUInt32LE(part.length) ? part : undefined;
}

export function decodeHead(part: Buffer): Head | undefined {
  const text = part.toString();
  return text.startsWith(MAGIC) ? (JSON.parse(text.slice(MAGIC.length)) as Head) : undefined;
}

/** As in the store, an entry also covers any gap that compaction left before its batch. */
export function decodeBlock(part: Buffer, baseOffset: number): Entry[] {
  const entries: Entry[] = [];
  for (let at = 0; at < part.length; ) {
    const { endOffset, sizeBytes } = readBatchHeader(part.subarray(at));
    entries.push({ baseOffset, endOffset, bytes: part.subarray(at, (at += sizeBytes)) });
    baseOffset = endOffset;
  }
  return entries;
}
