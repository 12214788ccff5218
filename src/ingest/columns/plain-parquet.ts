// Parquet at its simplest, for DuckDB to read back at once: flat, plainly encoded, uncompressed and without statistics.
import { closeSync, openSync, writeFileSync } from "node:fs";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { quotePath } from "../../delta/duck-text.ts";
import type { ColumnPage, FixedType, RowGroup } from "./row-group.ts";

type StoredGroup = Parameters<typeof writeMetadata>[1]["row_groups"][number];
type StoredPage = StoredGroup["columns"][number];

const MAGIC = Buffer.from("PAR1");
const NOTHING = new Uint8Array(0);

const parquetType = ({ isSized, type }: ColumnPage): FixedType | "BYTE_ARRAY" =>
  isSized ? "BYTE_ARRAY" : (type as FixedType);

/** A new file, which takes the rows of a group each time that fills. Its columns have the names of the pages. */
export class PlainParquet {
  /** Of what has left the group. */
  sizeBytes = MAGIC.length;
  /** The pages in which some row that has left the group is not NULL. */
  readonly filled = new Set<ColumnPage>();
  readonly #path: string;
  readonly #group: RowGroup;
  readonly #stored: StoredGroup[] = [];
  #unwritten: Uint8Array[] = [MAGIC];

  constructor(path: string, group: RowGroup) {
    this.#path = path;
    this.#group = group;
  }

  /** One for each column of each group that is stored, even a column that is all NULL. */
  get pageCount(): number {
    return this.#stored.length * this.#group.pages.length;
  }

  endRows(count: number): void {
    this.#group.rowCount += count;
    if (this.#group.isFull) this.#endGroup();
  }

  /** Leaves the group empty, and returns what DuckDB is to select from. */
  finish(): string {
    const { pages, rowCount } = this.#group;
    if (rowCount > 0) this.#endGroup();
    // Cleared while empty, the pages let go of their room.
    this.#group.clear();
    // A group that was stored before a page was added is NULL in it.
    for (const { columns, num_rows } of this.#stored) {
      for (const page of pages.slice(columns.length)) columns.push(this.#addPage(page, Number(num_rows)));
    }
    const fields = pages.map((page) => ({
      name: page.name,
      type: parquetType(page),
      repetition_type: "OPTIONAL" as const,
      ...(page.isSized && page.type !== "BYTES" && { converted_type: "UTF8" as const }),
    }));
    const footer = new ByteWriter();
    writeMetadata(footer, {
      version: 1,
      schema: [{ name: "row", num_children: fields.length }, ...fields],
      num_rows: this.#stored.reduce((sum, group) => sum + group.num_rows, 0n),
      row_groups: this.#stored,
      metadata_length: 0,
    });
    this.#unwritten.push(footer.getBytes(), MAGIC);
    this.#write();
    return `read_parquet(${quotePath(this.#path)}, hive_partitioning = false)`;
  }

  #endGroup(): void {
    const { pages, rowCount } = this.#group;
    const groupAt = this.sizeBytes;
    const columns = pages.map((page) => this.#addPage(page, rowCount));
    this.#stored.push({ columns, total_byte_size: BigInt(this.sizeBytes - groupAt), num_rows: BigInt(rowCount) });
    this.#write();
    this.#group.clear();
  }

  #addPage(page: ColumnPage, rowCount: number): StoredPage {
    const values = page.values.bytes.subarray(0, page.values.length);
    if (values.length > 0) this.filled.add(page);
    const levels = definitionLevels(values.length > 0 ? page.present : NOTHING, rowCount);
    const bodyBytes = 4 + levels.length + values.length;
    const head = new ByteWriter(levels.length + 64);
    writePageHeader(head, {
      type: "DATA_PAGE",
      uncompressed_page_size: bodyBytes,
      compressed_page_size: bodyBytes,
      data_page_header: {
        num_values: rowCount,
        encoding: "PLAIN",
        definition_level_encoding: "RLE",
        repetition_level_encoding: "RLE",
      },
    });
    head.appendUint32(levels.length);
    head.appendBytes(levels);
    const [pageAt, pageBytes] = [BigInt(this.sizeBytes), head.offset + values.length];
    this.#unwritten.push(head.getBytes(), values);
    this.sizeBytes += pageBytes;
    const meta_data: StoredPage["meta_data"] = {
      type: parquetType(page),
      encodings: ["PLAIN"],
      path_in_schema: [page.name],
      codec: "UNCOMPRESSED",
      num_values: BigInt(rowCount),
      total_uncompressed_size: BigInt(pageBytes),
      total_compressed_size: BigInt(pageBytes),
      data_page_offset: pageAt,
    };
    return { file_offset: pageAt, meta_data };
  }

  /** It only has to reach the page cache. DuckDB can hold all of the thread pool, for which an asynchronous write would wait. */
  #write(): void {
    const file = openSync(this.#path, "a");
    try {
      for (const piece of this.#unwritten) writeFileSync(file, piece);
    } finally {
      closeSync(file);
    }
    this.#unwritten = [];
  }
}

/** One run: of a repeated level if all rows or none are present, which DuckDB reads fastest, and else the bitmap. */
function definitionLevels(present: Uint8Array, rowCount: number): Uint8Array {
  const bitmap = present.subarray(0, Math.ceil(rowCount / 8));
  const wholeBytes = bitmap.subarray(0, rowCount >> 3);
  const rest = (1 << (rowCount & 7)) - 1;
  const isFull = (bitmap[rowCount >> 3] ?? rest) === rest && Buffer.alloc(wholeBytes.length, 0xff).equals(wholeBytes);
  const levels = new ByteWriter(bitmap.length + 8);
  levels.appendVarInt(isFull ? 2 * rowCount : 2 * bitmap.length + 1);
  levels.appendBytes(isFull ? Uint8Array.of(Math.min(bitmap.length, 1)) : bitmap);
  return levels.getBytes();
}
