import { isDeepStrictEqual } from "node:util";
import { present } from "../../base/assert.ts";
import { allOver } from "../../base/in-batches.ts";
import type { Logger } from "../../base/logger.ts";
import type { Intake } from "../sink.ts";
import type { Load, Loading } from "../source.ts";
import type { Lane } from "./lane.ts";
import { type LoadRecord, NO_TOTALS } from "./progress.ts";
import type { Tally } from "./status.ts";

export interface LoadOrder {
  readonly lane: Lane;
  readonly replaces: boolean;
  readonly resumes: LoadRecord | undefined;
}

interface LoadParts {
  readonly runId: string;
  readonly tally: Tally;
  readonly logger: Logger;
  /** The one whose signal the source has. */
  readonly abort: AbortController;
}

interface Job extends LoadOrder {
  readonly load: Load;
  readonly intake: Intake;
  rows: number;
}

/** Reads every chunk that is not stored yet, then commits each table whole. */
export async function loadTables(loading: Loading, orders: readonly LoadOrder[], parts: LoadParts): Promise<void> {
  const jobs: Job[] = [];
  try {
    for (const order of orders) jobs.push(await beginJob(loading, order, parts));
    await readChunks(jobs, loading.concurrency, parts);
  } finally {
    await loading.close();
  }
  for (const { lane, load, intake, replaces, rows } of jobs) {
    const totals = { ...NO_TOTALS, rows };
    await intake.commit(lane[replaces ? "replaced" : "advanced"](load.position, totals, parts.runId));
    parts.tally.committed(totals);
  }
}

async function beginJob({ loads }: Loading, order: LoadOrder, { runId, logger }: LoadParts): Promise<Job> {
  const { lane, replaces, resumes } = order;
  const load = present(
    loads.find(({ table }) => table === lane.table.name),
    "the load of a table that was asked for",
  );
  // As it will be read back.
  const plan = JSON.parse(JSON.stringify(load.plan));
  const record: LoadRecord = { identity: lane.table.identity, runId, afterCommits: lane.commits, replaces, plan };
  const intake = await lane.outlet.beginLoad(load, record, replaces);
  if (resumes) {
    const outcome = isDeepStrictEqual(resumes.plan, plan)
      ? `goes on, with ${intake.storedChunks.size} of ${load.chunkCount} chunks stored`
      : "starts over, as its chunks no longer fit together";
    logger.info({ table: load.table }, `The interrupted load of ${lane.outlet.description} ${outcome}.`);
  }
  return { ...order, load, intake, rows: sum([...intake.storedChunks.values()]) };
}

async function readChunks(jobs: readonly Job[], concurrency: number, { tally, abort }: LoadParts): Promise<void> {
  const estimates = jobs.map(({ load }) => load.estimatedRows ?? Number.NaN);
  const estimatedRows = sum(estimates) || undefined;
  const storedRows = (): number => sum(jobs.map(({ rows }) => rows));
  const resumedRows = storedRows();
  const report = (): void => tally.loading({ rows: storedRows(), resumedRows, estimatedRows });
  const fail = (error: unknown): void => abort.abort(error);
  const waiting = jobs.flatMap((job) =>
    Array.from({ length: job.load.chunkCount }, (_, chunk) => ({ job, chunk })).filter(
      ({ chunk }) => !job.intake.storedChunks.has(chunk),
    ),
  );
  const queue = waiting.values();

  /** Reads the next part while the last one is written. After a failure anywhere, it writes nothing more. */
  async function work(): Promise<void> {
    let writing = Promise.resolve();
    const thenWrite = (write: () => Promise<void>): Promise<void> =>
      writing.then(() => (abort.signal.aborted ? undefined : write())).catch(fail);
    try {
      for (const { job, chunk } of queue) {
        for await (const part of job.load.read(chunk)) {
          const earlier = writing;
          writing = thenWrite(async () => {
            await job.intake.add(chunk, part);
            job.rows += part.count;
            report();
          }).then(() => part.release().catch(fail));
          await earlier;
          abort.signal.throwIfAborted();
        }
        writing = thenWrite(() => job.intake.finishChunk(chunk));
      }
    } catch (error) {
      fail(error);
    }
    await writing;
  }

  report();
  await allOver(Array.from({ length: Math.min(concurrency, waiting.length) }, work));
  abort.signal.throwIfAborted();
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);
