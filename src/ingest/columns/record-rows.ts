import { MIB } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import type { MemoryLoan } from "../../delta/duck-memory.ts";
import { ChangeColumn, type Changes, type Rows } from "../../delta/rows.ts";
import { field } from "../../delta/schema.ts";
import type { Envelope } from "./envelope.ts";
import { EnvelopeCells, type EnvelopeOutcome } from "./envelope-cells.ts";
import type { Decoded, Gathered, Gatherer, GathererParts, ValueFormat } from "./gatherer.ts";
import { JsonColumns } from "./json-columns.ts";
import { AMPLE_PARTITIONS, Partitions } from "./partitions.ts";
import { RESCUED, Rescued } from "./rescued.ts";
import { Spool, type SpoolColumn } from "./spool.ts";

const MAX_WAITING_BYTES = 4 * MIB;
/** DuckDB's own limit has room for this many fields. Each further one, and a long row, get what is ample. */
const USUAL_FIELDS = 64;
const MEMORY_PER_FIELD_BYTES = MIB;
const USUAL_ROW_BYTES = MIB;
const MEMORY_PER_ROW_BYTE = 32;

const NONE: readonly never[] = [];

/**
 * Gathers rows from anything that has a value in bytes, such as a Kinesis record or a line of a file:
 *
 *     recordRows({ format: "json" }, {
 *       columns: [{ name: "_file", type: "string", read: (line) => line.file }],
 *       value: (line) => line.bytes,
 *       place: (line) => `line ${line.number} of ${line.file}`,
 *     }, { duck, target });
 *
 * `json` gives a column for each field of the value, the envelope's columns, `_rescued_data` and `_raw_value`. `raw`
 * gives the envelope's columns, and `_rescued_data` if a row needs it. Throws UserError if the format does not suit the
 * table.
 */
export function recordRows<Item>(format: ValueFormat, envelope: Envelope<Item>, parts: GathererParts): Gatherer<Item> {
  return new RecordRows(format, envelope, parts);
}

/** What a row needs once its envelope is written. */
interface Remainder extends EnvelopeOutcome {
  /** The value, or the key fields of a tombstone that deletes. */
  json: Buffer | null;
  isTombstone: boolean;
  /** Of a value with a schema. `raw` is a copy of its bytes, if there was a problem. */
  decoded: (Decoded & { readonly raw: Buffer | undefined }) | undefined;
}

class RecordRows<Item> implements Gatherer<Item> {
  count = 0;
  readonly #envelope: Envelope<Item>;
  readonly #parts: GathererParts;
  readonly #cells: EnvelopeCells<Item>;
  readonly #json: JsonColumns | undefined;
  readonly #rescued: Rescued;
  readonly #partitions: Partitions | undefined;
  readonly #rescuedColumn: SpoolColumn;
  /** Only with merge keys. */
  readonly #change: { readonly action: SpoolColumn; readonly order: SpoolColumn } | undefined;
  readonly #extraMemory: MemoryLoan;
  readonly #spool: Spool;
  #misfits = { rescued: 0, malformed: 0 };
  /** Rows that are finished at the end of the batch, when more is known of their columns. */
  #waiting: (Remainder & { readonly begun: Buffer; readonly place: string })[] = [];
  #waitingBytes = 0;
  #wantsCheck = false;
  #hasRescued = false;
  #refusal: UserError | undefined;

