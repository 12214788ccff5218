// Data files as a query's input. DuckDB reads only local files, so remote ones are copied under their own names,
// from which it takes their compression and their `day=...` columns.
import { createReadStream, existsSync, statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf } from "../../base/errors.ts";
import { UserError } from "../../base/user-error.ts";
import { fewAtATime } from "../../delta/data/few-at-a-time.ts";
import type { Duck } from "../../delta/duck.ts";
import { checkedKey } from "../../objects/keys.ts";
import { type FileFormat, type FoundFile, findFiles, formatOf, noFiles } from "../find-files.ts";
import type { Session } from "../session.ts";
import { checkSplit, loadCsv } from "./csv-input.ts";
import { checkJsonNumbers, DATE_OPTIONS, mayMisreadJsonDates } from "./exact-values.ts";
import type { FileCall } from "./file-calls.ts";
import { copiesFolder, selectSql, sets, shownPaths, surveysAll } from "./file-reader.ts";
import type { Input } from "./input.ts";

const DOWNLOADS_AT_ONCE = 8;
/** Formats that no value has. */
const NO_DATES = { dateformat: "'none %Y'", timestampformat: "'none %Y'" };

const urlOf = ({ objects, key }: FoundFile): string => `${objects.url}/${checkedKey(objects.url, key)}`;

export async function fileInput(session: Session, duck: Duck, call: FileCall): Promise<Input> {
  const files: FoundFile[] = [];
  for (const path of call.paths) for (const file of await findFiles(session, path, call.format)) files.push(file);
  const localPaths = files.flatMap(({ objects, key }) => objects.localPath(key) ?? []);
  for (const path of localPaths) if (!existsSync(path) || !statSync(path).isFile()) throw noFiles(path);
  const format = call.format ?? commonFormat(files);
  const table = duck.newTableName();
  const copies: string[] = [];

  async function pathOf(file: FoundFile): Promise<string> {
    const local = file.objects.localPath(file.key);
    if (local !== undefined) return local;
    const copy = join(copiesFolder(duck), urlOf(file).replace("://", "/"));
    copies.push(copy);
    await mkdir(dirname(copy), { recursive: true });
    if (await file.objects.download(file.key, copy)) return copy;
    throw noFiles(urlOf(file));
  }

  return {
    localPaths,
    remoteBytes: files.reduce((sum, { objects, sizeBytes = 0 }) => sum + (objects.kind === "file" ? 0 : sizeBytes), 0),
    async open() {
      const paths = await fewAtATime(files, pathOf, DOWNLOADS_AT_ONCE);
      for (const path of paths) if (path.endsWith(".gz")) await checkWhole(path, duck);
      const sql = await selectOf(duck, call, format, paths, table);
      if (format === "csv") await checkSplit(duck, call, sql);
      return {
        sql,
        release: async () => {
          await duck.run(`DROP TABLE IF EXISTS ${table}`);
          for (const copy of copies) await rm(copy, { force: true });
        },
      };
    },
  };
}

/** Files that are read whole to find their types are kept in `table`. */
async function selectOf(
  duck: Duck,
  call: FileCall,
  format: FileFormat,
  paths: string[],
  table: string,
): Promise<string> {
  if (!surveysAll(call, format)) return selectSql(duck, call, format, paths);
  if (format === "csv") await loadCsv(duck, call, paths, table);
  else {
    const read = (more?: Record<string, string>): Promise<void> =>
      duck.run(`CREATE OR REPLACE TABLE ${table} AS ${selectSql(duck, call, format, paths, more)}`);
    await read();
    await checkJsonNumbers(duck, table, paths);
    if (!sets(call, ...DATE_OPTIONS) && (await mayMisreadJsonDates(duck, table, paths))) await read(NO_DATES);
  }
  return `FROM ${table}`;
}

/** DuckDB reads a gzip file that was cut short as if it ended there. */
async function checkWhole(path: string, duck: Duck): Promise<void> {
  const nowhere = new Writable({ write: (_bytes, _encoding, done) => done() });
  await pipeline(createReadStream(path), createGunzip(), nowhere).catch((cause: unknown) => {
    const problem = `${shownPaths(path, duck)} is not a whole gzip file: ${messageOf(cause)}.`;
    throw new UserError(problem, "Write it again, or wait until it has been written.", { cause });
  });
}

function commonFormat(files: readonly FoundFile[]): FileFormat {
  const [format, another] = new Set(files.flatMap(({ key }) => formatOf(key) ?? "other"));
  if (format && format !== "other" && !another) return format;
  throw new UserError(
    `The names of the files in ${files[0]?.objects.url} do not show one format.`,
    "Add format => 'csv', 'json' or 'parquet', or a pattern such as *.csv.",
  );
}
