// A batch on disk: a line of JSON for each row, already checked, which DuckDB types in its own threads. Fields go by
// short tags. A struct's are their positions, a map is a list of {0: key, 1: value}, a timestamp is microseconds and
// binary is base64. Fractions are quoted, as DuckDB reads a bare one through a double.
import { appendFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { KIB, MIB } from "../../base/units.ts";
import type { Duck } from "../../delta/duck.ts";
import { duckType, quoteName, quotePath, quoteText } from "../../delta/duck-text.ts";
import { arrayOf, type DataType, field, type StructField, struct } from "../../delta/schema.ts";
import { Line } from "./line.ts";

const WRITE_BYTES = 256 * KIB;

export interface SpoolColumn {
  readonly tag: string;
  readonly field: StructField;
}

/** What precedes the value of a field. */
export const labelOf = (tag: string | number): string => `"${tag}":`;

export class Spool {
  readonly line = new Line();
  rowCount = 0;
  readonly #path: string;
  #writtenBytes = 0;
  #rowAt = 0;
  #longestRowBytes = 0;

  constructor(duck: Duck) {
    this.#path = duck.scratch.newPath(".json");
  }

  get sizeBytes(): number {
    return this.#writtenBytes + this.line.length;
  }

  endRow(): void {
    this.line.close("}\n");
    this.rowCount++;
    this.#longestRowBytes = Math.max(this.#longestRowBytes, this.line.length - this.#rowAt);
    if (this.line.length >= WRITE_BYTES) this.#write();
    this.#rowAt = this.line.length;
  }

  /** Takes back the row that was begun, and returns its bytes. */
  cancelRow(): Buffer {
    const begun = Buffer.from(this.line.bytes.subarray(this.#rowAt, this.line.length));
    this.line.length = this.#rowAt;
    return begun;
  }

  /** Ends the file, and returns a SELECT of it. */
  finish(columns: readonly SpoolColumn[]): string {
    this.#write();
    const types = columns.map(({ tag, field }) => `'${tag}': ${quoteText(duckType(spooled(field.type)))}`);
    const values = columns.map(({ tag, field }) => `${restored(field.type, `s."${tag}"`)} AS ${quoteName(field.name)}`);
    // Each of DuckDB's threads takes a buffer of twice the greatest size.
    const options = `format = 'newline_delimited', hive_partitioning = false, columns = {${types.join(", ")}},
      maximum_object_size = ${this.#longestRowBytes + MIB}`;
    return `SELECT ${values.join(", ")} FROM read_json(${quotePath(this.#path)}, ${options}) s`;
  }

  remove(): Promise<void> {
    return rm(this.#path, { force: true });
  }

  /** A write this small only reaches the page cache, and being synchronous it needs no queue. */
  #write(): void {
    appendFileSync(this.#path, this.line.bytes.subarray(0, this.line.length));
    this.#writtenBytes += this.line.length;
    this.line.clear();
  }
}

function spooled(type: DataType): DataType {
  if (type === "timestamp" || type === "timestamp_ntz") return "long";
  if (typeof type === "string") return type === "binary" ? "string" : type;
  switch (type.type) {
    case "struct":
      return struct(type.fields.map((inner, index) => field(String(index), spooled(inner.type))));
    case "array":
      return arrayOf(spooled(type.elementType));
    case "map":
      return arrayOf(struct([field("0", spooled(type.keyType)), field("1", spooled(type.valueType))]));
  }
}

function restored(type: DataType, sql: string, depth = 0): string {
  if (type === "timestamp") return `make_timestamptz(${sql})`;
  if (type === "timestamp_ntz") return `make_timestamp(${sql})`;
  if (typeof type === "string") return type === "binary" ? `from_base64(${sql})` : sql;
  const each = `x${depth}`;
  const part = (inner: DataType, of: string, index: number): string => restored(inner, `${of}['${index}']`, depth + 1);
  switch (type.type) {
    case "struct": {
      const fields = type.fields.map((inner, index) => `${quoteName(inner.name)} := ${part(inner.type, sql, index)}`);
      return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${fields.join(", ")}) END`;
    }
    case "array": {
      const element = restored(type.elementType, each, depth + 1);
      return element === each ? sql : `list_transform(${sql}, lambda ${each}: ${element})`;
    }
    case "map": {
      const entry = `{'key': ${part(type.keyType, each, 0)}, 'value': ${part(type.valueType, each, 1)}}`;
      return `map_from_entries(list_transform(${sql}, lambda ${each}: ${entry}))`;
    }
  }
}
