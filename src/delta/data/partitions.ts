// Partition values, which the log holds as text and the data files leave out.
import { present } from "../../base/assert.ts";
import { duckType, quoteName, valueText } from "../duck-text.ts";
import { fieldNamed, type StructField, type StructType, struct } from "../schema.ts";
import type { DataFile, TableDefinition } from "../table.ts";
import { refusal } from "./conform.ts";

export type PartitionValues = DataFile["partitionValues"];

/** File systems allow 255 bytes. Only the log says which partition a file is in, so a cut name loses nothing. */
const MAX_PART_CHARS = 100;

export function isPartitionColumn({ partitionColumns }: TableDefinition, name: string): boolean {
  return partitionColumns.some((column) => column.toLowerCase() === name.toLowerCase());
}

export function partitionFields({ schema, partitionColumns }: TableDefinition): StructField[] {
  return partitionColumns.map((name) => present(fieldNamed(schema, name), `the partition column ${name}`));
}

/** The columns that data files hold. */
export function fileSchema(definition: TableDefinition): StructType {
  return struct(definition.schema.fields.filter(({ name }) => !isPartitionColumn(definition, name)));
}

export function partitionValue({ partitionValues }: DataFile, name: string): string | null {
  const entry = Object.entries(partitionValues).find(([column]) => column.toLowerCase() === name.toLowerCase());
  return entry?.[1] || null;
}

/** SQL for a column's value as the log spells it. It refuses a value that would read back as another. */
export function partitionText({ name, type }: StructField): string {
  const column = quoteName(name);
  const refuse = (condition: string, what: string): string =>
    `WHEN ${condition} THEN ${refusal(
      `The partition column ${name} has ${what}.`,
      "Replace such values in the source, or partition by another column.",
    )}`;
  const empty = refuse(`${column} = ''`, "an empty value, which Delta would read back as NULL");
  const time = (format: string): string => {
    const utc = `CAST(${column} AS TIMESTAMP)`;
    const isFar = `NOT isfinite(${column}) OR year(${column}) NOT BETWEEN 1 AND 9999`;
    return `CASE ${refuse(isFar, "a value outside the years 1 to 9999")} ELSE strftime(${utc}, '${format}') END`;
  };
  switch (type) {
    case "string":
      return `CASE ${empty} ELSE ${column} END`;
    case "binary": {
      const isRaw = `${column} IS NOT NULL AND try(decode(${column})) IS NULL`;
      return `CASE ${empty} ${refuse(isRaw, "bytes that are not UTF-8")} ELSE decode(${column}) END`;
    }
    case "date":
      return time("%Y-%m-%d");
    case "timestamp":
      return time("%Y-%m-%dT%H:%M:%S.%fZ");
    case "timestamp_ntz":
      return time("%Y-%m-%d %H:%M:%S.%f");
    default:
      return valueText(column, type);
  }
}

/** SQL for the value that the log's text stands for. */
export function fromPartitionText(sql: string, { type }: StructField): string {
  return type === "binary" ? `encode(${sql})` : `CAST(${sql} AS ${duckType(type)})`;
}

/** Empty, or ends in a slash. */
export function partitionFolder(definition: TableDefinition, partitionValues: PartitionValues): string {
  const folders = partitionFields(definition).map(({ name }) => {
    const value = partitionValues[name] ?? "__HIVE_DEFAULT_PARTITION__";
    // Other engines take a folder that starts with `_` or `.` for no part of the table.
    return `${escaped(name).replace(/^[_.]/, percentEncoded)}=${escaped(value)}/`;
  });
  return folders.join("");
}

/** Azure drops a dot at the end of a folder's name. */
function escaped(text: string): string {
  const whole = text.replace(/[^\w.-]/gu, percentEncoded);
  return whole.slice(0, MAX_PART_CHARS).replace(/\.*(%.?)?$/, "");
}

const percentEncoded = (text: string): string => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");
