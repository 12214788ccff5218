// Statements to paste into Spark or Databricks.
import { type StructField, sparkName, sparkType } from "./schema.ts";
import type { TableDefinition } from "./table.ts";

/** Databricks, or a session's defaults, would otherwise turn on features that Korvet cannot keep. */
const PLAIN_TABLE = {
  "delta.checkpointPolicy": "classic",
  "delta.columnMapping.mode": "none",
  "delta.enableDeletionVectors": "false",
  "delta.enableInCommitTimestamps": "false",
  "delta.enableRowTracking": "false",
};

/** Makes a new, empty table that Korvet can write to. `name` has dots between its parts, and no quotes. */
export function createTableSql(name: string, definition: TableDefinition, location: string): string {
  const { schema, partitionColumns, configuration } = definition;
  const properties = Object.entries({ ...PLAIN_TABLE, ...configuration });
  return [
    `CREATE TABLE ${tableName(name)} ${listed(schema.fields.map(column))}`,
    "USING DELTA",
    ...(partitionColumns.length > 0 ? [`PARTITIONED BY (${partitionColumns.map(sparkName).join(", ")})`] : []),
    `LOCATION ${sparkText(location)}`,
    `TBLPROPERTIES ${listed(properties.map(([key, value]) => `${sparkText(key)} = ${sparkText(value)}`))}`,
  ].join("\n");
}

/** Gives a name to a table that exists. Spark takes the columns and properties from its log. */
export function registerTableSql(name: string, location: string): string {
  return `CREATE TABLE ${tableName(name)} USING DELTA LOCATION ${sparkText(location)}`;
}

function column({ name, type, nullable, metadata: { comment } }: StructField): string {
  const remark = typeof comment === "string" ? ` COMMENT ${sparkText(comment)}` : "";
  return `${sparkName(name)} ${sparkType(type)}${nullable ? "" : " NOT NULL"}${remark}`;
}

const tableName = (name: string): string => name.split(".").map(sparkName).join(".");
const listed = (items: readonly string[]): string => `(\n  ${items.join(",\n  ")}\n)`;

/** Spark fills in `${name}` before it parses a statement, even between quotes. */
const sparkText = (text: string): string => `'${text.replace(/['\\]|(?<=\$)\{/g, "\\$&")}'`;
