import { present } from "../../../../base/assert.ts";
import type { Logger } from "../../../../base/logger.ts";
import { UserError } from "../../../../base/user-error.ts";
import type { Way } from "../../../../csv/column-survey.ts";
import { rowsOf } from "../../../../csv/dialect.ts";
import { examine, type Findings } from "../../../../csv/examine.ts";
import type { Declared } from "../../../../csv/header.ts";
import { dateReadings, isBoolean, numberReadings } from "../../../../csv/readings.ts";
import type { Doubt, Survey } from "../../../../csv/survey.ts";
import { columnName, folded, freeName } from "../../../columns/names.ts";
import type { Member } from "../../../columns/slots.ts";
import type { FileSettings } from "../file-options.ts";
import type { LocalCopy } from "../local-copy.ts";
import type { TextRows, WantedColumn } from "../text-rows.ts";

const NUMBER_FIX = 'Add "locale: en-US" if a point comes before the decimals, or "locale: de-DE" if a comma does.';
const DATE_FIX = 'Add "dateFormat: dd/MM/yyyy" or "dateFormat: MM/dd/yyyy".';

/** One CSV file, read twice: to learn its layout and types, and then to turn its rows into JSON objects. */
export class CsvFile {
  readonly #copy: LocalCopy;
  readonly #settings: FileSettings;
  readonly #reservedNames: readonly string[];
  #found: Findings | undefined;

  constructor(copy: LocalCopy, settings: FileSettings, reservedNames: readonly string[]) {
    this.#copy = copy;
    this.#settings = settings;
    this.#reservedNames = reservedNames;
  }

  /** The first reading. It yields now and then, so that the caller can do other work. */
  async *examine(logger: Logger): AsyncGenerator<void> {
    const { key } = this.#copy.file;
    const { csv: settings, encoding, schema } = this.#settings;
    const declared = schema && declaredOf(schema.fields.map(({ name }) => name));
    this.#found = yield* examine({ key, encoding, settings, schema: declared, chunks: () => this.#text() }, "whole");
    const { survey } = this.#found;
    survey.finish(true);
    if (survey.header.titles.length > 0)
      logger.info({}, `Row ${survey.header.rowCount} of ${key} is its header; what is above it is left out.`);
    for (const row of survey.asides)
      logger.warn({}, `Row ${row} of ${key} holds units or totals, so it goes to _raw_value.`);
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

  /** Gives a cell as the JSON that its column takes, or `undefined` to leave it as text. */
  #speller({ slot }: Member, survey: Survey, index: number): (cell: string) => string | undefined {
    if (slot.kind === "number") {
      const way = settled(survey.numberWay(index), NUMBER_FIX);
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
    const way = settled(survey.dateWay(index), DATE_FIX);
    return (cell) => {
      const readings = dateReadings(cell, this.#settings.csv.datePatterns);
      if (readings) return `"${readings[way] ?? readings[1 - way]}"`;
      return slot.type !== "date" && /^[1-9]\d{8,18}$/.test(cell) ? cell : undefined;
    };
  }
}

function declaredOf(names: readonly string[]): Declared {
  const keys = new Set(names.map((name) => folded(columnName(name))));
  return { names, has: (heading) => keys.has(folded(columnName(heading))) };
}

function settled(way: Way | Doubt, fix: string): Way {
  if (typeof way === "number") return way;
  throw new UserError(way.problem, fix);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
