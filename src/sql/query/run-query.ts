import { type DuckDBConnection, ResultReturnType } from "@duckdb/node-api";
import { DEFAULT_CATALOG, DEFAULT_SCHEMA } from "../../base/table-name.ts";
import { UserError } from "../../base/user-error.ts";
import type { Duck } from "../../delta/duck.ts";
import { quoteName, quoteText } from "../../delta/duck-text.ts";
import type { Result, ResultRow } from "../result.ts";
import type { Session } from "../session.ts";
import { is, type Token } from "../tokens.ts";
import { kindOf, textSql } from "./as-text.ts";
import { confine } from "./confine.ts";
import { queryFailure } from "./failures.ts";
import type { Input } from "./input.ts";
import { findReferences, type References } from "./references.ts";
import { respelled } from "./spark-spellings.ts";
import { parseQuery } from "./syntax-tree.ts";
import { viewsFor } from "./views.ts";

/** DuckDB's own would say `duckdb`, `memory` and `main`. */
const SESSION_MACROS = Object.entries({
  [quoteText(DEFAULT_CATALOG)]: ["current_catalog"],
  [quoteText(DEFAULT_SCHEMA)]: ["current_schema", "current_database"],
  "error('A query cannot ask who its user is.')": ["current_user", "session_user", "user"],
})
  .flatMap(([sql, names]) => names.map((name) => `CREATE TEMPORARY MACRO "${name}"() AS ${sql}`))
  .join(";");

/** Throws if the query's text is at fault. Opens no table. */
export async function checkQuery(duck: Duck, typed: readonly Token[]): Promise<References> {
  const tokens = respelled(typed);
  return findReferences(await parseQuery(duck, tokens), tokens);
}

export async function runQuery(
  session: Session,
  duck: Duck,
  tokens: readonly Token[],
  use: (result: Result) => Promise<void>,
): Promise<void> {
  const { tables, rewritten } = await checkQuery(duck, tokens);
  const views = await viewsFor(session, duck, tables);
  const query = rewritten(new Map(views.flatMap(({ name, references }) => references.map((each) => [each, name]))));
  const inputs = views.map(({ input }) => input);
  if (session.confinement) await confine(duck, inputs, session.confinement.scratchBytes);

  const releases: (() => Promise<void>)[] = [];
  const opened = async (input: Input): Promise<string> => {
    const { sql, release } = await input.open();
    releases.push(release);
    return sql;
  };
  try {
    await duck.connected(async (connection) => {
      await connection.run(SESSION_MACROS);
      const define = (name: string, select: string): Promise<unknown> =>
        connection.run(`CREATE OR REPLACE TEMPORARY VIEW ${quoteName(name)} AS ${select}`);
      // The query is bound to empty tables first, so that a mistake in it costs no download of theirs.
      for (const { name, input } of views) await define(name, input.noRowsSql ?? (await opened(input)));
      const result = await bind(connection, query);
      for (const { name, input } of is(tokens[0], "DESCRIBE", "DESC") ? [] : views) {
        if (input.noRowsSql) await define(name, await opened(input));
      }
      await use(result);
    });
  } catch (error) {
    throw queryFailure(error, duck);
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
    const texts = columns.map(({ alias, type }) => textSql(alias, type));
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
