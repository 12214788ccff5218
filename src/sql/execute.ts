import { fullName, type TableName } from "../base/table-name.ts";
import { ApiError } from "../catalog/api-client.ts";
import { type Description, describeTable } from "./describe.ts";
import { missingTable } from "./open-table.ts";
import { runQuery } from "./query/run-query.ts";
import { type Result, textResult } from "./result.ts";
import type { Session } from "./session.ts";
import type { Statement } from "./statement.ts";

/** Where a statement's answer goes. Each statement calls one method, once. */
export interface Audience {
  /** The rows can be read until this resolves. */
  rows(result: Result): Promise<void>;
  description(description: Description): Promise<void>;
  done(message: string): void;
}

export async function execute(session: Session, statement: Statement, audience: Audience): Promise<void> {
  const { catalog } = session;
  switch (statement.kind) {
    case "query":
      return runQuery(session, statement.tokens, (result) => audience.rows(result));
    case "show-catalogs": {
      const rows = (await catalog.catalogs()).map(({ name }) => [name]);
      return audience.rows(textResult(["catalog"], rows));
    }
    case "show-schemas": {
      const rows = (await catalog.schemas(statement.catalog)).map((schema) => [schema.catalog_name, schema.name]);
      return audience.rows(textResult(["catalog", "schema"], rows));
    }
    case "show-tables": {
      const tables = await catalog.tables(statement.catalog, statement.schema);
      const rows = tables.map((table) => [table.catalog_name, table.schema_name, table.name, table.storage_location]);
      return audience.rows(textResult(["catalog", "schema", "table", "location"], rows));
    }
    case "describe":
      return audience.description(await describeTable(session, statement.table));
    case "drop-table":
      return audience.done(await dropTable(session, statement.name, statement.ifExists));
  }
}

async function dropTable(session: Session, name: TableName, ifExists: boolean): Promise<string> {
  try {
    await session.catalog.dropTable(name);
    return `Dropped table ${fullName(name)}, and deleted its files.`;
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "TABLE_NOT_FOUND")) throw error;
    if (ifExists) return `There is no table ${fullName(name)} to drop.`;
    throw await missingTable(session, name);
  }
}
