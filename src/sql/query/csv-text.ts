// A query's CSV file and options, as src/csv takes them.
import { createReadStream } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { ResultReturnType } from "@duckdb/node-api";
import { CHUNK_BYTES, textOf } from "../../base/text-file.ts";
import { UserError } from "../../base/user-error.ts";
import type { CsvText } from "../../csv/examine.ts";
import type { Advice, CsvSettings } from "../../csv/settings.ts";
import type { Duck } from "../../delta/duck.ts";
import { quotePath, quoteText } from "../../delta/duck-text.ts";
import { fileFailure } from "../../objects/file-failure.ts";
import { sqlOf } from "../tokens.ts";
import { type AsideRule, asideRuleOf } from "./csv-asides.ts";
import type { FileCall } from "./file-calls.ts";
import { shownPaths } from "./file-reader.ts";

/** That of a spreadsheet. */
const MAX_COLUMNS = 16_384;

/** The options that say how the text is laid out, by DuckDB's names. */
export const LAYOUT_OPTIONS = ["sep", "delim", "quote", "escape", "skip", "new_line", "encoding", "compression"];

export interface QueriedText extends CsvText {
  /** False where every kind of line end comes as a line feed, even inside a value. */
  readonly keepsLineEnds: boolean;
  readonly asideRule: AsideRule;
}

const advice: Advice = (option, value) =>
  `${option === "skipRows" ? "skip" : option} => ${typeof value === "string" ? quoteText(value) : value}`;

const isOff = (value: string | null | undefined): boolean => /^(false|f|0)$/i.test(value ?? "");

export async function csvTextsOf(duck: Duck, call: FileCall, paths: readonly string[]): Promise<QueriedText[]> {
  // A value may be an expression, such as chr(9).
  const given = [...call.options].filter(([name]) => [...LAYOUT_OPTIONS, "header", "nullstr"].includes(name));
  const values = given.map(([name, value]) => `, CAST(${sqlOf(value)} AS VARCHAR) AS "${name}"`);
  const [options = {}] = await duck.all<Record<string, string | undefined>>(`SELECT 1${values.join("")}`);
  const settings: CsvSettings = {
    hasHeader: options.header === undefined ? undefined : !isOff(options.header),
    // To DuckDB an empty separator is NUL, which leaves lines whole.
    separator: (options.sep ?? options.delim)?.replace("\\t", "\t").replace(/^$/, "\0"),
    escape: options.escape || undefined,
    quote: options.quote ?? '"',
    comment: undefined,
    skipRows: options.skip === undefined ? undefined : Math.max(Math.trunc(Number(options.skip)) || 0, 0),
    nullValue: options.nullstr,
    trimsStart: false,
    trimsEnd: false,
    infersTypes: true,
    hasDecimalComma: undefined,
    datePatterns: [],
    maxColumns: MAX_COLUMNS,
    advice,
  };
  const encoding = encodingOf(options.encoding);
  const asideRule = asideRuleOf(call);
  return paths.map((path) => {
    const key = shownPaths(path, duck);
    const said = options.compression?.toLowerCase().replace(/^(auto|auto_detect|infer)$/, "");
    const isGzipped = said ? said === "gzip" : path.endsWith(".gz");
    const isZstd = said ? said === "zstd" : path.endsWith(".zst");
    async function* chunks(): AsyncGenerator<Buffer> {
      if (isZstd) return yield* zstdText(duck, path, key, options.encoding);
      try {
        yield* textOf(
          createReadStream(path, { highWaterMark: CHUNK_BYTES }),
          { key, encoding, isGzipped, advice },
          true,
        );
      } catch (error) {
        throw error instanceof Error && "syscall" in error ? fileFailure("read", path, error) : error;
      }
    }
    return { key, encoding, settings, chunks, keepsLineEnds: !isZstd, asideRule };
  });
}

function encodingOf(name = "utf-8"): string {
  try {
    return new TextDecoder(name.replace(/^latin-1$/i, "latin1")).encoding;
  } catch (cause) {
    throw new UserError(`There is no encoding "${name}".`, "Give one such as 'windows-1252' or 'UTF-16LE'.", { cause });
  }
}

/** Node.js 20 has no stream for zstd, so DuckDB unpacks the lines. Each then ends in a line feed. */
function zstdText(duck: Duck, path: string, key: string, encoding = "utf-8"): Readable {
  const text = new PassThrough();
  const sql = `SELECT coalesce(line, '') FROM read_csv(${quotePath(path)}, columns := {line: 'VARCHAR'},
    sep := chr(1) || chr(2) || chr(3) || chr(4), quote := '', escape := '', header := false, auto_detect := false,
    strict_mode := false, compression := 'zstd', encoding := ${quoteText(encoding)})`;
  duck
    .connected(async (connection) => {
      const stream = await connection.stream(sql);
      await pipeline(async function* () {
        for await (const chunk of stream) yield `${chunk.getColumnValues(0).join("\n")}\n`;
        // The binding ends a stream that has failed as if it were complete.
        if (stream.returnType !== ResultReturnType.INVALID) return;
        throw new UserError(`${key} is not zstd data of ${encoding} text.`, "Write it again, or name its encoding.");
      }, text);
    })
    .catch((error: Error) => text.destroy(error));
  return text;
}
