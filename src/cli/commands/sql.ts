import type { Description } from "../../sql/describe.ts";
import { type Audience, execute } from "../../sql/execute.ts";
import { type Result, textResult } from "../../sql/result.ts";
import { MAX_STATEMENT_BYTES, parseStatement } from "../../sql/statement.ts";
import { localCatalog, localSettings } from "../local-server.ts";
import { jsonLine, note } from "../output.ts";
import { printable } from "../printable.ts";
import { grouped } from "../progress-line.ts";
import { formatted, type ResultFormat } from "../result-formats.ts";
import { terminalLog } from "../terminal-log.ts";
import { withWorkshop } from "../workshop.ts";
import { exitOnOutputError } from "./client-command.ts";

interface SqlOptions {
  readonly config?: string;
  readonly format: ResultFormat;
  readonly json?: boolean;
  readonly csv?: boolean;
}

export async function sql(text: string, { config, json, csv, ...options }: SqlOptions): Promise<void> {
  const format = json ? "json" : csv ? "csv" : options.format;
  const statement = parseStatement(text === "-" ? await readStatement() : text);
  const settings = await localSettings(config);

  // An error of stdout ends the command only once the downloaded files are gone.
  let outputError: Error | null | undefined;
  process.stdout.on("error", () => {});
  const print = async (pieces: AsyncIterable<string> | Iterable<string>): Promise<void> => {
    for await (const piece of pieces) {
      outputError ??= await new Promise<Error | null | undefined>((resolve) => process.stdout.write(piece, resolve));
      if (outputError) return;
    }
  };
  const audience: Audience = {
    rows: (result) => print(formatted(result, format)),
    description: (description) => print(described(description, format)),
    done: note,
  };
  await withWorkshop({ ...settings.pipelines, runsOneQuery: true }, terminalLog, (workshop) =>
    execute({ ...workshop, catalog: localCatalog(settings) }, statement, audience),
  );
  if (outputError) exitOnOutputError(outputError);
}

/** Stops a little past the limit, so that data piped in by mistake is refused at once. */
async function readStatement(): Promise<string> {
  let text = "";
  for await (const piece of process.stdin.setEncoding("utf8")) {
    text += piece;
    if (text.length > MAX_STATEMENT_BYTES) break;
  }
  return text;
}

async function* described(description: Description, format: ResultFormat): AsyncGenerator<string> {
  if (format === "json") return yield jsonLine(description);
  yield* formatted(columnsOf(description), format);
  if (format === "csv") return;

  const { name, partitionColumns, location, version, files, sizeBytes, rows, properties, createTable } = description;
  const facts = [
    ["Name", name],
    ["Location", location],
    ["Partitioned by", partitionColumns.join(", ")],
    ["Version", String(version)],
    ["Files", grouped(files)],
    ["Size", `${grouped(sizeBytes)} bytes`],
    ["Rows", rows === null ? null : grouped(rows)],
    ...Object.entries(properties).map(([key, value]) => ["Property", `${key}=${value}`]),
  ];
  const lines = facts.flatMap(([label, value]) => (value ? `${label}:`.padEnd(17) + value : []));
  yield ["", ...lines, "", "-- To read it in Databricks or Spark:", `${createTable};`, ""].map(printable).join("\n");
}

function columnsOf({ columns }: Description): Result {
  const rows = columns.map(({ name, type, nullable, comment }) => [name, type, String(nullable), comment ?? ""]);
  return textResult(["column", "type", "nullable", "comment"], rows);
}
