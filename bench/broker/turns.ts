// What one server does in one turn, while the others stand idle.
import { randomUUID } from "node:crypto";
import { run } from "../../test/support/program.ts";
import { type Defer, withCleanUp } from "../clean-up.ts";
import { peakRssBytes, resetPeakRss, settle } from "../processes.ts";
import type { Sample } from "../rounds.ts";
import type { Contender } from "./contenders.ts";
import { figuresOf, type Job, load, startLoad } from "./load.ts";

export const LATENCY_RECORDS_PER_SECOND = 10_000;
export const TRANSACTION_MS = 100;
export const SMALL_TRANSACTION_RECORDS = 10;

// The JVM optimises a method after some 10,000 calls. Only the latency run makes requests in such numbers.
export const WARM_UP_SECONDS = 8;

export const MEASURES = {
  produceMbPerSecond: "Produce, MB/s",
  backlogMbPerSecond: "Consume a backlog, MB/s",
  tailMbPerSecond: "Produce, and consume at the tail, MB/s",
  transactionalMbPerSecond: "Produce in transactions, MB/s",
  smallTransactionsPerSecond: "Small transactions, commits/s",
  p50Ms: "End-to-end latency p50, ms",
  p99Ms: "End-to-end latency p99, ms",
  produceCpuSecondsPerGb: "Server CPU to produce, s/GB",
  backlogCpuSecondsPerGb: "Server CPU for a backlog, s/GB",
  tailCpuSecondsPerGb: "Server CPU at the tail, s/GB",
  peakRssMb: "Peak resident memory, MB",
  firstMetadataMs: "Start to first Metadata answer, ms",
  firstAcknowledgementMs: "Start to first acknowledged record, ms",
  produceClientCores: "Client CPU while producing, cores",
  backlogClientCores: "Client CPU for a backlog, cores",
  tailClientCores: "Client CPU at the tail, cores",
  latencyClientCores: "Client CPU in the latency run, cores",
};

export interface Workload {
  partitions: number;
  recordBytes: number;
  batchBytes: number;
  codec: string;
  volumeMb: number;
}

/** The job of moving the workload's volume through a topic. */
export function jobOf({ server, entrance, pids }: Contender, topic: string, workload: Workload): Job {
  const { partitions, recordBytes, batchBytes, codec, volumeMb } = workload;
  const records = Math.ceil((volumeMb * 1e6) / recordBytes);
  const shape = { partitions, recordBytes, batchBytes, codec, records };
  return { bootstrap: server.bootstrap, ...entrance, serverPids: pids(), topic, ...shape };
}

/** Creates a topic that lasts until the clean-up. */
export async function newTopic(defer: Defer, contender: Contender, workload: Workload) {
  const job = jobOf(contender, `bench-${randomUUID()}`, workload);
  await load("create", { ...job, configs: contender.topicConfigs });
  defer(async () => {
    await load("delete", job);
    await settle(contender);
  });
  return job;
}

export function inNewTopic(contender: Contender, workload: Workload, turn: (job: Job) => Promise<Sample>) {
  return withCleanUp(async (defer) => turn(await newTopic(defer, contender, workload)));
}

export async function withPeakMemory({ pids }: Contender, turn: () => Promise<Sample>) {
  resetPeakRss(pids());
  return { ...(await turn()), peakRssMb: peakRssBytes(pids()) / 1e6 };
}

export type Transfer = "produce" | "backlog" | "tail";

/** The bytes are those of the records' values, before any compression. */
export function ratesOf(transfer: Transfer, { recordBytes }: Job, measured: Sample): Sample {
  const gigabytes = (measured.records * recordBytes) / 1e9;
  return {
    [`${transfer}MbPerSecond`]: (gigabytes * 1000) / measured.seconds,
    [`${transfer}CpuSecondsPerGb`]: measured.serverCpuSeconds / gigabytes,
    [`${transfer}ClientCores`]: measured.clientCpuSeconds / measured.seconds,
  };
}

export const produceTurn = async (job: Job) => ratesOf("produce", job, await load("produce", job));

export const backlogTurn = async (job: Job) => ratesOf("backlog", job, await load("consume", job));

/** Produces the job's records, and then consumes them as a backlog. */
export async function throughputTurn(job: Job) {
  const from = await load("ends", job);
  return { ...(await produceTurn(job)), ...(await backlogTurn({ ...job, from })) };
}

export async function tailTurn(job: Job) {
  return ratesOf("tail", job, await load("tail", { ...job, from: await load("ends", job) }));
}

export async function largeTransactionsTurn(job: Job) {
  const { records, seconds } = await load("large-transactions", { ...job, transactionMs: TRANSACTION_MS });
  return { transactionalMbPerSecond: (records * job.recordBytes) / 1e6 / seconds };
}

export async function smallTransactionsTurn(job: Job, forSeconds: number) {
  const pace = { seconds: forSeconds, transactionRecords: SMALL_TRANSACTION_RECORDS };
  const { records, seconds } = await load("small-transactions", { ...job, ...pace });
  return { smallTransactionsPerSecond: records / SMALL_TRANSACTION_RECORDS / seconds };
}

export async function latencyTurn(job: Job, forSeconds: number) {
  const pace = { perSecond: LATENCY_RECORDS_PER_SECOND, records: LATENCY_RECORDS_PER_SECOND * forSeconds };
  const { p50Ms, p99Ms, seconds, clientCpuSeconds } = await load("latency", { ...job, ...pace });
  return { p50Ms, p99Ms, latencyClientCores: clientCpuSeconds / seconds };
}

/** Stops the server cleanly and times its next start. Redis, if there is one, stays up. */
export async function startTurn({ server }: Contender, job: Job) {
  await server.program.stop();
  await run("sync", []);
  const client = await startLoad("await", job);
  await client.until("it was waiting", () => client.stderr.includes("waiting for the server"));
  const spawnedAtMs = Date.now();
  const [{ answeredAtMs, acknowledgedAtMs }] = await Promise.all([figuresOf(client), server.start()]);
  return { firstMetadataMs: answeredAtMs - spawnedAtMs, firstAcknowledgementMs: acknowledgedAtMs - spawnedAtMs };
}
