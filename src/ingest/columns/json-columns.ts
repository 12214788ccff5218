import { UserError } from "../../base/user-error.ts";
import { type DataType, field, type StructType } from "../../delta/schema.ts";
import { Copier } from "./copier.ts";
import { declare } from "./declare.ts";
import type { GathererParts, Lay } from "./gatherer.ts";
import { layOver } from "./lay-over.ts";
import { Learner, type NamedColumns } from "./learner.ts";
import { JsonKeys } from "./merge-keys.ts";
import { FEED_COLUMNS } from "./names.ts";
import { RESCUED, type Rescued } from "./rescued.ts";
import { type Member, StructSlot, slotOf } from "./slots.ts";
import { type Spool, type SpoolColumn } from "./spool.ts";
import { checkStoredNumbers, markStored } from "./stored-numbers.ts";

const RAW_VALUE = field("_raw_value", "binary");

/** `untyped` and `unchecked` are written too, with values rescued that might fit at the end of the batch. */
export type Written = "written" | "untyped" | "unchecked" | "malformed";

/** The columns that come from JSON values: the table's, the declared ones, and those inferred since. */
export class JsonColumns {
  readonly keys: JsonKeys;
  /** Of the row being written. */
  readonly rescued: Rescued;
  readonly #parts: GathererParts;
  readonly #root: StructSlot;
  readonly #learner: Learner;
  readonly #copier: Copier;
  readonly #rawValue: SpoolColumn;
  readonly #partitionNames: readonly string[];
  #partitions: readonly Member[] = [];
  /** Each path and type that the table had at the start, or was given by us. */
  readonly #expected = new Set<string>();
  readonly #laid = new WeakMap<StructType, StructType>();

  constructor(
    declared: StructType | undefined,
    named: NamedColumns,
    envelopeNames: readonly string[],
    parts: GathererParts,
    spool: Spool,
  ) {
    const ownNames = [...envelopeNames, RESCUED.name, RAW_VALUE.name];
    const isJson = ({ name }: { name: string }): boolean => !ownNames.includes(name.toLowerCase());
    const stored = parts.target.schema();
    this.#parts = parts;
    this.#root = new StructSlot([...ownNames, ...FEED_COLUMNS]);
    for (const column of stored?.fields.filter(isJson) ?? []) this.#root.adopt(column);
    markStored(this.#root);
    declare(this.#root, declared?.fields.filter(isJson) ?? []);
    for (const leaf of leavesOf(stored)) this.#expected.add(leaf);
    const { keys, partitions } = named;
    this.#partitionNames = partitions;
    for (const name of keys) checkName("merge key", name, this.#root);
    for (const name of partitions) checkName("partition column", name, this.#root);
    this.keys = new JsonKeys(this.#root, keys);
    this.#markNamed();
    this.#learner = new Learner(this.#root, named);
    this.#copier = new Copier(this.#root, this.#learner, spool);
    this.#rawValue = { field: RAW_VALUE, page: spool.addPage("BYTES") };
    this.rescued = this.#copier.rescued;
  }

  /** Writes the cells of a value, or of none. Without `fillsPartitions`, the values of partition columns are rescued. */
  write(json: Buffer | null, fillsPartitions = true): Written {
    const copier = this.#copier;
    copier.fillsPartitions = fillsPartitions;
    if (json === null) {
      copier.reset();
      return "written";
    }
    if (!copier.copy(json)) {
      this.keepRaw(json, "is not a JSON object; see _raw_value");
      return "malformed";
    }
    if (copier.mayLearn) {
      const isWaiting = this.#learner.learn(json) === "waiting";
      this.#markNamed();
      copier.takeBack();
      copier.copy(json);
      if (isWaiting) return "unchecked";
    }
    return copier.hasUntyped ? "untyped" : "written";
  }

  keepRaw(bytes: Buffer, reason: string): void {
    this.rescued.note("value", JSON.stringify(reason));
    this.#rawValue.page.addBytes(bytes);
  }

  /** Undoes `write`. */
  takeBack(): void {
    this.#copier.takeBack();
    this.#rawValue.page.takeBack();
  }

  readonly lay: Lay = (type, mayRename) => {
    const known = this.#laid.get(type);
    if (known) return known;
    const mayWiden = !this.#parts.target.isAppendOnly?.();
    const laid = layOver(this.#root, type, { learner: this.#learner, mayRename, mayWiden });
    this.#laid.set(type, laid);
    this.#markNamed();
    return laid;
  };

  /** What the row being written has in its partition columns. */
  partitionCells(): string {
    let cells = "";
    for (const { page } of this.#partitions) {
      const cell = page?.cell();
      if (page && cell) cells += `${page.name} ${cell.length} ${cell.toString()}`;
    }
    return cells;
  }

  /** Rows cannot be stored without the partition columns. One that no record has brought takes any value, as text. */
  addPartitionColumns(): void {
    for (const name of this.#partitionNames) {
      if (!this.#root.column(name)) this.#root.declare(name, slotOf("string", false), {});
    }
    this.#markNamed();
  }

  /** Whether the row being written has all its keys. */
  hasKeys(): boolean {
    const columns = this.keys.columns();
    for (const column of columns ?? []) if (!this.#copier.hasFilled(column)) return false;
    return columns !== undefined;
  }

  /** A NOT NULL column that the row being written leaves empty. */
  missingColumn(): string | undefined {
    for (const column of this.#root.required) if (!this.#copier.hasFilled(column)) return column.field.name;
    return undefined;
  }

  /** Nested ones included. */
  get fieldCount(): number {
    return this.#learner.fieldCount;
  }

  checkStored(): Promise<void> {
    return checkStoredNumbers(this.#root, this.#parts);
  }

  /** Ends a batch, and returns all its columns, with the `others` after those of the JSON. */
  finish(others: readonly SpoolColumn[]): SpoolColumn[] {
    const own = this.#root.members.map((column) => ({ field: column.typedField(), page: this.#copier.pageOf(column) }));
    const columns = [...own, ...others, this.#rawValue];
    for (const leaf of leavesOf({ type: "struct", fields: columns.map((column) => column.field) }))
      this.#expected.add(leaf);
    if (leavesOf(this.#parts.target.schema()).some((leaf) => !this.#expected.has(leaf))) {
      throw new Error("Another writer has changed the table's columns, so the batch must be read again.");
    }
    markStored(this.#root);
    return columns;
  }

  #markNamed(): void {
    this.keys.columns();
    this.#partitions = this.#partitionNames.flatMap((name) => this.#root.column(name) ?? []);
    for (const column of this.#partitions) column.isPartition = true;
  }
}

function checkName(role: string, name: string, root: StructSlot): void {
  const column = root.column(name) ? name : root.nameFor(name);
  if (column === name) return;
  throw new UserError(`The ${role} "${name}" cannot be a column's name.`, `Name its column: ${column}.`);
}

function leavesOf(type: DataType | undefined, path = ""): string[] {
  if (type === undefined) return [];
  if (typeof type === "string") return [`${path} ${type}`];
  if (type.type === "struct") return type.fields.flatMap((inner) => leavesOf(inner.type, `${path}.${inner.name}`));
  return leavesOf(type.type === "array" ? type.elementType : type.valueType, `${path}[]`);
}
