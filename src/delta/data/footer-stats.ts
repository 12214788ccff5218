// The `stats` of new files, from their Parquet footers. COPY's own summary misses a NaN in any but the last row group.
import { stringify } from "lossless-json";
import { present } from "../../base/assert.ts";
import type { Duck } from "../duck.ts";
import { MAYBE_MISPRINTED, quoteName, quotePath, valueText } from "../duck-text.ts";
import type { DataType, PrimitiveType, StructType } from "../schema.ts";
import type { TableDefinition } from "../table.ts";
import { boundsOf, MAX_TEXT_CHARS, type Range } from "./bounds.ts";
import { member } from "./conform.ts";
import { fileSchema } from "./partitions.ts";

const DEFAULT_INDEXED_COLUMNS = 32;

interface Leaf {
  readonly path: readonly string[];
  readonly type: PrimitiveType;
  /** Its place among the file's Parquet columns. */
  readonly columnId: number;
}

/** One column of one row group. */
interface Chunk {
  readonly columnId: number;
  readonly rows: bigint;
  readonly nulls: bigint | null;
  readonly min: string | null;
  readonly max: string | null;
}

export async function footerStats(
  duck: Duck,
  definition: TableDefinition,
  path: string,
  rows: number,
): Promise<string> {
  const leaves = indexedLeaves(definition);
  const chunks = await duck.all<Chunk>(`
    SELECT column_id::INTEGER AS columnId, row_group_num_rows AS rows, stats_null_count AS nulls,
      stats_min_value AS min, stats_max_value AS max
    FROM parquet_metadata(${quotePath(path)}) WHERE column_id <= ${leaves.at(-1)?.columnId ?? -1}`);

  const [minValues, maxValues, nullCount] = [newTree(), newTree(), newTree()];
  for (const leaf of leaves) {
    const own = chunks.filter(({ columnId }) => columnId === leaf.columnId);
    if (own.every(({ nulls }) => nulls !== null)) {
      const nulls = own.reduce((sum, chunk) => sum + Number(chunk.nulls), 0);
      put(nullCount, leaf.path, nulls);
    }
    const filled = own.filter((chunk) => chunk.nulls !== chunk.rows);
    if (filled.length === 0 || leaf.type === "binary") continue;
    const bounds = boundsOf(leaf.type, filled.every(hasRange) ? filled : await scannedRange(duck, path, leaf));
    // Given bounds for some columns, deltalake's filtered reads find no row by the others.
    if (!bounds) return JSON.stringify({ numRecords: rows });
    put(minValues, leaf.path, bounds.min);
    put(maxValues, leaf.path, bounds.max);
  }
  return present(stringify({ numRecords: rows, minValues, maxValues, nullCount }), "the text of an object");
}

/** The footer has no range for a row group with a NaN, or with long text that is not ASCII. */
function scannedRange(duck: Duck, file: string, { path: [name = "", ...inner], type }: Leaf): Promise<Range[]> {
  const column = inner.reduce(member, quoteName(name));
  const value = type === "string" ? `left(${column}, ${MAX_TEXT_CHARS + 1})` : column;
  return duck.all<Range>(`
    SELECT ${valueText(`min(${value})`, type)} AS min, ${valueText(`max(${value})`, type)} AS max
    FROM read_parquet(${quotePath(file)}, hive_partitioning = false)`);
}

const hasRange = (chunk: Chunk): chunk is Chunk & Range =>
  [chunk.min, chunk.max].every((bound) => bound !== null && !MAYBE_MISPRINTED.test(bound));

/** Each field of a struct counts as a column. Engines differ on whether an array or a map does, so here none does. */
function indexedLeaves(definition: TableDefinition): Leaf[] {
  const wanted = Number(definition.configuration["delta.dataSkippingNumIndexedCols"] ?? DEFAULT_INDEXED_COLUMNS);
  let room = wanted < 0 ? Number.POSITIVE_INFINITY : wanted;
  let columnId = 0;
  const visit = ({ fields }: StructType, parents: readonly string[]): Leaf[] =>
    fields.flatMap(({ name, type }) => {
      const path = [...parents, name];
      if (typeof type !== "string" && type.type === "struct") return visit(type, path);
      const leaves = typeof type === "string" && room-- > 0 ? [{ path, type, columnId }] : [];
      columnId += parquetColumns(type);
      return leaves;
    });
  return visit(fileSchema(definition), []);
}

function parquetColumns(type: DataType): number {
  if (typeof type === "string") return 1;
  if (type.type === "array") return parquetColumns(type.elementType);
  if (type.type === "map") return parquetColumns(type.keyType) + parquetColumns(type.valueType);
  return type.fields.reduce((sum, field) => sum + parquetColumns(field.type), 0);
}

type Tree = Record<string, unknown>;

/** Has no prototype, as a column may be named `constructor`. */
const newTree = (): Tree => Object.create(null) as Tree;

function put(tree: Tree, [name = "", ...rest]: readonly string[], value: unknown): void {
  if (rest.length === 0) tree[name] = value;
  else put((tree[name] ??= newTree()) as Tree, rest, value);
}
