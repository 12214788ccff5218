// An application that keeps changing a table, and an operator who keeps killing its pipeline.
import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { onTestFinished } from "vitest";
import type { PostgresServer } from "../tools/postgres-server.ts";
import { FULL } from "../tools/tier.ts";
import { type Pipeline, toasted } from "./rig.ts";

const ROW_COUNT = 60_000;
/** Every hundredth row has large values, and most changes are to those. */
const HOT_EVERY = 100;

/** Whole numbers below `limit`, the same in every run with the same seed. */
function draws(limit: number) {
  const values = fc.sample(fc.noBias(fc.nat(limit - 1)), 9973);
  let next = 0;
  return () => values[next++ % values.length];
}

export function createOrders(postgres: PostgresServer, table: string) {
  return postgres.sql(`
    CREATE TABLE ${table} (id bigint PRIMARY KEY, shard int NOT NULL, amount numeric(12, 2), note text, memo text);
    INSERT INTO ${table} SELECT id, id % 16, id / 7.0, CASE WHEN id % ${HOT_EVERY} = 0 THEN ${toasted("id")} END,
      CASE WHEN id % ${HOT_EVERY} = 0 THEN ${toasted("-id")} ELSE 'memo ' || id END
    FROM generate_series(0, ${ROW_COUNT - 1}) id;
    DELETE FROM ${table} WHERE id % ${3 * HOT_EVERY} = 0;
    ANALYZE ${table}`);
}

/** Commits transactions until the function that it returns is called, which gives their number. */
export async function startWriter(postgres: PostgresServer, table: string) {
  const client = await postgres.connect();
  const draw = draws(ROW_COUNT / HOT_EVERY);
  const hot = () => draw() * HOT_EVERY;
  let count = 0;
  const rekey = (from: number, to: number) =>
    `UPDATE ${table} SET id = ${to} WHERE id = ${from} AND NOT EXISTS (SELECT FROM ${table} WHERE id = ${to})`;
  const statements = [
    () => `INSERT INTO ${table} VALUES (${hot()}, 0, -1.5, ${toasted(`${count}`)}, 'new') ON CONFLICT DO NOTHING`,
    () =>
      `UPDATE ${table} SET amount = amount + 1, shard = ${draw() % 16} WHERE id IN (${hot()}, ${hot()}, ${hot() + 1})`,
    () => `UPDATE ${table} SET note = ${toasted(`${count}`)} WHERE id = ${hot()}`,
    () => `UPDATE ${table} SET memo = NULL WHERE id = ${hot() + (draw() % 4)}`,
    () => `DELETE FROM ${table} WHERE id = ${hot() + (draw() % 2)}`,
    () => rekey(hot(), hot()),
    (via = hot()) =>
      `${rekey(hot(), via)}; UPDATE ${table} SET amount = ${count} WHERE id = ${via}; ${rekey(via, hot())}`,
  ];
  let isWriting = true;
  const writing = (async () => {
    for (; isWriting; count++) {
      const sql = Array.from({ length: 1 + (draw() % 3) }, () => statements[draw() % statements.length]());
      await client.query(`BEGIN; ${sql.join("; ")}; ${count % 20 === 0 ? "ROLLBACK" : "COMMIT"}`);
      await sleep(15);
    }
  })();
  const stop = async () => {
    isWriting = false;
    await writing;
    await client.end();
    return count;
  };
  onTestFinished(stop);
  return stop;
}

function filesOf({ path }: Pipeline, pattern: RegExp) {
  try {
    return readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => pattern.test(name));
  } catch {
    return [];
  }
}

export const commitCount = (pipeline: Pipeline) => filesOf(pipeline, /^_delta_log.\d{20}\.json$/).length;

/** Kills runs as they load, each a moment after it has stored some more. Returns how many died before the commit. */
export async function killWhileLoading(pipeline: Pipeline) {
  const delayMs = draws(40);
  let kills = 0;
  while (kills < (FULL ? 8 : 3)) {
    const stored = filesOf(pipeline, /\.parquet$/).length;
    const run = pipeline.start();
    await run.until(
      "it stored more",
      () => filesOf(pipeline, /\.parquet$/).length > stored + 3 || commitCount(pipeline) > 0,
    );
    await sleep(delayMs());
    await run.stop("SIGKILL");
    if (commitCount(pipeline) > 0) break;
    kills++;
  }
  return kills;
}

/** Kills runs as they follow, each at a random moment after a commit of its own. */
export async function killWhileFollowing(pipeline: Pipeline) {
  const delayMs = draws(700);
  for (let kills = 0; kills < (FULL ? 20 : 3); kills++) {
    const commits = commitCount(pipeline);
    const run = pipeline.start();
    await run.until("it committed", () => commitCount(pipeline) > commits);
    await sleep(delayMs());
    await run.stop("SIGKILL");
  }
}
