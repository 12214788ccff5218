// The first reading of a CSV file, which finds its dialect, its header and what its columns hold.
import { CsvError } from "csv-parse";
import { notText } from "../base/text-file.ts";
import { MIB } from "../base/units.ts";
import { type Dialect, dialectsOf, type Row, rowsOf, swallowsRows, unparsable } from "./dialect.ts";
import { type Declared, headerOf, isBlank } from "./header.ts";
import type { CsvSettings } from "./settings.ts";
import { Survey } from "./survey.ts";

const HEAD_ROWS = 100;
/** A file with less text than this is parsed only once. */
const KEPT_BYTES = 4 * MIB;

export interface CsvText {
  /** What messages call it. */
  readonly key: string;
  readonly encoding: string;
  readonly settings: CsvSettings;
  readonly schema?: Declared | undefined;
  /** UTF-8, from the start at each call. */
  chunks(): AsyncIterable<Buffer>;
}

export interface Findings {
  readonly dialect: Dialect;
  /** Yet to be finished. */
  readonly survey: Survey;
  /** The rows that were read, if they are few. */
  readonly kept: Row[][] | undefined;
}

/** Yields now and then, so that the caller can do other work. */
export async function* examine(text: CsvText, extent: "head" | "whole"): AsyncGenerator<void, Findings> {
  const { key, encoding, settings } = text;
  let head = "";
  for await (const chunk of text.chunks()) {
    head = chunk.toString();
    break;
  }
  if (head.slice(0, 2).includes("\0")) throw notText(key, encoding, settings.advice);
  let failure: CsvError | undefined;
  for (const dialect of dialectsOf(head, settings)) {
    try {
      return yield* examineAs(text, dialect, extent === "head");
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      failure = error;
    }
  }
  throw unparsable(key, Number(failure?.records) + 1, settings, failure?.code === "CSV_MAX_RECORD_SIZE");
}

async function* examineAs(text: CsvText, dialect: Dialect, stopsEarly: boolean): AsyncGenerator<void, Findings> {
  const { key, settings, schema } = text;
  const head: Row[] = [];
  let survey: Survey | undefined;
  let kept: Row[][] | undefined = [];
  let [number, keptBytes] = [0, 0];
  const begin = (): Survey => {
    const begun = new Survey(headerOf(head, key, settings, schema), key, settings, dialect.delimiter);
    for (const row of head) begun.add(row, ++number);
    return begun;
  };
  for await (const batch of rowsOf(text.chunks(), dialect)) {
    for (const row of batch) {
      if (dialect.relax_quotes && swallowsRows(row, settings.quote))
        throw unparsable(key, Math.max(number, head.length) + 1, settings);
      if (kept) keptBytes += row.reduce((sum, cell) => sum + cell.length + 16, 16);
      if (survey) survey.add(row, ++number);
      else if (head.push(row) >= HEAD_ROWS && !isBlank(row)) survey = begin();
      if (survey && stopsEarly) return { dialect, survey, kept: [head] };
    }
    if (keptBytes > KEPT_BYTES) kept = undefined;
    kept?.push(batch);
    yield;
  }
  return { dialect, survey: survey ?? begin(), kept };
}
