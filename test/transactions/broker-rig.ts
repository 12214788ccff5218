import { setImmediate as turn } from "node:timers/promises";
import { Broker } from "../../src/broker/broker.ts";
import { produceBatch } from "../../src/broker/produce.ts";
import { loneCluster } from "../../src/cluster/lone.ts";
import { InflateAllowance } from "../../src/records/allowance.ts";
import type { BatchOptions } from "../../src/records/encode.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import type { Durability } from "../../src/store/store.ts";
import type { Outcome, Producer } from "../../src/transactions/transaction.ts";
import { ADMIN_RIGHTS } from "../support/acls.ts";
import { SETTINGS } from "../support/embedded-broker.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { recordingLogger } from "../support/recording-logger.ts";
import type { SimulatedDisk } from "../support/simulated-disk.ts";

export const transactionalId = "id";

/** A whole broker in this process, on a simulated disk, with the topic `t` of two partitions. */
export async function openBroker(disk: SimulatedDisk, nowMs?: number, durability: Durability = "strict") {
  const clock = new ManualClock(nowMs);
  const store = await disk.openStore({ durability });
  const broker = await Broker.open({
    store,
    clock,
    logger: recordingLogger(),
    settings: SETTINGS,
    cluster: loneCluster(),
  });
  if (!broker.topics.byName("t"))
    await broker.admin.create({ name: "t", partitionCount: 2, configs: [], by: ADMIN_RIGHTS });
  const topic = broker.topics.byName("t");
  return {
    broker,
    clock,
    topic,
    init: () => broker.transactions.initProducer({ transactionalId, timeoutMs: 2000 }) as Promise<Producer>,
    add: (producer: Producer, indexes: number[], groups: string[] = []) =>
      broker.transactions.admit(
        { transactionalId, ...producer, partitions: { [topic.id]: indexes }, groups },
        { adds: true },
      ),
    end: (producer: Producer, outcome: Outcome, bumpsEpoch: boolean) =>
      broker.transactions.end({ transactionalId, ...producer, outcome, bumpsEpoch }) as Promise<Producer>,
    /** Gives the record's offset, or the error. */
    produce: async (index: number, value: string, options: BatchOptions, addsPartition: boolean) => {
      const nowMs = clock.nowMs();
      const bytes = encodeBatch([{ timestampMs: nowMs, value: Buffer.from(value) }], {
        baseSequence: 0,
        ...options,
        isTransactional: true,
      });
      const terms = {
        nowMs,
        allowance: new InflateAllowance(),
        allowsZstd: true,
        transactionalId,
        addsPartition,
        transactionalAppends: broker.transactionalAppends,
      };
      const outcome = await produceBatch(topic, index, bytes, terms);
      return outcome.kind === "appended" ? outcome.baseOffset : outcome.error;
    },
    pass: async (byMs: number) => {
      await clock.advance(byMs);
      for (let turns = 0; turns < 10; turns++) await turn();
    },
  };
}
