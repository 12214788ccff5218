import type { KorvetServer } from "../../test/support/korvet-server.ts";
import { benchmark, type Stage } from "../benchmark.ts";
import { type Defer, withCleanUp } from "../clean-up.ts";
import { atLeast } from "../options.ts";
import { grouped } from "../report.ts";
import { inRounds, shown, type Turn } from "../rounds.ts";
import { CHECK_METHOD, COSTS, onlyOption, scaleOption } from "./contest.ts";
import { startServer } from "./landing-server.ts";
import { fillTopic, korvetTurn, latencyTurn, sparkTurn, type Workload } from "./landing-turns.ts";
import { sparkMethod, startFullSpark } from "./peers.ts";
import { MEMORY_METHOD } from "./usage.ts";

interface Plan extends Workload {
  rows: number;
  rounds: number;
  scale: number;
  sparkMemory: string;
  only?: "korvet";
}

export const BACKLOG = "A topic to a table";
export const MEASURES = {
  perSecond: "Rows/s",
  ...COSTS,
  cpuSecondsWithServer: "CPU with the server's, s",
  peakMbWithServer: "Peak memory with the server's, MB",
  p50Ms: "Produce p50, ms",
  p99Ms: "Produce p99, ms",
};
const WARM_UP_LATENCY_SECONDS = 3;

function describeMethod(plan: Plan) {
  const { rows, partitions, flushMs, rounds, sparkMemory, only } = plan;
  const settings = flushMs === undefined ? "default settings" : `\`delta.flush.ms=${flushMs}\``;
  const peer =
    `${sparkMethod(sparkMemory)} It streams from the same server with availableNow, and \`from_json\` is given ` +
    "the schema. It keeps the same metadata columns, and rescues nothing.";
  return [
    `- A topic of ${partitions} partitions holds ${grouped(rows)} uncompressed JSON records of about 200 bytes and 8 ` +
      "fields. Each contender copies it to a new local Delta table.",
    `- Korvet has ${settings} and infers the columns. It is timed from setting \`delta.table\` to the commit of the ` +
      "last row, with the start of its landing process and any wait for the flush interval.",
    ...(only ? [] : [peer]),
    MEMORY_METHOD,
    CHECK_METHOD,
    `- Producing while landing: franz-go sends ${grouped(plan.perSecond)} records/s for ${plan.latencySeconds} s (acks=all, no ` +
      "linger), each timed from when it was due to its acknowledgement. The first fifth is left out.",
    `- Rounds: ${rounds}.`,
  ];
}

async function compareBacklogs(defer: Defer, server: KorvetServer, plan: Plan) {
  const topic = await fillTopic(server, plan.partitions, plan.rows);
  const turns: Record<string, Turn> = { Korvet: () => korvetTurn(topic, plan) };
  if (!plan.only) {
    const spark = await startFullSpark(defer, plan.sparkMemory);
    turns.Spark = () => sparkTurn(topic, spark);
    await shown("warm-up, Spark", turns.Spark);
  }
  return inRounds(plan.rounds, turns);
}

async function compareLatencies(server: KorvetServer, plan: Plan) {
  const warmUp = { ...plan, latencySeconds: WARM_UP_LATENCY_SECONDS };
  await shown("warm-up, producing", () => latencyTurn(server, warmUp, false));
  return inRounds(1, {
    Landing: () => latencyTurn(server, plan, true),
    Idle: () => latencyTurn(server, plan, false),
  });
}

async function contest({ defer, report }: Stage, plan: Plan) {
  const server = await startServer(defer);
  report(BACKLOG, await withCleanUp((defer) => compareBacklogs(defer, server, plan)));
  if (plan.latencySeconds > 0) report("Producing while landing", await compareLatencies(server, plan));
  if (plan.scale === 1) return;

  const topic = await fillTopic(server, plan.partitions, plan.rows * plan.scale);
  report(`${plan.scale} times the rows`, await inRounds(1, { Korvet: () => korvetTurn(topic, plan) }));
}

export const landing = benchmark<Plan>("landing", {
  measures: MEASURES,
  quick: { rows: 10_000, rounds: 1, flushMs: 200, latencySeconds: 0, scale: 1 },
  method: describeMethod,
  contest,
})
  .description("A topic of JSON to Delta through delta.table, beside Spark Structured Streaming")
  .option("--rows <count>", "records in the topic", atLeast(1), 2_000_000)
  .option("--partitions <count>", "partitions of the topic", atLeast(1), 4)
  .option("--rounds <count>", "counted turns of each contender", atLeast(1), 2)
  .option("--flush-ms <milliseconds>", "delta.flush.ms, in place of its default", atLeast(1))
  .option("--per-second <records>", "rate of the latency runs", atLeast(1), 10_000)
  .option("--latency-seconds <seconds>", "length of each latency run; 0 for none", atLeast(0), 25)
  .option("--spark-memory <size>", "Spark's heap", "1g")
  .addOption(scaleOption())
  .addOption(onlyOption());
