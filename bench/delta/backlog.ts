import type { PostgresServer } from "../../test/interop/tools/postgres-server.ts";
import { run } from "../../test/support/program.ts";
import { newOrders, VALUE_COLUMNS } from "./orders.ts";

export const TRANSACTION = { updates: 450, inserts: 25, deletes: 25 };

/** The latest backlog with one row for each key, as a MERGE needs it. */
export const NET_CHANGES = `
  SELECT touched.id, ${VALUE_COLUMNS.join(", ")}, orders.id IS NULL AS is_deleted
  FROM (SELECT DISTINCT id FROM touched) touched LEFT JOIN orders USING (id)`;

/** Changes at least `wanted` rows of `orders`, and says how many. A key that was deleted earlier is not counted. */
export async function makeBacklog(postgres: PostgresServer, wanted: number) {
  console.error("Making the backlog");
  await postgres.sql("CREATE UNLOGGED TABLE IF NOT EXISTS touched (id bigint); TRUNCATE touched");
  let lastId = Number((await postgres.sql("SELECT max(id) FROM orders"))[0].max);
  const scattered = (count: number) =>
    `id = ANY (ARRAY(SELECT 1 + floor(random() * ${lastId})::bigint FROM generate_series(1, ${count})))`;
  const client = await postgres.connect();
  let changes = 0;
  try {
    await client.query(`SELECT setseed(1.0 / ${lastId})`);
    for (; changes < wanted; lastId += TRANSACTION.inserts) {
      const statements = [
        `UPDATE orders SET status = 'returned', amount = amount + 1, score = random(),
           updated_at = updated_at + random() * interval '1 day' WHERE ${scattered(TRANSACTION.updates)}`,
        `DELETE FROM orders WHERE ${scattered(TRANSACTION.deletes)}`,
        `INSERT INTO orders ${newOrders(lastId + 1, lastId + TRANSACTION.inserts)}`,
      ].map((change) => `WITH changed AS (${change} RETURNING id) INSERT INTO touched SELECT id FROM changed`);
      // Statements that are sent together are one transaction.
      for (const { rowCount } of [await client.query(statements.join(";"))].flat()) changes += rowCount;
    }
    await client.query("ANALYZE touched");
  } finally {
    await client.end();
  }
  await run("sync", []);
  return changes;
}
