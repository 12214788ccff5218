import { CsvError } from "csv-parse";
import { present } from "../../../../base/assert.ts";
import type { Logger } from "../../../../base/logger.ts";
import { MIB } from "../../../../base/units.ts";
import { columnName, folded, freeName } from "../../../columns/names.ts";
import type { Member } from "../../../columns/slots.ts";
import type { FileSettings } from "../file-options.ts";
import { type LocalCopy, notText } from "../local-copy.ts";
import type { TextRows, WantedColumn } from "../text-rows.ts";
import { type Dialect, dialectsOf, type Row, rowsOf, swallowsRows, unparsable } from "./dialect.ts";
import { headerOf, isBlank } from "./header.ts";
import { dateReadings, isBoolean, numberReadings } from "./readings.ts";
import { Survey } from "./survey.ts";

const HEAD_ROWS = 100;
/** A file with less text than this is parsed only once. */
const KEPT_BYTES = 4 * MIB;

/** One CSV file, read twice: to learn its layout and types, and then to turn its rows into JSON objects. */
export class CsvFile {
  readonly #copy: LocalCopy;
  readonly #settings: FileSettings;
  readonly #reservedNames: readonly string[];
  #found: { readonly dialect: Dialect; readonly survey: Survey; readonly kept: Row[][] | undefined } | undefined;

  constructor(copy: LocalCopy, settings: FileSettings, reservedNames: readonly string[]) {
    this.#copy = copy;
    this.#settings = settings;
    this.#reservedNames = reservedNames;
  }

  /** The first reading. It yields now and then, so that the caller can do other work. */
  async *examine(logger: Logger): AsyncGenerator<void> {
    const { key } = this.#copy.file;
    let head = "";
    for await (const chunk of this.#text()) {
      head = chunk.toString();
      break;
    }
    if (head.slice(0, 2).includes("\0")) throw notText(key, this.#settings.encoding);
    let failure: CsvError | undefined;
    for (const dialect of dialectsOf(head, this.#settings.csv)) {
      try {
        const { header, asides } = yield* this.#survey(dialect);
        if (header.titles.length > 0)
          logger.info({}, `Row ${header.rowCount} of ${key} is its header; what is above it is left out.`);
        for (const row of asides)
          logger.warn({}, `Row ${row} of ${key} holds units or totals, so it goes to _raw_value.`);
        return;
      } catch (error) {
        if (!(error instanceof CsvError)) throw error;
        failure = error;
      }
    }
    throw unparsable(key, Number(failure?.records) + 1, failure?.code === "CSV_MAX_RECORD_SIZE");
  }

  /** The columns that have values, and `undefined` for each of the others. */
  get columns(): (WantedColumn | undefined)[] {
    const { survey } = present(this.#found, "the survey");
    const taken = new Set(this.#reservedNames.map(folded));
    return survey.columns.map((column, index) => {
      const heading = survey.header.names[index] ?? "";
      const name = freeName(columnName(heading), taken);
      taken.add(folded(name));
      const jsonName = name === columnName(heading) ? heading : name;
      const { hasValues, spoiler } = column;
      const remark = spoiler && `it has "${spoiler.cell}" in row ${spoiler.row} of ${this.#copy.file.key}`;
      return hasValues ? { name, jsonName, type: survey.typeOf(column), whyText: remark } : undefined;
    });
  }

  /** The second reading. A row that does not fit the header becomes an array, which is kept in `_raw_value`. */
  async *records(rows: TextRows): AsyncGenerator<Buffer[]> {
    const { dialect, survey, kept } = present(this.#found, "the survey");
    const writers = this.columns.map((column, index) => {
      if (!column) return undefined;
      const member = present(rows.column(column.name), "a column that was laid out");
      return { label: `${JSON.stringify(member.jsonName)}:`, spell: this.#speller(member, survey, index) };
    });
    let number = 0;
    for await (const batch of kept ?? rowsOf(this.#text(), dialect)) {
      const records: Buffer[] = [];
      for (const row of batch) {
        if (!survey.isData(row, ++number)) continue;
        if (survey.isTooWide(row) || survey.asides.has(number)) {
          records.push(Buffer.from(JSON.stringify(row)));
          continue;
        }
        let members = "";
        for (let index = 0; index < row.length; index++) {
          const [cell = "", writer] = [row[index], writers[index]];
          if (writer && !survey.isNull(cell))
            members += `,${writer.label}${writer.spell(cell.trim()) ?? JSON.stringify(cell)}`;
        }
        records.push(Buffer.from(`{${members.slice(1)}}`));
      }
      yield records;
    }
  }

  #text(): AsyncGenerator<Buffer> {
    return this.#copy.text(this.#settings.encoding, true);
  }

  async *#survey(dialect: Dialect): AsyncGenerator<void, Survey> {
    const { csv, schema } = this.#settings;
    const { key } = this.#copy.file;
    const head: Row[] = [];
    let survey: Survey | undefined;
    let kept: Row[][] | undefined = [];
    let [number, keptBytes] = [0, 0];
    const begin = (): Survey => {
      const begun = new Survey(headerOf(head, key, csv, schema), key, csv, dialect.delimiter);
      for (const row of head) begun.add(row, ++number);
      return begun;
    };
    for await (const batch of rowsOf(this.#text(), dialect)) {
      for (const row of batch) {
        if (dialect.relax_quotes && swallowsRows(row, csv.quote))
          throw unparsable(key, Math.max(number, head.length) + 1);
        if (kept) keptBytes += row.reduce((sum, cell) => sum + cell.length + 16, 16);
        if (survey) survey.add(row, ++number);
        else if (head.push(row) >= HEAD_ROWS && !isBlank(row)) survey = begin();
      }
      if (keptBytes > KEPT_BYTES) kept = undefined;
      kept?.push(batch);
      yield;
    }
    survey ??= begin();
    survey.finish();
    this.#found = { dialect, survey, kept };
    return survey;
  }

  /** Gives a cell as the JSON that its column takes, or `undefined` to leave it as text. */
  #speller({ slot }: Member, survey: Survey, index: number): (cell: string) => string | undefined {
    if (slot.kind === "number") {
      const way = survey.numberWay(index);
      return (cell) => {
        // Someone who declares a number means 007 and +7 as numbers too.
        const readings = numberReadings(slot.isInferred ? cell : cell.replace(/^(?:\+|(-))?0*(?=\d)/, "$1"));
        if (readings) return readings[way] ?? readings[1 - way];
        return /^-?inf$/i.test(cell) && !slot.isInferred ? `"${cell.replace(/inf/i, "Infinity")}"` : undefined;
      };
    }
    if (slot.kind !== "scalar") return (cell) => (isJson(cell) ? cell : undefined);
    if (slot.type === "boolean") return (cell) => (isBoolean(cell) ? cell.toLowerCase() : undefined);
    if (slot.type === "string" || slot.type === "binary") return () => undefined;
    const way = survey.dateWay(index);
    return (cell) => {
      const readings = dateReadings(cell, this.#settings.csv.datePatterns);
      if (readings) return `"${readings[way] ?? readings[1 - way]}"`;
      return slot.type !== "date" && /^[1-9]\d{8,18}$/.test(cell) ? cell : undefined;
    };
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