  constructor({ format, schema, mergeKeys = [] }: ValueFormat, envelope: Envelope<Item>, parts: GathererParts) {
    const names = envelope.columns.map(({ name }) => name.toLowerCase());
    const isOfJson = (name: string): boolean => !names.includes(name.toLowerCase());
    const jsonKeys = mergeKeys.filter(isOfJson);
    if (format === "raw" && jsonKeys.length > 0) {
      const fix = `Choose from ${envelope.columns.map(({ name }) => name).join(", ")}, or use the json format.`;
      throw new UserError(`The merge key "${jsonKeys[0]}" is not a column of the raw format.`, fix);
    }
    this.#envelope = envelope;
    this.#parts = parts;
    const spool = new Spool(parts.duck.scratch);
    this.#spool = spool;
    const partitionColumns = parts.target.partitionColumns();
    this.#cells = new EnvelopeCells(envelope, mergeKeys, partitionColumns, spool);
    this.#partitions = partitionColumns.length > 0 ? new Partitions() : undefined;
    const named = { keys: jsonKeys, partitions: partitionColumns.filter(isOfJson) };
    this.#json = format === "raw" ? undefined : new JsonColumns(schema, named, names, parts, spool);
    this.#rescued = this.#json?.rescued ?? new Rescued();
    this.#rescuedColumn = { field: RESCUED, page: spool.addPage("TEXT") };
    this.#change = mergeKeys.length > 0 ? changeColumns(spool) : undefined;
    this.#extraMemory = parts.duck.memory.loan();
  }

