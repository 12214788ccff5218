import { type ChildProcess, fork } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { systemClock as clock } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import { parseTableName } from "../base/table-name.ts";
import { UserError } from "../base/user-error.ts";
import type { Broker } from "../broker/broker.ts";
import type { Landing, TableFeeds } from "../broker/table-feeds.ts";
import type { Topic } from "../broker/topic.ts";
import { Catalog } from "../catalog/catalog.ts";
import type { Address } from "../client/address.ts";
import { parseDdl } from "../delta/ddl.ts";
import type { TableServices } from "../http/table-routes.ts";
import { LandedTopics } from "../ingest/hosting/landed-topics.ts";
import type { TopicJob, WorkerSettings } from "../ingest/hosting/messages.ts";
import { SavedPipelines } from "../ingest/hosting/saved-pipelines.ts";
import { objectOpener, STORAGE_VARIABLES } from "../objects/open.ts";
import type { Store } from "../store/store.ts";
import { localHostFor } from "./hosts.ts";
import { type Settings, warehouseOf } from "./settings.ts";

const WORKER = fileURLToPath(new URL("./worker-main.js", import.meta.url));
const WORKER_HEAP_MIB = 1024;
const SYSTEM_VARIABLES = /^(TMPDIR|TEMP|TMP|LANG|LC_ALL)$/i;

export interface Tables {
  readonly feeds: TableFeeds;
  /** Starts landing the broker's topics, and the stored pipelines. The broker must be serving. */
  start(broker: Broker): Promise<TableServices>;
  stop(): Promise<void>;
}

/** Wires the catalog and the server's pipelines to the broker. No process starts until there is a job for it. */
export async function openTables(settings: Settings, store: Store, bound: Address, logger: Logger): Promise<Tables> {
  const catalog = await Catalog.open({
    records: store.table("catalog"),
    warehouse: warehouseOf(settings),
    dataDir: resolve(settings.dataDir),
    openObjects: objectOpener(process.env),
    clock,
  });
  const broker = { host: localHostFor(bound.host), port: bound.port };
  const parts = {
    spawn: (folder: string | undefined) => spawnWorker({ broker, memoryBytes: settings.pipelines.memoryBytes }, folder),
    locateTable: async (text: string, create: boolean) =>
      (await catalog[create ? "ensureTable" : "table"](parseTableName(text)))?.storage_location,
    clock,
    logger,
  };
  const topics = new LandedTopics(parts);
  let served: Broker | undefined;
  let pipelines: SavedPipelines | undefined;
  const topicsChanged = (): void => void topics.keep(served ? topicJobs(served) : []);

  return {
    feeds: {
      objection: async (_, landing) => objectionTo(landing),
      topicsChanged,
      hurry: (topicId) => topics.hurry(topicId),
      landedOffset: (topicId, table, partition) => topics.landedOffset(topicId, table, partition),
    },
    async start(started) {
      served = started;
      topicsChanged();
      const variable = (name: string): string | undefined => process.env[name];
      pipelines = await SavedPipelines.open({ ...parts, records: store.table("pipelines"), variable });
      const holdOf = (name: string): Topic["hold"] | undefined =>
        started.topics.all().find((topic) => topic.name === name)?.hold;
      return { catalog, topics, pipelines, holdOf };
    },
    async stop() {
      served = undefined;
      await Promise.all([topics.keep([]), pipelines?.close()]);
    },
  };
}

/** The process gets what it needs to reach object storage, and none of the server's own settings or secrets. */
function spawnWorker(settings: WorkerSettings, cwd: string | undefined): ChildProcess {
  const needed = Object.entries(process.env).filter(
    ([name]) => SYSTEM_VARIABLES.test(name) || STORAGE_VARIABLES.test(name),
  );
  return fork(WORKER, [JSON.stringify(settings)], {
    cwd,
    env: Object.fromEntries(needed),
    execArgv: [`--max-old-space-size=${WORKER_HEAP_MIB}`],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
}

function topicJobs(broker: Broker): TopicJob[] {
  return broker.topics.all().flatMap(({ name, id, config }) => {
    if (config.landing === undefined) return [];
    const { holdMaxBytes: _, ...landing } = config.landing;
    return [{ kind: "topic", topic: name, topicId: id, ...landing }];
  });
}

function objectionTo({ schema, valueFormat }: Landing): string | undefined {
  if (schema === undefined) return undefined;
  if (valueFormat === "raw") return "delta.schema has no use with delta.value.format=raw, whose columns are fixed.";
  try {
    parseDdl(schema);
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return `delta.schema is not valid. ${error.message} ${error.fix}`;
    throw error;
  }
}
