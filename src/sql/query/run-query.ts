import { type DuckDBConnection, ResultReturnType } from "@duckdb/node-api";
import { UserError } from "../../base/user-error.ts";
import { quoteName } from "../../delta/duck-text.ts";
import { noRows } from "../../delta/rows.ts";
import type { Result, ResultRow } from "../result.ts";
import type { Session } from "../session.ts";
import { is, type Token } from "../tokens.ts";
import { cellSql, kindOf } from "./as-text.ts";
import { queryFailure } from "./failures.ts";
import { findReferences } from "./references.ts";
import { respelled } from "./spark-spellings.ts";
import { parseQuery } from "./syntax-tree.ts";
import { rowsOf, type View, viewsFor } from "./views.ts";

export async function runQuery(
  session: Session,
  typed: readonly Token[],
  use: (result: Result) => Promise<void>,
): Promise<void> {
  const { duck } = session;
  const tokens = respelled(typed);
  const { tables, rewritten } = findReferences(await parseQuery(duck, tokens), tokens);
  const views = await viewsFor(session, tables);
  const query = rewritten(new Map(views.flatMap(({ name, references }) => references.map((each) => [each, name]))));

  const releases: (() => Promise<void>)[] = [];
  try {
    await duck.connected(async (connection) => {
      const define = ({ name }: View, select: string): Promise<unknown> =>
        connection.run(`CREATE OR REPLACE TEMPORARY VIEW ${quoteName(name)} AS ${select}`);
      // The query is bound to empty tables first, so that a mistake in it costs no download.
      for (const view of views) await define(view, noRows(view.table.snapshot.definition.schema).sql);
      const result = await bind(connection, query);
      for (const view of is(tokens[0], "DESCRIBE", "DESC") ? [] : views) {
        const { sql, release } = await rowsOf(view);
        releases.push(release);
        await define(view, sql);
      }
      await use(result);
    });
  } catch (error) {
    throw queryFailure(error, duck.scratch.path);
  } finally {
    for (const release of releases) await release();
  }
}

/** The query runs once its batches are asked for. */
async function bind(connection: DuckDBConnection, query: string): Promise<Result> {
  const prepared = await connection.prepare(query);
  try {
    if (prepared.parameterCount > 0) {
      throw new UserError("The query has a parameter, such as ? or $1.", "Write the value in its place.");
    }
    const columns = Array.from({ length: prepared.columnCount }, (_, index) => ({
      name: prepared.columnName(index),
      type: prepared.columnType(index),
      alias: `c${index}`,
    }));
    const texts = columns.map(({ alias, type }) => cellSql(alias, type));
    const sql = `SELECT ${texts.join(", ")} FROM (${query}) AS result(${columns.map(({ alias }) => alias).join(", ")})`;
    return {
      columns: columns.map(({ name, type }) => ({ name, kind: kindOf(type) })),
      batches: batchesOf(connection, sql),
    };
  } finally {
    prepared.destroySync();
  }
}

async function* batchesOf(connection: DuckDBConnection, sql: string): AsyncGenerator<ResultRow[]> {
  const stream = await connection.stream(sql);
  for await (const chunk of stream) yield chunk.getRows() as (string | null)[][];
  if (stream.returnType !== ResultReturnType.INVALID) return;
  // The binding ends a stream that has failed as if it were complete. A run that keeps no rows brings out the error.
  await connection.run(`EXPLAIN ANALYZE ${sql}`);
  throw new UserError(
    "The query failed before its last row, and then passed when it was tried again.",
    "Run it again.",
  );
}
