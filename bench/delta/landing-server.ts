// A server that lands topics, driven as an operator drives it.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "../../src/client/connection.ts";
import type { PipelineReport } from "../../src/ingest/hosting/supervised-job.ts";
import { IncrementalAlterConfigs } from "../../src/protocol/messages/incremental-alter-configs.ts";
import { KorvetServer } from "../../test/support/korvet-server.ts";
import type { Defer } from "../clean-up.ts";
import { processTree } from "../processes.ts";

const POLL_MS = 200;
const MAX_STALL_MS = 5 * 60_000;
const DELETE_CONFIG = 1;

export async function startServer(defer: Defer) {
  const server = await KorvetServer.start({ KORVET_ADMIN_TOKEN: randomUUID() });
  defer(async () => {
    await server.program.stop();
    await server.remove();
  });
  return server;
}

/** The processes that the server has started. */
export const workersOf = (server: KorvetServer) => processTree(server.program.child.pid).slice(1);

async function configure({ port }: KorvetServer, resourceName: string, configs: { name: string }[]) {
  const connection = await Connection.open({ host: "127.0.0.1", port });
  const resources = [{ resourceType: 2, resourceName, configs }];
  const { responses } = await connection.send(IncrementalAlterConfigs, { resources }).finally(() => connection.close());
  if (responses[0].errorCode !== 0) throw new Error(`The topic refused its configs: ${responses[0].errorMessage}`);
}

/** Lands the topic in a new table until the clean-up, and returns the table's path. */
export async function attachTable(defer: Defer, server: KorvetServer, topic: string, flushMs: number | undefined) {
  const table = `t${randomUUID().replaceAll("-", "")}`;
  const flush = flushMs === undefined ? [] : [{ name: "delta.flush.ms", value: String(flushMs) }];
  const configs = [{ name: "delta.table", value: table }, ...flush];
  await configure(server, topic, configs);
  defer(async () => {
    await configure(
      server,
      topic,
      configs.map(({ name }) => ({ name, configOperation: DELETE_CONFIG })),
    );
    await server.program.until("the end of its landing process", () => workersOf(server).length === 0);
  });
  return join(server.env.KORVET_DATA_DIR, "warehouse/main/default", table);
}

/** Waits until the topic's pipeline runs and has committed this many rows, and returns its report. */
export async function untilLanded({ env, program }: KorvetServer, topic: string, rows: number) {
  const url = `http://127.0.0.1:${env.KORVET_HTTP_PORT}/api/v1/pipelines`;
  const headers = { Authorization: `Bearer ${env.KORVET_ADMIN_TOKEN}` };
  for (const startedMs = Date.now(); ; await sleep(POLL_MS)) {
    const { pipelines } = JSON.parse(await (await fetch(url, { headers })).text());
    const report: PipelineReport | undefined = pipelines.find(({ name }) => name === topic);
    if (report?.problem) throw program.failure(`failed to land the topic: ${report.problem}`);
    if (report?.state === "following" && report.rows >= rows) return report;
    const movedAtMs = report?.lastCommitAt ? Date.parse(report.lastCommitAt) : startedMs;
    if (Date.now() - movedAtMs > MAX_STALL_MS) throw program.failure(`landed only ${report?.rows} of ${rows} rows`);
  }
}
