// What Korvet aims at, as ratios of its median to a peer's.
import { CELLS, HEADLINE, titleOf } from "../broker/cells.ts";
import { FLUSHING_KAFKA } from "../broker/matrix.ts";
import { BURSTS, STEADY } from "../broker/micro-batch.ts";
import { BARE, REDIS_CELLS } from "../broker/redis.ts";
import type { Transfer } from "../broker/turns.ts";
import { COPY } from "../delta/ingest.ts";
import { BACKLOG } from "../delta/landing.ts";
import type { Part } from "./parts.ts";

export interface Bar {
  work: string;
  /** The contender beside Korvet. */
  peer: string;
  part: Part;
  /** The titles of the part's workloads that the bar holds for. */
  workloads: string[];
  /** The one whose figures stand for the bar. */
  headline: string;
  measure: string;
  unit: string;
  better: "higher" | "lower";
  ratio: number;
  /** Of a throughput, which the client may be holding back. */
  transfer?: Transfer;
}

const MATRIX = { part: "matrix", workloads: CELLS.map(titleOf), headline: titleOf(HEADLINE) } as const;
const REDIS = { part: "redis", workloads: REDIS_CELLS.map(titleOf), headline: titleOf(HEADLINE) } as const;
const only = (part: Part, headline: string) => ({ part, workloads: [headline], headline });

const atLeast = (ratio: number, measure: string, unit: string) => ({ better: "higher" as const, ratio, measure, unit });
const atMost = (ratio: number, measure: string, unit: string) => ({ better: "lower" as const, ratio, measure, unit });
const speed = (ratio: number, transfer: Transfer) => ({
  ...atLeast(ratio, `${transfer}MbPerSecond`, "MB/s"),
  transfer,
});
const cpu = (transfer: Transfer) => atMost(1, `${transfer}CpuSecondsPerGb`, "s/GB");
const rows = (ratio: number) => atLeast(ratio, "perSecond", "rows/s");
const P99 = atMost(0.7, "p99Ms", "ms");
const MICRO_BATCH = atMost(0.5, "batchMs", "ms");

export const BARS: Bar[] = [
  { work: "Produce, both sync", peer: FLUSHING_KAFKA, ...MATRIX, ...speed(2, "produce") },
  { work: "Produce, only Korvet syncs", peer: "Kafka", ...MATRIX, ...speed(1, "produce") },
  { work: "Consume a backlog", peer: "Kafka", ...MATRIX, ...speed(1, "backlog") },
  { work: "CPU for a backlog", peer: "Kafka", ...MATRIX, ...cpu("backlog") },
  { work: "Consume at the tail", peer: "Kafka", ...MATRIX, ...speed(1, "tail") },
  { work: "CPU at the tail", peer: "Kafka", ...MATRIX, ...cpu("tail") },
  { work: "Peak memory", peer: "Kafka", ...MATRIX, ...atMost(0.25, "peakRssMb", "MB") },
  { work: "End-to-end p99, both sync", peer: "Kafka", ...only("latency", "fsync on"), ...P99 },
  { work: "End-to-end p99, neither syncs", peer: "Kafka", ...only("latency", "fsync off"), ...P99 },
  { work: "Spark micro-batch, bursts", peer: "Kafka", ...only("micro-batch", BURSTS), ...MICRO_BATCH },
  { work: "Spark micro-batch, steady", peer: "Kafka", ...only("micro-batch", STEADY), ...MICRO_BATCH },
  {
    work: "Time to first record",
    peer: "Kafka",
    ...only("start", "fsync on"),
    ...atMost(0.15, "firstAcknowledgementMs", "ms"),
  },
  { work: "Produce on Redis", peer: BARE.batches, ...REDIS, ...speed(0.7, "produce") },
  { work: "Produce on Redis", peer: BARE.records, ...REDIS, ...speed(3, "produce") },
  { work: "Topic to Delta", peer: "Spark", ...only("landing", BACKLOG), ...rows(3) },
  { work: "Topic to Delta, memory", peer: "Spark", ...only("landing", BACKLOG), ...atMost(0.25, "peakMb", "MB") },
  { work: "PostgreSQL to Delta", peer: "Spark", ...only("postgres", COPY), ...rows(3) },
  { work: "PostgreSQL to Delta", peer: "ConnectorX", ...only("postgres", COPY), ...rows(1.2) },
];
