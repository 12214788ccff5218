import { UserError } from "./user-error.ts";

/** A name in the catalog, in lower case. */
export interface TableName {
  readonly catalog: string;
  readonly schema: string;
  readonly table: string;
}

export const DEFAULT_CATALOG = "main";
export const DEFAULT_SCHEMA = "default";

// A part is also a folder's name. Hadoop and Delta hide the folders whose names start with an underscore.
const PART = /^[a-z0-9][a-z0-9_-]{0,254}$/;

/** The parts of a dotted name, each with or without backticks, or `undefined` if one cannot be a name. */
export function nameParts(text: string): string[] | undefined {
  const parts = text.split(".").map((part) => part.trim().replace(/^`(.*)`$/, "$1"));
  const lowered = parts.map((part) => part.toLowerCase());
  return lowered.every((part) => PART.test(part)) ? lowered : undefined;
}

/** Reads `table`, `schema.table` or `catalog.schema.table`. */
export function parseTableName(text: string): TableName {
  const [table, schema = DEFAULT_SCHEMA, catalog = DEFAULT_CATALOG, extra] = nameParts(text)?.reverse() ?? [];
  if (table !== undefined && extra === undefined) return { catalog, schema, table };
  throw new UserError(
    /[/:]/.test(text) ? "A table is named here, and not given by its path." : `"${text}" is not the name of a table.`,
    "Write catalog.schema.table, such as main.default.clicks. Each part starts with a letter or digit, and has up to 255 letters, digits, underscores and dashes.",
  );
}

export const fullName = ({ catalog, schema, table }: TableName): string => `${catalog}.${schema}.${table}`;
