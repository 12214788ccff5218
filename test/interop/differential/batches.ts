import { type BatchOptions, encodeBatch } from "../../../src/records/encode.ts";
import { AT, ATTRIBUTE, CODECS, writeInt64 } from "../../../src/records/layout.ts";
import { edited, withPayload } from "../../support/batches.ts";
import { START_MS } from "./compare.ts";
import type { Random } from "./random.ts";

const HOUR_MS = 3_600_000;

/** An hour ago, give or take little, so that there are ties and nothing is old enough to expire. */
export const anyTimeMs = (random: Random) => START_MS - HOUR_MS + random.int(0, 60);

export function anyRecords(random: Random, { isKeyed = false } = {}) {
  const bytes = () => random.mostly(Buffer.alloc(random.int(1, 40), random.int(0, 255)), null, Buffer.alloc(0));
  return random.list(1, 4, () => ({
    timestampMs: anyTimeMs(random),
    key: isKeyed ? Buffer.from([random.int(0, 5)]) : bytes(),
    value: bytes(),
    headers: random.list(0, 2, () => ({ key: random.pick(["a", "é", ""]), value: bytes() })),
  }));
}

export function anyBatch(random: Random, options: BatchOptions = {}) {
  return encodeBatch(anyRecords(random), { codec: random.pick(CODECS), ...options });
}

const flagged = (batch: Buffer, bits: number) => edited(batch, (copy) => (copy[AT.attributes + 1] |= bits));

/** A batch with one thing odd about it. Kafka repairs some of these, and refuses the rest. To null it never replies. */
export function oddBatch(random: Random) {
  const batch = anyBatch(random);
  const plain = anyBatch(random, { codec: "none" });
  const at = (timestampMs: number) =>
    encodeBatch([...anyRecords(random), { timestampMs, key: Buffer.alloc(1), value: null }]);
  return random.pick([
    () => Buffer.alloc(0),
    () => batch.subarray(0, random.int(1, batch.length - 1)),
    () => Buffer.concat([batch, plain]),
    () => Buffer.from(batch).fill(batch[AT.crc] ^ 1, AT.crc, AT.crc + 1),
    () => edited(batch, (copy) => copy.writeUInt8(random.pick([0, 1, 3]), AT.magic)),
    () => edited(batch, (copy) => copy.writeInt32BE(random.pick([-1, 0, 13]), AT.length)),
    () => edited(batch, (copy) => writeInt64(copy, AT.baseOffset, 5)),
    () => edited(batch, (copy) => copy.writeInt32BE(7, AT.leaderEpoch)),
    () => edited(batch, (copy) => copy.writeInt32BE(random.pick([-1, 0, 9]), AT.recordCount)),
    () => edited(batch, (copy) => copy.writeInt32BE(9, AT.lastOffsetDelta)),
    () => edited(batch, (copy) => writeInt64(copy, AT.maxTimestamp, -1)),
    () => flagged(batch, ATTRIBUTE.control),
    () => withPayload(plain, plain.subarray(AT.records, -1)),
    () => withPayload(plain, Buffer.concat([plain.subarray(AT.records), Buffer.alloc(1)])),
    () => at(START_MS + 24 * HOUR_MS),
    () => at(START_MS - 3 * HOUR_MS),
    () => encodeBatch([{ timestampMs: anyTimeMs(random), key: Buffer.alloc(1), value: Buffer.alloc(3000) }]),
  ])();
}
