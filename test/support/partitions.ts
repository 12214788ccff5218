// Partitions and batches for tests of the log.

import { resolveConfig } from "../../src/broker/topic-config.ts";
import type { LogConfig } from "../../src/log/log-config.ts";
import { Partition } from "../../src/log/partition.ts";
import { TailCache } from "../../src/log/tail-cache.ts";
import { type ColdPlace, ColdTier } from "../../src/log/tiering/cold-tier.ts";
import { decodeBatches } from "../../src/records/decode.ts";
import { type BatchOptions, encodeBatch } from "../../src/records/encode.ts";
import { readBatchHeader } from "../../src/records/header.ts";
import type { Store } from "../../src/store/store.ts";
import { ManualClock } from "./manual-clock.ts";
import { recordingLogger } from "./recording-logger.ts";

export async function openPartition(
  store: Store,
  {
    name = "log",
    config = {} as Partial<LogConfig>,
    clock = new ManualClock(),
    landedOffset = () => Infinity,
    place = undefined as ColdPlace,
  } = {},
) {
  await store.createLog(name);
  const base = { label: name, logName: name, store, clock, logger: recordingLogger(), tails: new TailCache(8192) };
  const cold = { tier: new ColdTier(place, store, clock, base.logger), topicFolder: name, folder: `${name}/0` };
  const defaults = resolveConfig(new Map());
  return new Partition({
    ...base,
    landedOffset,
    cold,
    guard: { admit: (claim) => claim(0), saw() {} },
    revision: () => 0,
    onRoll() {},
    onFull() {},
    config: () => ({ ...defaults, ...config }),
  });
}

/** A batch as `Partition.append` takes it. A record is its value, or its timestamp. */
export function checked(records: (string | number)[], options: BatchOptions = {}) {
  const bytes = encodeBatch(
    records.map((record) => ({
      timestampMs: typeof record === "number" ? record : 1000,
      value: Buffer.from(String(record)),
    })),
    options,
  );
  return { bytes, header: readBatchHeader(bytes) };
}

export const recordsIn = (bytes: Buffer) => [...decodeBatches(bytes)].flatMap(({ records }) => records);

/** The value at each offset from the log start on, or the refusal. */
export function contentsOf(partition: Partition) {
  return partition.use(async (log) => {
    const values = new Map<number, string>();
    for (let offset = log.startOffset; offset < log.endOffset; ) {
      const entries = await log.read(offset, 500);
      for (const record of recordsIn(Buffer.concat(entries.map(({ bytes }) => bytes)))) {
        if (record.offset >= offset) values.set(record.offset, String(record.value));
      }
      offset = entries.at(-1).endOffset;
    }
    return { startOffset: log.startOffset, endOffset: log.endOffset, epoch: log.epoch, values };
  });
}
