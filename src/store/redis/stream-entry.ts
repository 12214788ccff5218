// An append is one stream entry, `<endOffset>-0`, with a field `<baseOffset>:<endOffset>:<CRC-32>` for each Entry.
import { crc32 } from "@node-rs/crc32";
import type { Entry } from "../segments.ts";

export type StreamEntry = [id: Buffer, fields: Buffer[]];

/** An id above every offset. Once it is a stream's last id, Redis refuses each XADD of ours. */
export const SEAL = `${2 ** 53}-0`;

export function fieldsOf(entries: readonly Entry[]): (string | Buffer)[] {
  return entries.flatMap((entry) => [nameOf(entry), entry.bytes]);
}

/** The entries from the one that holds `offset`, within `maxBytes` but for the first, up to any gap or bad checksum. */
export function soundEntries(reply: readonly StreamEntry[], offset: number, maxBytes: number): Entry[] {
  const entries: Entry[] = [];
  let totalBytes = 0;
  for (const [, fields] of reply) {
    for (let index = 0; index < fields.length; index += 2) {
      const name = String(fields[index]);
      const [baseOffset = Number.NaN, endOffset = Number.NaN] = name.split(":", 2).map(Number);
      const previous = entries.at(-1);
      if (!previous && !(endOffset > offset)) continue;
      const entry = { baseOffset, endOffset, bytes: fields[index + 1] as Buffer };
      totalBytes += entry.bytes.length;
      const fits = previous ? baseOffset === previous.endOffset && totalBytes <= maxBytes : baseOffset <= offset;
      if (!fits || name !== nameOf(entry)) return entries;
      entries.push(entry);
    }
  }
  return entries;
}

// The checksum covers the offsets too. Redis has none on the tail of its AOF.
function nameOf({ baseOffset, endOffset, bytes }: Entry): string {
  const offsets = `${baseOffset}:${endOffset}`;
  return `${offsets}:${crc32(bytes, crc32(offsets)).toString(16)}`;
}
