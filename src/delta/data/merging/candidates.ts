// Rules out files by their statistics and partition values, one key column at a time.
import { duckType, quoteName, quoteText } from "../../duck-text.ts";
import { decimalOf, type StructField } from "../../schema.ts";
import type { AddFile } from "../../table.ts";
import { statsOf } from "../file-stats.ts";
import { isPartitionColumn, partitionValue } from "../partitions.ts";
import type { Merge } from "./job.ts";

/** The files that may hold a key of the relation `wanted`, in the table's order. */
export async function candidateFiles(merge: Merge, wanted: string): Promise<readonly AddFile[]> {
  let files = merge.files;
  for (const key of merge.keys) {
    const scale = scaleFor(key);
    if (!scale || files.length === 0) continue;
    const ranges = files.map((file, index) => ({ index, ...rangeOf(merge, file, key) }));
    const column = quoteName(key.name);
    const shape = `[{"index": "INTEGER", "min": "VARCHAR", "max": "VARCHAR", "hasNull": "BOOLEAN", "hasValue": "BOOLEAN"}]`;
    // A range holds a key if it holds the least key from its start on.
    const found = await merge.site.duck.all<{ index: number }>(`
      WITH ranges AS (
        SELECT *, ${scale.low} AS low, ${scale.high} AS high
        FROM (SELECT unnest(from_json(${quoteText(JSON.stringify(ranges))}, '${shape}'), recursive := true)))
      SELECT index FROM ranges
      ASOF LEFT JOIN (SELECT ${scale.key} AS key FROM ${wanted} WHERE ${column} IS NOT NULL) ON low <= key
      WHERE hasValue AND (low IS NULL OR high IS NULL OR key <= high ${scale.orBeyond ?? ""})
        OR hasNull AND EXISTS (FROM ${wanted} WHERE ${column} IS NULL)`);
    const indexes = new Set(found.map(({ index }) => index));
    files = files.filter((_, index) => indexes.has(index));
  }
  return files;
}

interface KeyRange {
  readonly min: string | undefined;
  readonly max: string | undefined;
  /** False only where it is certain. */
  readonly hasNull: boolean;
  readonly hasValue: boolean;
}

function rangeOf({ definition }: Merge, file: AddFile, { name }: StructField): KeyRange {
  if (isPartitionColumn(definition, name)) {
    const value = partitionValue(file, name) ?? undefined;
    return { min: value, max: value, hasNull: value === undefined, hasValue: value !== undefined };
  }
  const stats = statsOf(file);
  const { min, max, nullCount } = stats.column(name);
  return { min, max, hasNull: nullCount !== 0, hasValue: nullCount === undefined || nullCount !== stats.numRecords };
}

/** SQL that puts a key and the texts `min` and `max` on one scale, with room for what other writers round or cut. */
interface Scale {
  readonly key: string;
  readonly low: string;
  readonly high: string;
  readonly orBeyond?: string;
}

function scaleFor({ name, type }: StructField): Scale | undefined {
  const key = quoteName(name);
  const exact = { key, low: `TRY_CAST(min AS ${duckType(type)})`, high: `TRY_CAST(max AS ${duckType(type)})` };
  switch (type) {
    case "byte":
    case "short":
    case "integer":
    case "long":
    case "date":
      return exact;
    case "string":
      return { ...exact, orBeyond: "OR starts_with(key, high)" };
    case "timestamp":
    case "timestamp_ntz":
      return { ...exact, high: `try(${exact.high} + INTERVAL 1 MILLISECOND)` };
    default: {
      // Writers differ on whether NaN is within the bounds of a float. delta-rs rounds those of a decimal to doubles.
      if (!decimalOf(type)) return undefined;
      const moved = (text: string, sign: string): string =>
        `TRY_CAST(${text} AS DOUBLE) ${sign} abs(TRY_CAST(${text} AS DOUBLE)) * 1e-14`;
      return { key: `${key}::DOUBLE`, low: moved("min", "-"), high: moved("max", "+") };
    }
  }
}
