// Korvet beside Kafka on one workload, with both syncing or neither.
import { type Command, Option } from "commander";
import { CODECS } from "../../test/interop/clients/client.ts";
import { KAFKA_VERSION } from "../../test/interop/tools/kafka-server.ts";
import { atLeast } from "../options.ts";
import type { Fsync, Store } from "./contenders.ts";
import type { Workload } from "./turns.ts";

// Room for the headers of a batch and of its one record.
const BATCH_OVERHEAD_BYTES = 200;

export interface DuelPlan extends Workload {
  store: Store;
  fsync: Fsync | "both";
  warmUps: number;
  turns: number;
}

export const QUICK_DUEL = { fsync: "on", volumeMb: 50, warmUps: 0, turns: 1 } as const;

export const modesOf = ({ fsync }: DuelPlan): Fsync[] => (fsync === "both" ? ["on", "off"] : [fsync]);

export function describeDuel(plan: DuelPlan) {
  const store = plan.store === "disk" ? "its disk store" : "Redis, whose CPU and memory count as Korvet's";
  return [
    `- Servers: Korvet on ${store}; Kafka ${KAFKA_VERSION}, one node, 1 GiB heap.`,
    `- Client: franz-go on the same machine, idempotent, acks=all, ${plan.partitions} partitions, records of ` +
      `${plan.recordBytes} bytes, batches of up to ${plan.batchBytes} bytes, compression ${plan.codec}.`,
    `- Throughput: a turn moves ${plan.volumeMb} MB, with a linger of 5 ms.`,
    `- Turns: ${plan.turns}, after ${plan.warmUps} to warm up.`,
  ];
}

export function withDuelOptions(command: Command) {
  return command
    .addOption(new Option("--store <store>", "Korvet's store").choices(["disk", "redis"]).default("disk"))
    .addOption(new Option("--fsync <mode>", "sync before acknowledging").choices(["on", "off", "both"]).default("both"))
    .addOption(new Option("--codec <codec>", "the producer's compression").choices(["none", ...CODECS]).default("none"))
    .option("--partitions <count>", "partitions of the topic", atLeast(1), 16)
    .option("--record-bytes <bytes>", "size of a record's value", atLeast(8), 1024)
    .option("--batch-bytes <bytes>", "largest batch", atLeast(512), 65_536)
    .option("--volume-mb <megabytes>", "produced and consumed in each turn", atLeast(1), 500)
    .option("--warm-ups <count>", "turns that are not counted", atLeast(0), 2)
    .option("--turns <count>", "counted turns of each server", atLeast(0), 5)
    .hook("preAction", () => {
      const { recordBytes, batchBytes } = command.opts<DuelPlan>();
      const least = recordBytes + BATCH_OVERHEAD_BYTES;
      if (batchBytes < least) command.error(`Such records need --batch-bytes ${least} or more.`);
    });
}
