import { join } from "node:path";
import type { PythonSession } from "../../test/interop/tools/python-session.ts";
import type { KorvetServer } from "../../test/support/korvet-server.ts";
import { run } from "../../test/support/program.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { type Job, load } from "../broker/load.ts";
import { withCleanUp } from "../clean-up.ts";
import { settle } from "../processes.ts";
import { checkTable, type Expected } from "./contest.ts";
import { EVENT_SCHEMA, expectedEvents, newTopic } from "./events.ts";
import { attachTable, untilLanded, workersOf } from "./landing-server.ts";
import { type Processes, treeOf, usageOf } from "./usage.ts";

export interface Workload {
  partitions: number;
  flushMs?: number;
  perSecond: number;
  latencySeconds: number;
}

export interface FullTopic {
  server: KorvetServer;
  job: Job;
  expected: Expected;
}

const SPARK_JOB = `
  records = (spark.readStream.format("kafka").option("kafka.bootstrap.servers", bootstrap).option("subscribe", topic)
    .option("startingOffsets", "earliest").option("includeHeaders", "true").load())
  rows = records.select(
    F.from_json(F.col("value").cast("string"), schema).alias("event"),
    F.col("key").cast("string").alias("_key"),
    *[F.col(name).alias("_" + name) for name in ["partition", "offset", "timestamp", "headers"]],
  ).select("event.*", "_key", "_partition", "_offset", "_timestamp", "_headers")
  (rows.writeStream.format("delta").option("checkpointLocation", checkpoint).trigger(availableNow=True)
    .start(path).awaitTermination())`;

export async function fillTopic(server: KorvetServer, partitions: number, records: number): Promise<FullTopic> {
  const job = await newTopic(server, partitions, records);
  const sums = await load("events", job);
  console.error(`Filled a topic with ${records} values of ${Math.round(sums.valueBytes / records)} bytes on average`);
  // So that the memory which the producer cost is not charged to the reader.
  await server.program.stop();
  await server.start();
  await run("sync", []);
  return { server, job, expected: expectedEvents(job, sums) };
}

/** The usage of the processes that land the topic, alone and together with the server. */
async function usageOfLanding(server: KorvetServer, landers: Processes, work: Promise<unknown>) {
  const all = () => [server.program.child.pid, ...landers()];
  const [alone, together] = await Promise.all([landers, all].map((processes) => usageOf(processes, () => work)));
  return { ...alone, cpuSecondsWithServer: together.cpuSeconds, peakMbWithServer: together.peakMb };
}

export function korvetTurn({ server, job, expected }: FullTopic, { flushMs }: Workload) {
  return withCleanUp(async (defer) => {
    const startedMs = Date.now();
    const path = await attachTable(defer, server, job.topic, flushMs);
    const landed = untilLanded(server, job.topic, job.records);
    const usage = await usageOfLanding(server, () => workersOf(server), landed);
    // The report is up to a second late, but it has the time of the commit.
    const seconds = (Date.parse((await landed).lastCommitAt) - startedMs) / 1000;
    return { perSecond: job.records / seconds, ...usage, seconds, ...(await checkTable(path, expected)) };
  });
}

export function sparkTurn({ server, job, expected }: FullTopic, spark: PythonSession) {
  return withCleanUp(async (defer) => {
    const folder = scratchFolder();
    defer(folder.remove);
    const [path, checkpoint] = ["table", "checkpoint"].map((name) => join(folder.path, name));
    const args = { bootstrap: job.bootstrap, topic: job.topic, schema: EVENT_SCHEMA, path, checkpoint };
    const pids = treeOf(spark.program);
    const usage = await usageOfLanding(server, pids, spark.eval(SPARK_JOB, args));
    await settle({ name: "Spark", pids });
    return { perSecond: job.records / usage.seconds, ...usage, ...(await checkTable(path, expected)) };
  });
}

/** Produces at a steady rate to a new topic. */
export function latencyTurn(server: KorvetServer, workload: Workload, isLanded: boolean) {
  const { partitions, flushMs, perSecond, latencySeconds } = workload;
  return withCleanUp(async (defer) => {
    const job = await newTopic(server, partitions, perSecond * latencySeconds);
    const path = isLanded && (await attachTable(defer, server, job.topic, flushMs));
    if (isLanded) await untilLanded(server, job.topic, 0);
    await run("sync", []);
    const { p50Ms, p99Ms, ...sums } = await load("steady-events", { ...job, perSecond });
    if (isLanded) {
      await untilLanded(server, job.topic, job.records);
      await checkTable(path, expectedEvents(job, sums));
    }
    return { p50Ms, p99Ms };
  });
}
