import type { DataType } from "../../delta/schema.ts";
import type { Learner } from "./learner.ts";
import { Output } from "./output.ts";
import { isPartitionValue } from "./partitions.ts";
import { copyPlainRun } from "./plain-run.ts";
import { pathStep, Rescued } from "./rescued.ts";
import type { ColumnPage } from "./row-group.ts";
import { copyNumber, copyScalar, isMapKey } from "./scalars.ts";
import { CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, Scanner } from "./scanner.ts";
import type { CollectionSlot, Member, Slot, StructSlot } from "./slots.ts";
import type { Spool } from "./spool.ts";

/** Past `SPARE + PER_BYTE * size` characters of paths, an object or array is rescued whole. */
const SPARE_PATH_CHARS = 4096;
const PATH_CHARS_PER_BYTE = 4;

/**
 * Copies a JSON object's values to the spool's row in one pass, which allocates nothing while they fit their slots.
 * What does not fit is rescued. It changes no type: it says when the learner might.
 */
export class Copier {
  readonly rescued = new Rescued();
  /** Whether the last record had a value that a new or wider column might hold. */
  mayLearn = false;
  /** Whether it had a value such as `[]`, which has no column, and shows no type for one. */
  hasUntyped = false;
  /** If not, the values of partition columns are rescued. */
  fillsPartitions = true;

  readonly #root: StructSlot;
  readonly #learner: Learner;
  readonly #scanner = new Scanner();
  readonly #spool: Spool;
  /** Of the cell being written. */
  #output = new Output(false);
  /** The way to the current value: where a name is in the record, or `~index` in an array. */
  readonly #path: number[] = [];
  /** Where the names are that come again later in their object. */
  readonly #shadowed = new Set<number>();
  #visits = 0;
  #rootVisit = 0;

  constructor(root: StructSlot, learner: Learner, spool: Spool) {
    this.#spool = spool;
    this.#root = root;
    this.#learner = learner;
  }

