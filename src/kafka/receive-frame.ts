import type { Reservation } from "../base/memory-budget.ts";
import { KIB, MIB } from "../base/units.ts";
import type { Patience } from "./patience.ts";
import { READ_AHEAD_BYTES, type RequestReader } from "./request-reader.ts";

export const SIZE_BYTES = 4;
const MIN_PIECE_BYTES = 256 * KIB;
/** A new buffer takes no memory until it is filled, and a used one does. */
const MAX_REUSED_BYTES = 4 * MIB;

/**
 * Reads a request of `sizeBytes`, and gives it without its size; nothing if the input ends first. Memory is reserved in
 * pieces, each as large as what has come or a small part of what is free, so a size that is only claimed takes little.
 * With `mayReuse`, the frame lasts only until `memory` is released.
 */
export async function receiveFrame(
  reader: RequestReader,
  sizeBytes: number,
  { memory, patience, mayReuse }: { memory: Reservation; patience: Patience; mayReuse: boolean },
): Promise<Buffer | undefined> {
  const wholeBytes = SIZE_BYTES + sizeBytes;
  if (!(await reader.peek(Math.min(wholeBytes, READ_AHEAD_BYTES)))) return undefined;
  if (wholeBytes <= READ_AHEAD_BYTES) {
    memory.resize(wholeBytes);
    return reader.take(wholeBytes).subarray(SIZE_BYTES);
  }

  let whole: Buffer | undefined;
  for (let filled = 0; filled < wholeBytes; ) {
    const pieceBytes = Math.min(
      Math.max(filled, MIN_PIECE_BYTES, Math.floor(memory.budget.freeBytes / 16)),
      wholeBytes - filled,
    );
    await memory.acquire(pieceBytes);
    whole ??= mayReuse ? borrow(memory, wholeBytes) : Buffer.allocUnsafe(wholeBytes);
    patience.startReceiving(pieceBytes);
    const isFilled = await reader.fill(whole.subarray(filled, (filled += pieceBytes)), (bytes) =>
      patience.received(bytes),
    );
    patience.stopReceiving();
    if (!isFilled) return undefined;
  }
  return whole?.subarray(SIZE_BYTES);
}

function borrow(memory: Reservation, sizeBytes: number): Buffer {
  return sizeBytes <= MAX_REUSED_BYTES ? memory.allocate(sizeBytes) : memory.allocateFresh(sizeBytes);
}