  get isFull(): boolean {
    const needsCheck = this.#wantsCheck && this.#waitingBytes >= MAX_WAITING_BYTES;
    // A row that waits for a wider column may have a partition that is not counted yet.
    const uncounted = this.#wantsCheck ? this.#waiting.length : 0;
    if (this.#partitions && this.#partitions.count + uncounted >= AMPLE_PARTITIONS) return true;
    return this.#spool.isFull || needsCheck || this.#refusal !== undefined;
  }

  add(item: Item): void {
    const row = this.#begin(item);
    this.count++;
    // With no key column yet, the table has no row that a tombstone could delete.
    if (row.isTombstone && this.#json && !this.#json.keys.columns()) this.#spool.cancelRow();
    else if (!this.#finish(row, item)) {
      const json = row.json && Buffer.from(row.json);
      const begun = this.#spool.cancelRow();
      this.#waiting.push({ begun, place: this.#envelope.place(item), ...row, json });
      this.#waitingBytes += begun.length + (json?.length ?? 0);
    }
  }

  async take(): Promise<Gathered> {
    await this.#json?.checkStored();
    const spool = this.#spool;
    for (const row of this.#waiting) {
      spool.resumeRow(row.begun);
      this.#finish(row, undefined, row.place);
    }
    if (this.#refusal) throw this.#refusal;
    if (spool.rowCount > 0) this.#json?.addPartitionColumns();
    const furtherFields = Math.max(0, (this.#json?.fieldCount ?? 0) - USUAL_FIELDS);
    const longRowBytes = spool.longestRowBytes > USUAL_ROW_BYTES ? spool.longestRowBytes : 0;
    await this.#extraMemory.raiseTo(furtherFields * MEMORY_PER_FIELD_BYTES + longRowBytes * MEMORY_PER_ROW_BYTE);

    const others = [...this.#cells.columns, ...(this.#json || this.#hasRescued ? [this.#rescuedColumn] : [])];
    const change = this.#change;
    const rows = spool.take(this.#json?.finish(others) ?? others, change ? [change.action, change.order] : []);
    const gathered = { rows: change ? asChanges(rows) : rows, misfits: this.#misfits };
    this.#misfits = { rescued: 0, malformed: 0 };
    this.#waiting = [];
    this.#waitingBytes = 0;
    this.#wantsCheck = false;
    this.#hasRescued = false;
    this.#partitions?.clear();
    this.count = 0;
    return gathered;
  }

  async close(): Promise<void> {
    await this.#extraMemory.giveBack();
    await this.#spool.remove();
  }

  #begin(item: Item): Remainder {
    const row: Remainder = {
      json: this.#envelope.value(item),
      isTombstone: false,
      lacksKey: false,
      doubtful: undefined,
      decoded: undefined,
    };
    const { decoder } = this.#parts;
    if (decoder && this.#json && row.json) {
      const decoded = decoder.value(row.json, this.#json.lay);
      row.decoded = { raw: decoded.problem === undefined ? undefined : Buffer.from(row.json), ...decoded };
      row.json = decoded.json;
    }
    this.#cells.write(item, row);
    if (!this.#change) return row;
    this.#change.order.page.addInteger(this.count);
    if (row.json === null && !row.decoded && !row.lacksKey) {
      row.json = this.#json?.keys.objectFrom(this.#envelope.key?.(item) ?? null, decoder) ?? null;
      row.isTombstone = row.json !== null || !this.#json;
      row.lacksKey = !row.isTombstone;
    }
    return row;
  }

  /** Returns false, having written nothing, if the row had better wait. One that has waited comes with its place. */
  #finish(row: Remainder, item: Item | undefined, place?: string): boolean {
    const json = this.#json;
    const written = json?.write(row.json);
    const isAdmitted = this.#admit(row);
    const shouldWait = written === "unchecked" || (written === "untyped" && this.#waitingBytes < MAX_WAITING_BYTES);
    if (shouldWait && place === undefined) {
      this.#wantsCheck ||= written === "unchecked";
      json?.takeBack();
      return false;
    }

    if (!isAdmitted) {
      json?.takeBack();
      json?.write(row.json, false);
    }
    const rescued = this.#rescued;
    if (!json) rescued.truncate(0);
    const { decoded } = row;
    if (decoded?.raw) json?.keepRaw(decoded.raw, `${decoded.problem} See _raw_value.`);
    for (const [path, exact] of decoded?.exact ?? NONE) rescued.add(path, exact, false);
    const isMalformed = written === "malformed" || decoded?.json === null;
    let lacksKey = row.lacksKey || (this.#change !== undefined && json?.hasKeys() === false);
    for (const { name, isKey, json, page } of row.doubtful ?? NONE) {
      if (page && isAdmitted) continue;
      page?.takeBack();
      rescued.note(name, json);
      lacksKey ||= isKey;
    }
    const action = lacksKey ? "insert" : row.isTombstone ? "delete" : "upsert";
    if (lacksKey && json) rescued.note("key", '"has no value for a merge key, so the row was only added"');
    if (rescued.count > 0) {
      this.#rescuedColumn.page.addText(rescued.json());
      this.#hasRescued = true;
    }
    if (lacksKey || (rescued.count > 0 && rescued.hasMisfit && action !== "delete")) this.#misfits.rescued++;
    if (isMalformed) this.#misfits.malformed++;
    const missing = action === "delete" ? undefined : json?.missingColumn();
    if (missing !== undefined) this.#refusal ??= notNull(missing, place ?? this.#envelope.place(item as Item));
    this.#change?.action.page.addText(action);
    this.#spool.endRow();
    return true;
  }

  /** Whether the row being written may have its partition. A tombstone writes to none. */
  #admit({ isTombstone, doubtful }: Remainder): boolean {
    if (!this.#partitions) return true;
    const cells =
      (doubtful?.map(({ page, json }) => page && page.name + json).join("") ?? "") +
      (this.#json?.partitionCells() ?? "");
    return this.#partitions.admit(cells) || (isTombstone && this.#json?.hasKeys() !== false);
  }
}

const changeColumns = (spool: Spool): Record<"action" | "order", SpoolColumn> => ({
  action: { field: field(ChangeColumn.action, "string"), page: spool.addPage("TEXT") },
  order: { field: field(ChangeColumn.order, "long"), page: spool.addPage("INT64") },
});

const asChanges = (rows: Rows): Changes => ({ ...rows, keepsValues: false });

function notNull(column: string, place: string): UserError {
  return new UserError(
    `The table's column ${column} is NOT NULL, and ${place} has no value that fits it.`,
    `Run ALTER TABLE ... ALTER COLUMN ${column} DROP NOT NULL in the engine that made the table. Nothing is lost meanwhile.`,
  );
}