  /** Returns whether the bytes were a JSON object. If not, nothing is written. */
  copy(json: Buffer): boolean {
    if (this.#shadowed.size > 0) this.#shadowed.clear();
    for (;;) {
      const shadowedCount = this.#shadowed.size;
      this.reset();
      this.#rootVisit = this.#visits + 1;
      const isObject = this.#scanner.scan(json, this.#readRoot) && this.#visits >= this.#rootVisit;
      if (isObject && this.#shadowed.size === shadowedCount) return true;
      this.takeBack();
      if (!isObject) break;
    }
    this.reset();
    return false;
  }

  /** Empties the cells that the last record filled. */
  takeBack(): void {
    for (const { page } of this.#root.members) page?.takeBack();
  }

  pageOf(column: Member): ColumnPage {
    const { kind } = column.slot;
    return (column.page ??= this.#spool.addPage(kind === "struct" || kind === "collection" ? "JSON" : "TEXT"));
  }

  /** Forgets the last record. */
  reset(): void {
    this.rescued.truncate(0);
    this.#rootVisit = -1;
    this.mayLearn = false;
    this.hasUntyped = false;
  }

  /** Whether the last record gave a column a value. */
  hasFilled(column: Member): boolean {
    return column.filledInVisit === this.#rootVisit;
  }

  readonly #readRoot = (): void => {
    if (this.#scanner.peek() === OPEN_OBJECT) this.#members(this.#root, 0);
  };

  /** Writes the value, or else rescues it. */
  #value(slot: Slot, depth: number, isIndivisible = false): boolean {
    const start = this.#scanner.at;
    const mark = this.#output.length;
    const rescuedCount = this.rescued.count;
    if (this.#fit(slot, depth) && !(isIndivisible && this.rescued.count > rescuedCount)) return true;
    this.#output.length = mark;
    this.rescued.truncate(rescuedCount);
    this.#scanner.at = start;
    if (slot.kind === "number" && slot.widens && this.#scanner.numeral.read(this.#scanner.bytes, start)) {
      this.mayLearn = true;
    }
    this.#rescue(depth);
    return false;
  }

  #fit(slot: Slot, depth: number): boolean {
    const scanner = this.#scanner;
    if (slot.kind === "scalar") return copyScalar(slot, scanner, this.#output);
    if (slot.kind === "number") return copyNumber(slot, scanner, this.#output);
    if (slot.kind === "struct") return scanner.peek() === OPEN_OBJECT && this.#struct(slot, depth);
    if (slot.keyType === undefined) return scanner.peek() === OPEN_ARRAY && this.#array(slot, depth);
    return scanner.peek() === OPEN_OBJECT && this.#map(slot, slot.keyType, depth);
  }

  #struct(struct: StructSlot, depth: number): boolean {
    const visit = this.#visits + 1;
    this.#output.ascii("{");
    if (!this.#members(struct, depth)) return false;
    this.#output.close("}");
    for (const member of struct.required) if (member.filledInVisit !== visit) return false;
    return true;
  }

  #members(struct: StructSlot, depth: number): boolean {
    const scanner = this.#scanner;
    const visit = ++this.#visits;
    const excess = this.#pathExcess();
    const mayRun = depth === 0 && this.#shadowed.size === 0;
    let previous: StructSlot | Member = struct;
    let strangers: Map<string, number> | undefined;
    for (let more = scanner.enter(CLOSE_OBJECT); more; more = scanner.next(CLOSE_OBJECT)) {
      const last: Member | undefined = mayRun ? copyPlainRun(scanner, previous.follower, visit) : undefined;
      if (last) {
        previous = last;
        continue;
      }
      const nameAt = scanner.at;
      const expected: Member | undefined = previous.follower;
      const name: string = expected && scanner.skipIf(expected.quotedName) ? expected.jsonName : scanner.string();
      const member: Member | undefined = name === expected?.jsonName ? expected : struct.find(name);
      scanner.skipColon();
      this.#path[depth] = nameAt;
      if (this.#isShadowed(nameAt)) this.#rescueShadowed(depth + 1);
      else if (member) {
        previous.follower = member;
        previous = member;
        this.#meet(member, visit, nameAt, name === member.jsonName);
        if (scanner.skipNull()) continue;
        if (depth === 0 ? this.#cell(member) : this.#labelled(member, depth + 1)) member.filledInVisit = visit;
      } else {
        const earlierAt = strangers?.get(name);
        if (earlierAt !== undefined) this.#shadowed.add(earlierAt);
        if (scanner.skipNull()) continue;
        strangers = (strangers ?? new Map()).set(name, nameAt);
        this.#stranger(name, struct, depth + 1);
      }
      if (depth > 0 && this.#pathExcess() - excess > SPARE_PATH_CHARS) return false;
    }
    return true;
  }

  /** Of two values for one column the later counts, unless only the earlier has the column's own letter case. */
  #meet(member: Member, visit: number, nameAt: number, isSpeltExactly: boolean): void {
    if (member.seenInVisit === visit) {
      const losesToEarlier = member.wasSpeltExactly && !isSpeltExactly;
      this.#shadowed.add(losesToEarlier ? nameAt : member.nameAt);
      if (losesToEarlier) return;
    }
    member.seenInVisit = visit;
    member.nameAt = nameAt;
    member.wasSpeltExactly = isSpeltExactly;
  }

  #cell(column: Member): boolean {
    const page = column.page ?? this.pageOf(column);
    const start = this.#scanner.at;
    this.#output = page.open();
    if (!this.#value(column.slot, 1, column.isKey)) {
      page.takeBack();
      return false;
    }
    page.close();
    return !column.isPartition || this.#keepsPartition(column.slot, page, start);
  }

  /** Rescues the value that was just written, unless it may stay in its partition column. */
  #keepsPartition(slot: Slot, page: ColumnPage, start: number): boolean {
    if (this.fillsPartitions && (slot.kind !== "scalar" || isPartitionValue(slot.type, String(page.cell()))))
      return true;
    page.takeBack();
    this.#scanner.at = start;
    this.#rescue(1);
    return false;
  }

  #labelled(member: Member, depth: number): boolean {
    const mark = this.#output.length;
    this.#output.token(member.label);
    const fits = this.#value(member.slot, depth);
    if (fits) this.#output.comma();
    else this.#output.length = mark;
    return fits;
  }

  #stranger(name: string, struct: StructSlot, depth: number): void {
    const path = this.#pathText(depth);
    const start = this.#scanner.at;
    const showsType = this.#scanner.skipValue();
    const hasRoom = this.#learner.hasRoomFor(name, struct);
    this.rescued.add(path, this.#scanner.textFrom(start), showsType || !hasRoom);
    if (!hasRoom) return;
    if (showsType) this.mayLearn = true;
    else this.hasUntyped = true;
  }

  #array(array: CollectionSlot, depth: number): boolean {
    const scanner = this.#scanner;
    const excess = this.#pathExcess();
    this.#output.ascii("[");
    for (let index = 0, more = scanner.enter(CLOSE_ARRAY); more; index++, more = scanner.next(CLOSE_ARRAY)) {
      this.#path[depth] = ~index;
      if (!this.#element(array, depth + 1) || this.#pathExcess() - excess > SPARE_PATH_CHARS) return false;
    }
    this.#output.close("]");
    return true;
  }

  #map(map: CollectionSlot, keyType: DataType, depth: number): boolean {
    const scanner = this.#scanner;
    const excess = this.#pathExcess();
    const places = new Map<string, number>();
    this.#output.ascii("[");
    for (let more = scanner.enter(CLOSE_OBJECT); more; more = scanner.next(CLOSE_OBJECT)) {
      const nameAt = scanner.at;
      const name = scanner.string();
      scanner.skipColon();
      this.#path[depth] = nameAt;
      if (this.#isShadowed(nameAt)) this.#rescueShadowed(depth + 1);
      else if (!isMapKey(name, keyType)) this.#rescue(depth + 1);
      else {
        const earlierAt = places.get(name);
        if (earlierAt !== undefined) this.#shadowed.add(earlierAt);
        places.set(name, nameAt);
        this.#output.ascii('{"0":');
        this.#output.text(name);
        this.#output.ascii(',"1":');
        if (!this.#element(map, depth + 1)) return false;
        this.#output.close("},");
      }
      if (this.#pathExcess() - excess > SPARE_PATH_CHARS) return false;
    }
    this.#output.close("]");
    return true;
  }

  #element({ element, allowsNull }: CollectionSlot, depth: number): boolean {
    const fits = !this.#scanner.skipNull() && this.#value(element, depth);
    if (fits) this.#output.comma();
    else this.#output.ascii("null,");
    return fits || allowsNull;
  }

  /** Rises only while paths outgrow the JSON that they are for. */
  #pathExcess(): number {
    return this.rescued.pathChars - PATH_CHARS_PER_BYTE * this.#scanner.at;
  }

  #isShadowed(nameAt: number): boolean {
    return this.#shadowed.size > 0 && this.#shadowed.has(nameAt);
  }

  #rescueShadowed(depth: number): void {
    if (!this.#scanner.skipNull()) this.#rescue(depth, `#${this.rescued.count + 1}`);
  }

  /** Passes a value. */
  #rescue(depth: number, suffix = ""): void {
    this.rescued.add(this.#pathText(depth) + suffix, this.#scanner.valueText());
  }

  #pathText(depth: number): string {
    const scanner = this.#scanner;
    const start = scanner.at;
    const steps = this.#path.slice(0, depth).map((step, index) => {
      scanner.at = step;
      return pathStep(step < 0 ? ~step : scanner.string(), index === 0);
    });
    scanner.at = start;
    return steps.join("");
  }
}
