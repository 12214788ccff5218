// Reads Delta tables with Korvet's own code. The interop suites hold that code against other readers.
import { tmpdir } from "node:os";
import { systemClock as clock } from "../../src/base/clock.ts";
import { MIB } from "../../src/base/units.ts";
import { DeltaLog } from "../../src/delta/commits/delta-log.ts";
import { scan } from "../../src/delta/data/scan.ts";
import { Duck } from "../../src/delta/duck.ts";
import { objectOpener } from "../../src/objects/open.ts";
import { recordingLogger } from "./recording-logger.ts";

/**
 * Runs a query in which `t` is the table at `location`; `undefined` if there is no table yet. Values come as DuckDB
 * gives them in JSON: a BIGINT, a decimal or a time is text. `env` holds the keys of object storage.
 */
export async function queryTable(location: string, sql = "FROM t", env: Record<string, string> = {}) {
  const duck = await Duck.open({ scratchDir: tmpdir(), memoryBytes: 1024 * MIB });
  try {
    const site = { objects: await objectOpener(env)(location), duck, clock, logger: recordingLogger() };
    const snapshot = await new DeltaLog(site).latest();
    if (snapshot === undefined) return undefined;
    await duck.run(`CREATE VIEW t AS ${(await scan(site, snapshot.definition, snapshot.files)).sql}`);
    return await duck.connected(async (connection) => (await connection.runAndReadAll(sql)).getRowObjectsJson());
  } finally {
    await duck.close();
  }
}

/** 0 if there is no table yet. */
export async function countRows(location: string, env: Record<string, string> = {}) {
  return Number((await queryTable(location, "SELECT count(*) AS n FROM t", env))?.[0].n ?? 0);
}
