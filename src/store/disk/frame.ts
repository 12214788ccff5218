import { crc32 } from "@node-rs/crc32";
import { sizeOfChunks } from "../../base/chunks.ts";
import type { Entry } from "../segments.ts";

/*
 * Segment, index and journal files are runs of frames. A frame is this header, little-endian, then an entry's bytes.
 * The checksum is the IEEE CRC-32, which the library computes over twice as fast as CRC-32C.
 *
 *    0  "KVF1"
 *    4  u32  CRC-32 of bytes 8 to 35, seeded with the frame's position, so that a frame inside a payload is no frame
 *    8  u32  CRC-32 of the entry's bytes
 *   12  u32  size of the entry's bytes
 *   16  f64  base offset
 *   24  f64  end offset
 *   32  u32  how much of the file was durable when the frame was written: this tells damage from a torn tail
 */
export const FRAME_HEADER_BYTES = 36;
const FRAME_MAGIC = Buffer.from("KVF1");
const MAGIC = FRAME_MAGIC.readUInt32LE(0);

/** The chunks that put `entries` in a file at `position`. */
export function encodeFrames(entries: readonly Entry[], position: number, durableBytes: number): Buffer[] {
  const chunks: Buffer[] = [];
  for (const entry of entries) {
    chunks.push(frameHeader(entry, [entry.bytes], position, durableBytes), entry.bytes);
    position += FRAME_HEADER_BYTES + entry.bytes.length;
  }
  return chunks;
}

/** What goes before an entry whose bytes are these pieces. */
export function frameHeader(
  { baseOffset, endOffset }: Omit<Entry, "bytes">,
  pieces: readonly Buffer[],
  position: number,
  durableBytes: number,
): Buffer {
  const checksum = pieces.reduce((soFar, piece) => crc32(piece, soFar), 0);
  const header = Buffer.allocUnsafe(FRAME_HEADER_BYTES);
  header.writeUInt32LE(MAGIC, 0);
  header.writeUInt32LE(checksum, 8);
  header.writeUInt32LE(sizeOfChunks(pieces), 12);
  header.writeDoubleLE(baseOffset, 16);
  header.writeDoubleLE(endOffset, 24);
  header.writeUInt32LE(durableBytes, 32);
  header.writeUInt32LE(crc32(header.subarray(8), position), 4);
  return header;
}

/** A stretch of a file, held in memory. Its methods take positions in the file. */
export class FrameWindow {
  readonly #bytes: Buffer;
  readonly #start: number;

  constructor(bytes: Buffer, start: number) {
    this.#bytes = bytes;
    this.#start = start;
  }

  get end(): number {
    return this.#start + this.#bytes.length;
  }

  /** Where the frame at `position` ends, if a sound header is there. */
  frameEnd(position: number): number | undefined {
    const at = position - this.#start;
    const bytes = this.#bytes;
    if (at + FRAME_HEADER_BYTES > bytes.length || bytes.readUInt32LE(at) !== MAGIC) return undefined;
    if (bytes.readUInt32LE(at + 4) !== crc32(bytes.subarray(at + 8, at + FRAME_HEADER_BYTES), position)) {
      return undefined;
    }
    return position + FRAME_HEADER_BYTES + bytes.readUInt32LE(at + 12);
  }

  /** For a frame whose header is sound: its entry, if that is whole and sound too. */
  entry(position: number, frameEnd: number): Entry | undefined {
    const at = position - this.#start;
    const bytes = this.#bytes.subarray(at + FRAME_HEADER_BYTES, frameEnd - this.#start);
    if (frameEnd > this.end || crc32(bytes) !== this.#bytes.readUInt32LE(at + 8)) return undefined;
    return { baseOffset: this.#bytes.readDoubleLE(at + 16), endOffset: this.endOffset(position), bytes };
  }

  endOffset(position: number): number {
    return this.#bytes.readDoubleLE(position - this.#start + 24);
  }

  /** Whether any frame that starts here was written after `position` had become durable. */
  vouchesFor(position: number): boolean {
    const bytes = this.#bytes;
    for (let at = bytes.indexOf(FRAME_MAGIC); at >= 0; at = bytes.indexOf(FRAME_MAGIC, at + 1)) {
      if (this.frameEnd(this.#start + at) !== undefined && bytes.readUInt32LE(at + 32) > position) return true;
    }
    return false;
  }
}
