// CSV files as people save them, written again as DuckDB needs them: UTF-8 with commas, the header first, no empty
// rows, and numbers and dates in standard spelling. They are judged by the rules that pipelines use.
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { csvField } from "../../base/csv-field.ts";
import { UserError } from "../../base/user-error.ts";
import { type Dialect, type Row, rowsOf } from "../../csv/dialect.ts";
import { examine, type Findings } from "../../csv/examine.ts";
import type { Survey } from "../../csv/survey.ts";
import type { Duck } from "../../delta/duck.ts";
import { unsettledAside } from "./csv-asides.ts";
import { spellersOf } from "./csv-spellings.ts";
import type { QueriedText } from "./csv-text.ts";
import type { FileCall } from "./file-calls.ts";
import { sets, tidyFolder } from "./file-reader.ts";

/** The options that read the copies, in place of the query's own for layout. */
export const COPY_LAYOUT = { sep: "','", escape: `'"'`, compression: "'none'" };

export async function findingsOf(text: QueriedText, extent: "head" | "whole"): Promise<Findings> {
  const steps = examine(text, extent);
  let step = await steps.next();
  while (!step.done) step = await steps.next();
  const { survey } = step.value;
  // Spaces are part of a value, unless the header shows that they pad the separators.
  if (!text.settings.trimsStart && survey.header.row?.slice(1).some((cell) => /^[ \t]+\S/.test(cell))) {
    return findingsOf({ ...text, settings: { ...text.settings, trimsStart: true, trimsEnd: true } }, extent);
  }
  survey.finish(text.asideRule !== "keep");
  return step.value;
}

/** Without the last columns, if they have neither a name nor a value. */
export const widthOf = ({ header, columns }: Survey): number =>
  columns.findLastIndex(({ hasValues }, index) => hasValues || header.row?.[index] !== "") + 1;

/** Gives the copies' paths, which end in those of the files, as DuckDB takes `day=...` columns from them. */
export async function writeCopies(
  duck: Duck,
  call: FileCall,
  paths: readonly string[],
  texts: readonly QueriedText[],
): Promise<string[]> {
  const files: { text: QueriedText; dialect: Dialect; survey: Survey; copy: string }[] = [];
  for (const [index, text] of texts.entries()) {
    const { dialect, survey } = await findingsOf(text, "whole");
    if (text.asideRule === "refuse" && survey.asides.size > 0)
      throw unsettledAside(text.key, Math.min(...survey.asides));
    files.push({ text, dialect, survey, copy: join(tidyFolder(duck), resolve(paths[index] ?? "")) });
  }
  const spellers = spellersOf(
    call,
    files.map(({ survey }) => survey),
  );
  const takesAnyWidth = sets(call, "null_padding", "ignore_errors", "strict_mode", "store_rejects");
  for (const [file, { text, dialect, survey, copy }] of files.entries()) {
    const width = widthOf(survey);
    await mkdir(dirname(copy), { recursive: true });
    await pipeline(async function* () {
      if (survey.header.row?.length) yield lineOf(survey.header.row.slice(0, width));
      let number = 0;
      for await (const batch of rowsOf(text.chunks(), dialect)) {
        let lines = "";
        for (const row of batch) {
          if (!survey.isData(row, ++number) || survey.asides.has(number)) continue;
          const cells = survey.isTooWide(row) ? row : row.slice(0, width);
          if (cells.length !== width && !takesAnyWidth) throw ragged(text.key, number, cells.length, width);
          if (!text.keepsLineEnds && cells.some((cell) => cell.includes("\n"))) throw packedBreak(text.key, number);
          lines += lineOf(cells.map((cell, index) => spellers[file]?.[index]?.(cell) ?? cell));
        }
        yield lines;
      }
    }, createWriteStream(copy));
  }
  return files.map(({ copy }) => copy);
}

const lineOf = (row: Row): string => `${row.map((cell) => csvField(cell || null, false)).join(",")}\n`;

function ragged(key: string, row: number, count: number, width: number): UserError {
  return new UserError(
    `Row ${row} of ${key} differs in its number of fields: it has ${count}, and the header has ${width}.`,
    "Correct the row, or give read_files sep, skip to pass a title, or null_padding => true to fill short rows.",
  );
}

function packedBreak(key: string, row: number): UserError {
  return new UserError(
    `Row ${row} of ${key} has a line break in a value, which cannot be kept exactly from a zstd file that needs tidying.`,
    "Unpack the file, or compress it with gzip.",
  );
}
