import { duckType, quoteName } from "./duck-text.ts";
import type { StructType } from "./schema.ts";

/** Rows that DuckDB can read, any number of times, until they are released. */
export interface Rows {
  readonly schema: StructType;
  /** A SELECT with a column for each field of `schema`, of the field's name and its `duckType`. */
  readonly sql: string;
  readonly count: number;
  /** Gives back the files or tables behind `sql`. Whoever was handed the rows calls it. */
  release(): Promise<void>;
}

/** What a SELECT of changes has after the columns of its schema. */
export const ChangeColumn = {
  /** VARCHAR. `upsert` replaces every row of the same key, `delete` removes them, and `insert` adds, whatever the key. */
  action: "_korvet_action",
  /** BIGINT. Of the upserts and deletes of one key, the highest counts. */
  order: "_korvet_order",
  /** VARCHAR[], or NULL. Columns whose values the source left out as unchanged: they come from the stored row. */
  kept: "_korvet_kept",
  /** A STRUCT of the key columns, or NULL. The stored row that kept values come from, if its key is another. */
  keptFrom: "_korvet_kept_from",
} as const;

/** Changes to rows that are told apart by key. A NULL in a key matches a NULL. */
export interface Changes extends Rows {
  /** Whether `sql` has the columns `kept` and `keptFrom`. It always has `action` and `order`. */
  readonly keepsValues: boolean;
}

export const areChanges = (rows: Rows): rows is Changes => "keepsValues" in rows;

export function noRows(schema: StructType): Rows {
  const columns = schema.fields.map(({ name, type }) => `NULL::${duckType(type)} AS ${quoteName(name)}`);
  return { schema, sql: `SELECT ${columns.join(", ")} WHERE false`, count: 0, release: async () => {} };
}
