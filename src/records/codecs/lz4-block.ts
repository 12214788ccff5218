// An LZ4 block is a run of sequences: a token, literals and, but for the last, a match that copies earlier output.

const MIN_MATCH_BYTES = 4;
/** Half of a token with this value is continued in further bytes. */
const LONG = 15;
/** liblz4 relies on a block ending in this many literals, and on its last match starting this far from the end. */
const MIN_LAST_LITERALS = 5;
const MIN_LAST_MATCH_DISTANCE = 12;
/** Below this, a loop beats a native call. */
const MIN_BULK_BYTES = 128;

/** Checks a block and returns the size that it inflates to. */
export function measureBlock(block: Buffer): number {
  let plainBytes = 0;
  let matchBytes = 0;
  for (let at = 0; at < block.length; ) {
    const token = block[at++] ?? 0;
    let literalBytes = token >> 4;
    for (let more = literalBytes === LONG; more; more = block[at++] === 255) literalBytes += block[at] ?? 0;
    at += literalBytes;
    plainBytes += literalBytes;
    if (at === block.length) {
      const endsWell = literalBytes >= MIN_LAST_LITERALS && matchBytes + literalBytes >= MIN_LAST_MATCH_DISTANCE;
      if (matchBytes === 0 || endsWell) return plainBytes;
      break;
    }

    const distance = (block[at++] ?? 0) | ((block[at++] ?? 0) << 8);
    if (distance === 0 || distance > plainBytes) break;
    matchBytes = MIN_MATCH_BYTES + (token & LONG);
    for (let more = (token & LONG) === LONG; more; more = block[at++] === 255) matchBytes += block[at] ?? 0;
    plainBytes += matchBytes;
  }
  throw new Error("a block is malformed");
}

/**
 * Inflates a block that `measureBlock` has passed into `plain` at `start`, and returns where it ends there. Short runs
 * are copied a word at a time, overshooting into bytes that the next run overwrites: a block ends in enough literals.
 */
export function inflateBlock(block: Buffer, plain: Buffer, start: number): number {
  const source = new DataView(block.buffer, block.byteOffset, block.length);
  const target = new DataView(plain.buffer, plain.byteOffset, plain.length);
  const end = block.length;
  let to = start;
  for (let at = 0; ; ) {
    const token = source.getUint8(at++);
    let literalBytes = token >> 4;
    for (let more = literalBytes === LONG; more; more = block[at++] === 255) literalBytes += source.getUint8(at);
    if (at + literalBytes === end) return to + block.copy(plain, to, at);
    if (literalBytes >= MIN_BULK_BYTES) block.copy(plain, to, at, at + literalBytes);
    else for (let i = 0; i < literalBytes; i += 4) target.setInt32(to + i, source.getInt32(at + i, true), true);
    at += literalBytes;
    to += literalBytes;

    const distance = source.getUint16(at, true);
    at += 2;
    let from = to - distance;
    let matchEnd = to + MIN_MATCH_BYTES + (token & LONG);
    for (let more = (token & LONG) === LONG; more; more = block[at++] === 255) matchEnd += source.getUint8(at);
    // A match may overlap its own output, and then repeats it: each bulk copy doubles what the next can take.
    while (matchEnd - to >= MIN_BULK_BYTES) {
      const bytes = Math.min(to - from, matchEnd - to);
      plain.copyWithin(to, from, from + bytes);
      to += bytes;
    }
    if (distance < 4) while (to < matchEnd) target.setUint8(to++, target.getUint8(from++));
    else for (; to < matchEnd; to += 4, from += 4) target.setInt32(to, target.getInt32(from, true), true);
    to = matchEnd;
  }
}
