import { DEFAULT_CATALOG, fullName, nameParts, parseTableName } from "../../base/table-name.ts";
import { UserError } from "../../base/user-error.ts";
import { normalLocation } from "../../objects/location.ts";
import type { Options } from "../options.ts";

export interface DeltaSettings {
  /** With `tables`, the folder or schema that holds them. */
  readonly place: { readonly kind: "path" | "catalog"; readonly name: string };
  readonly mergeKeys: readonly string[] | undefined;
  readonly partitionBy: readonly string[] | undefined;
  /** Set with the next commit. The table's other properties stay. */
  readonly properties: Readonly<Record<string, string>>;
}

const SWITCHES = ["delta.enableChangeDataFeed", "delta.enableDeletionVectors", "delta.appendOnly"];
const INTERVALS = ["delta.deletedFileRetentionDuration", "delta.logRetentionDuration"];
const INTERVAL = /^(interval )?\d+ (second|minute|hour|day|week)s?$/i;

export function deltaSinkOptions(options: Options, hasManyTables: boolean): DeltaSettings {
  options.ignore("mergeSchema", "new columns are always added");
  options.ignore("overwriteSchema", "an overwrite always takes the source's columns");
  for (const name of ["optimizeWrite", "autoCompact", "maxRecordsPerFile"]) {
    options.ignore(name, "Korvet sizes and compacts files itself");
  }
  for (const name of ["txnAppId", "txnVersion"]) options.ignore(name, "every commit is made once already");
  options.ignore("compression", "files are compressed with zstd");
  options.ignore("userMetadata", "commits carry no note");
  for (const name of ["replaceWhere", "partitionOverwriteMode"]) {
    options.refuse(name, "an overwrite replaces the whole table", "Use mergeKeys to replace some rows.");
  }
  options.refuse("dataChange", "a pipeline's commits change data");
  options.refuse("outputMode", "a stream appends or merges", "Remove it, and use mergeKeys for updates.");
  options.refuse("trigger", "Korvet has its own", "Use flushInterval, or run it with --once.");
  return {
    place: placeOf(options, hasManyTables),
    mergeKeys: options.list("mergeKeys"),
    partitionBy: options.list("partitionBy"),
    properties: propertiesOf(options),
  };
}

function placeOf(options: Options, hasManyTables: boolean): DeltaSettings["place"] {
  const [option, other, example] = hasManyTables
    ? ["schema", "table", "main.sales"]
    : ["table", "schema", "main.sales.orders"];
  const fix = `Give either "path: ./lake${hasManyTables ? "" : "/orders"}" or "${option}: ${example}".`;
  options.refuse(other, `the source has ${hasManyTables ? "many tables" : "one table"}`, fix);
  const [path, name] = [options.text("path"), options.text(option)];
  if (path && name) throw options.error(option, `path and ${option} are both set.`, fix);
  if (!path && !name) {
    options.checkAllUsed();
    throw options.error("path", "The sink says nowhere to write.", fix);
  }
  try {
    if (!name) return { kind: "path", name: normalLocation(path ?? "") };
    return { kind: "catalog", name: hasManyTables ? schemaName(name, fix) : fullName(parseTableName(name)) };
  } catch (error) {
    throw error instanceof UserError ? options.error(name ? option : "path", error.message, error.fix) : error;
  }
}

function schemaName(text: string, fix: string): string {
  const [schema, catalog = DEFAULT_CATALOG, extra] = nameParts(text)?.reverse() ?? [];
  if (schema === undefined || extra !== undefined) throw new UserError(`"${text}" is not the name of a schema.`, fix);
  return `${catalog}.${schema}`;
}

function propertiesOf(options: Options): Record<string, string> {
  const given = [
    ...SWITCHES.map((name) => [name, options.boolean(name)] as const),
    ...INTERVALS.map((name) => [name, intervalOf(options, name)] as const),
    ["delta.checkpointInterval", options.integer("delta.checkpointInterval", 1, 10_000)] as const,
  ];
  return Object.fromEntries(given.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])));
}

function intervalOf(options: Options, name: string): string | undefined {
  const text = options.text(name)?.trim().toLowerCase();
  if (text === undefined || INTERVAL.test(text)) return text?.replace(/^(interval )?/, "interval ");
  throw options.error(name, `${name} cannot be "${text}".`, 'Give an interval, such as "7 days".');
}
