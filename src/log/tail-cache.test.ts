import fc from "fast-check";
import { expect, test } from "vitest";
import { entry, expectEntries } from "../../test/support/store-contract/bench.ts";
import { allocateNew } from "../base/buffer-pool.ts";
import { readTail, TailCache } from "./tail-cache.ts";

const RING_BYTES = 8192;

test("however the ring wraps, a read gives what was added, and later adds leave that copy alone", () => {
  const anyAdds = fc.array(fc.tuple(fc.nat(1), fc.integer({ min: 1, max: RING_BYTES + 500 })), { maxLength: 30 });
  const property = fc.property(anyAdds, (adds) => {
    const cache = new TailCache(RING_BYTES);
    const logs = [0, 1].map(() => ({ tail: [], added: [] }));
    const reads = [];
    for (const [index, size] of adds) {
      const { tail, added } = logs[index];
      added.push({ ...entry(added.length), bytes: Buffer.alloc(size, `${index}-${added.length};`) });
      cache.add(tail, added.slice(-1));
      expect(readTail(tail, added.length - 1, 1, allocateNew) !== undefined).toBe(size <= RING_BYTES);
      for (const log of logs) {
        for (const offset of log.added.keys()) {
          const read = readTail(log.tail, offset, 5000, allocateNew) ?? [];
          if (read.length > 0) reads.push([read, log.added.slice(offset, offset + read.length)]);
        }
      }
    }
    for (const [read, expected] of reads) expectEntries(read, expected);
  });
  fc.assert(property);
});
