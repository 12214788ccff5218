import type { PythonSession } from "../../test/interop/tools/python-session.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { benchmark, type Stage } from "../benchmark.ts";
import { withCleanUp } from "../clean-up.ts";
import { startFullSpark } from "../delta/peers.ts";
import { treeOf } from "../delta/usage.ts";
import { atLeast } from "../options.ts";
import { settle } from "../processes.ts";
import { grouped } from "../report.ts";
import { inRounds, turnsOf, warmUp } from "../rounds.ts";
import { median } from "../statistics.ts";
import { enter, startKafka, startKorvet } from "./contenders.ts";
import { type Job, load } from "./load.ts";
import { inNewTopic } from "./turns.ts";

/** A partition for each of two cores, so that a micro-batch is one wave of tasks. */
const TOPIC = { partitions: 2, recordBytes: 200, batchBytes: 65_536, codec: "none", volumeMb: 0 };
const BURST_RECORDS = 400;
const STEADY_PER_SECOND = 1000;

export const BURSTS = `Bursts of ${BURST_RECORDS} records`;
export const STEADY = `A steady ${grouped(STEADY_PER_SECOND)} records/s`;

export const MEASURES = {
  batchMs: "A micro-batch, ms",
  sourceMs: "Of that, looking up offsets and running the tasks, ms",
  checkpointMs: "Of that, Spark's writes to its checkpoint, ms",
  batches: "Micro-batches in a turn",
};

const START_QUERY = `
  query = (spark.readStream.format("kafka").option("kafka.bootstrap.servers", bootstrap).option("subscribe", topic)
    .load().writeStream.format("noop").option("checkpointLocation", checkpoint).start())`;
const BATCHES = "[{'rows': each.numInputRows, **each.durationMs} for each in query.recentProgress]";

/** Sends records, and says how many. */
type Feed = (job: Job, size: number, catchUp: () => Promise<unknown>) => Promise<number>;

const FEEDS: Record<string, Feed> = {
  async [BURSTS](job, size, catchUp) {
    for (let burst = 0; burst <= size; burst++) {
      await load("events", { ...job, records: BURST_RECORDS });
      await catchUp();
    }
    return (size + 1) * BURST_RECORDS;
  },
  async [STEADY](job, size) {
    const pace = { perSecond: STEADY_PER_SECOND, records: (STEADY_PER_SECOND * size) / 2 };
    return (await load("steady-events", { ...job, ...pace })).records;
  },
};

interface Plan {
  size: number;
  warmUps: number;
  turns: number;
}

/** The median time of a new query's micro-batches, but for the first, which opens its consumers. */
function queryTurn(spark: PythonSession, job: Job, feed: Feed, size: number) {
  return withCleanUp(async (defer) => {
    const { path: checkpoint, remove } = scratchFolder();
    defer(remove);
    const catchUp = () => spark.eval("query.processAllAvailable()");
    await spark.eval(START_QUERY, { bootstrap: job.bootstrap, topic: job.topic, checkpoint });
    await catchUp();
    const sent = await feed(job, size, catchUp);
    await catchUp();
    await spark.eval("query.stop()");
    const batches: Record<string, number>[] = (await spark.eval(BATCHES)).filter(({ rows }) => rows > 0);
    const read = batches.reduce((sum, { rows }) => sum + rows, 0);
    if (read !== sent) throw new Error(`Spark read ${read} records, after ${sent} were sent.`);
    await settle({ name: "Spark", pids: treeOf(spark.program) });
    const counted = batches.slice(1);
    return {
      batchMs: median(counted.map((each) => each.triggerExecution)),
      sourceMs: median(counted.map((each) => each.latestOffset + each.addBatch)),
      checkpointMs: median(counted.map((each) => each.walCommit + each.commitOffsets)),
      batches: counted.length,
    };
  });
}

async function contest({ defer, report }: Stage, { size, warmUps, turns }: Plan) {
  const both = [await enter(defer, startKorvet("on", "disk")), await enter(defer, startKafka("off"))];
  const spark = await startFullSpark(defer, "1g");
  const fed = (feed: Feed, size: number) =>
    turnsOf(both, (each) => inNewTopic(each, TOPIC, (job) => queryTurn(spark, job, feed, size)));
  await warmUp(warmUps, fed(FEEDS[STEADY], size * 4));
  for (const [title, feed] of Object.entries(FEEDS)) report(title, await inRounds(turns, fed(feed, size)));
}

export const microBatch = benchmark<Plan>("micro-batch", {
  measures: MEASURES,
  quick: { warmUps: 0, turns: 1 },
  method: ({ turns }) => [
    "- One Spark session reads a topic of two partitions on each server, with default options, into its `noop` sink.",
    "- A burst is sent when Spark has finished the last. The time is Spark's own `triggerExecution`.",
    `- Turns: ${turns}, each a new query.`,
  ],
  contest,
})
  .description("A Spark micro-batch at the tail of a topic, on Korvet and on Apache Kafka")
  .option("--size <count>", "counted bursts in a turn, and half seconds of a steady turn", atLeast(4), 4)
  .option("--warm-ups <count>", "long steady turns that are not counted", atLeast(0), 1)
  .option("--turns <count>", "counted turns of each server", atLeast(1), 5);
