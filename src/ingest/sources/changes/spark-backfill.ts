// `backfill: spark`: Korvet commits an empty table with the start of the changes, and waits for Spark to fill it.
import { randomBytes } from "node:crypto";
import { present } from "../../../base/assert.ts";
import { sleep } from "../../../base/clock.ts";
import { UserError } from "../../../base/user-error.ts";
import { struct } from "../../../delta/schema.ts";
import type { Batch, Feed, Load, SourceContext, SourcePlan, Stream } from "../../source.ts";
import type { JdbcSource } from "../jdbc/jdbc-source.ts";
import type { JdbcTable } from "../jdbc/tables.ts";
import type { Backfill, Capture, Gauges } from "./capture.ts";
import { sparkJob } from "./spark-job.ts";

const LOOK_EVERY_MS = 2000;
const MEASURE_EVERY_MS = 30_000;
const PAUSE_MS = 400;

interface Parties {
  readonly context: SourceContext;
  readonly database: JdbcSource;
  readonly capture: Capture;
}

const tableNamed = ({ tables }: JdbcSource, name: string): JdbcTable =>
  present(
    tables.find((table) => table.name === name),
    name,
  );

const appIdOf = ({ position }: Feed): string | undefined =>
  (position as { sparkAppId?: string } | undefined)?.sparkAppId;

export function sparkBackfill({ pipelineId }: SourceContext, database: JdbcSource): Backfill {
  const emptyLoad = (table: string): Load => {
    // The commit of an earlier backfill's job must not count for this one.
    const position = { sparkAppId: `korvet-backfill-${pipelineId}-${randomBytes(4).toString("hex")}` };
    const schema = struct(tableNamed(database, table).columns.map(({ field }) => field));
    return { table, schema, plan: position, position, chunkCount: 0, estimatedRows: 0, async *read() {} };
  };
  return async (requests) => ({
    loads: requests.map(({ table }) => emptyLoad(table)),
    concurrency: 1,
    close: async () => {},
  });
}

export async function planSparkJobs(database: JdbcSource): Promise<SourcePlan> {
  const sparkJobs: Record<string, string> = {};
  for (const table of database.tables)
    sparkJobs[table.name] = await sparkJob(database, table, "<table location>", "<job id>");
  const lines = Object.entries(sparkJobs).flatMap(([table, job]) => [
    `Spark loads ${table} with this job. Run it as korvet ingest prints it, once the start of the changes is recorded:`,
    ...job.split("\n").map((line) => `    ${line}`),
  ]);
  return { facts: { sparkJobs }, lines };
}

/** Applies nothing until Spark has committed every table that is left to it. */
export async function followAfterSpark(parties: Parties, feeds: readonly Feed[], once: boolean): Promise<Stream> {
  const { context, database, capture } = parties;
  const awaited = await stillAwaited(feeds);
  if (awaited.length === 0) return capture.follow(feeds, once);
  for (const feed of awaited) {
    const { table, target } = feed;
    if (target.location === undefined) {
      throw new UserError(
        "Spark can backfill only a Delta table.",
        "Remove backfill: spark, and run with --full-refresh.",
      );
    }
    const job = await sparkJob(
      database,
      tableNamed(database, table),
      target.location,
      present(appIdOf(feed), "a job id"),
    );
    const task = `Run this job in Spark to load ${table}, with the database's JDBC driver and DB_PASSWORD set.`;
    context.logger.info({ table, sparkJob: job }, `The start of the changes is recorded. ${task}\n\n${job}\n`);
  }
  const next = once
    ? "When Spark has finished, run this pipeline again to apply the changes."
    : "Waiting for Spark to commit.";
  context.logger.info({}, next);
  return new AfterSpark(parties, awaited, once ? undefined : () => capture.follow(feeds, false));
}

async function stillAwaited(feeds: readonly Feed[]): Promise<Feed[]> {
  const awaited: Feed[] = [];
  for (const feed of feeds) {
    const appId = appIdOf(feed);
    if (appId !== undefined && !(await feed.target.hasCommitBy(appId))) awaited.push(feed);
  }
  return awaited;
}

class AfterSpark implements Stream {
  readonly #parties: Parties;
  readonly #follow: (() => Promise<Stream>) | undefined;
  #awaited: readonly Feed[];
  #stream: Stream | undefined;
  #gauges: Gauges = {};
  #lookAtMs = 0;
  #measureAtMs = 0;

  /** Without `follow`, it ends at once. */
  constructor(parties: Parties, awaited: readonly Feed[], follow: (() => Promise<Stream>) | undefined) {
    this.#parties = parties;
    this.#awaited = awaited;
    this.#follow = follow;
  }

  async gather(): Promise<"more" | "full" | "ended"> {
    if (this.#stream) return this.#stream.gather();
    const { context, capture } = this.#parties;
    const nowMs = context.clock.nowMs();
    context.signal.throwIfAborted();
    if (nowMs >= this.#measureAtMs) {
      this.#measureAtMs = nowMs + MEASURE_EVERY_MS;
      this.#gauges = (await capture.measure?.()) ?? {};
    }
    if (this.#follow === undefined) return "ended";
    if (nowMs >= this.#lookAtMs) {
      this.#lookAtMs = nowMs + LOOK_EVERY_MS;
      this.#awaited = await stillAwaited(this.#awaited);
    }
    if (this.#awaited.length > 0) {
      await sleep(context.clock, PAUSE_MS);
    } else {
      context.logger.info({}, "Spark has committed. Applying the changes since the recorded start.");
      this.#stream = await this.#follow();
    }
    return "more";
  }

  async take(): Promise<Batch[]> {
    return this.#stream?.take() ?? [];
  }

  async confirm(): Promise<void> {
    await this.#stream?.confirm?.();
  }

  gauges(): Gauges {
    return this.#stream?.gauges() ?? { ...this.#gauges, tablesAwaitingSpark: this.#awaited.length };
  }

  async close(): Promise<void> {
    await this.#stream?.close();
  }
}
