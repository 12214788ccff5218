import { fork } from "node:child_process";
import { tmpdir } from "node:os";
import type { Directory } from "../auth/directory.ts";
import type { Caller } from "../base/caller.ts";
import { systemClock as clock } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import type { Api } from "../catalog/api-client.ts";
import type { Routes } from "../http/routes.ts";
import { sqlRoutes } from "../http/sql-routes.ts";
import { SqlHost } from "../sql/served/host.ts";
import { HEAP_MIB } from "../sql/served/messages.ts";
import { PROGRAMS } from "./programs.ts";
import type { Settings } from "./settings.ts";
import { plainVariables, storageVariables } from "./spawn-worker.ts";
import { DEFAULT_MEMORY_BYTES } from "./workshop.ts";

/** A process gets none of the server's settings or secrets, and none starts until there is SQL for it. */
export function startSql(
  settings: Settings,
  users: Directory,
  apiOf: (caller: Caller) => Api,
  logger: Logger,
): { routes: Routes; stop(): Promise<void> } {
  const host = new SqlHost({
    ...settings.sql,
    memoryBytes: settings.pipelines.memoryBytes ?? DEFAULT_MEMORY_BYTES,
    scratchDir: tmpdir(),
    spawn: (cwd) =>
      fork(PROGRAMS.sql, [], {
        cwd,
        env: { ...plainVariables(), TMPDIR: cwd, TEMP: cwd, TMP: cwd },
        execArgv: [`--max-old-space-size=${HEAP_MIB}`],
        stdio: ["ignore", "ignore", "pipe", "ipc"],
      }),
    storageVariables,
    users,
    apiOf,
    clock,
    logger,
  });
  return { routes: sqlRoutes(host), stop: () => host.stop() };
}
