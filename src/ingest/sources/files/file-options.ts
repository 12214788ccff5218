import { microsOfText } from "../../../base/iso-time.ts";
import type { CsvSettings } from "../../../csv/settings.ts";
import type { StructType } from "../../../delta/schema.ts";
import { normalLocation } from "../../../objects/location.ts";
import type { Options } from "../../options.ts";
import { atOption, schemaOf, spelling } from "../option-readers.ts";
import { csvSettingsOf } from "./csv/csv-options.ts";
import { settleSparkOptions } from "./spark-options.ts";

const FORMATS = ["json", "csv", "parquet"] as const;
export type FileFormat = (typeof FORMATS)[number];

export interface FileSettings {
  /** A folder, a bucket prefix or a file. */
  readonly location: string;
  /** The rest of a `path` that has a `*`. */
  readonly pathGlob: string | undefined;
  readonly nameGlob: string | undefined;
  readonly isRecursive: boolean;
  readonly modifiedAfterMs: number;
  readonly modifiedBeforeMs: number;
  readonly minFileAgeMs: number;
  readonly maxFilesPerCommit: number;
  readonly allowsOverwrites: boolean;
  readonly ignoresMissing: boolean;
  readonly format: FileFormat | undefined;
  readonly schema: StructType | undefined;
  readonly mergeKeys: readonly string[] | undefined;
  readonly encoding: string;
  readonly isMultiLine: boolean;
  readonly csv: CsvSettings;
}

const DEFAULT_MIN_FILE_AGE_MS = 3000;

export function fileSettingsOf(options: Options, mergeKeys: readonly string[] | undefined): FileSettings {
  const path = options.required("path", "./landing");
  const format = options.choice(spelling(options, "fileFormat", "cloudFiles.format"), FORMATS);
  const [, folder = path, pathGlob] = /^([^*]*\/|)([^/]*\*.*)$/.exec(path.trim()) ?? [];
  const settings = {
    location: atOption(options, "path", () => normalLocation(folder || ".")),
    pathGlob,
    nameGlob: options.text(spelling(options, "pathGlobFilter", "fileNamePattern")) || undefined,
    isRecursive: options.boolean("recursiveFileLookup") ?? true,
    modifiedAfterMs: timeOf(options, "modifiedAfter") ?? -Infinity,
    modifiedBeforeMs: timeOf(options, "modifiedBefore") ?? Infinity,
    minFileAgeMs: options.durationMs("minFileAge") ?? DEFAULT_MIN_FILE_AGE_MS,
    maxFilesPerCommit:
      options.integer(spelling(options, "maxFilesPerTrigger", "cloudFiles.maxFilesPerTrigger"), 1) ?? Infinity,
    allowsOverwrites: options.boolean(spelling(options, "allowOverwrites", "cloudFiles.allowOverwrites")) ?? false,
    ignoresMissing: options.boolean("ignoreMissingFiles") ?? false,
    format,
    schema: schemaOf(options, spelling(options, "schema", "cloudFiles.schemaHints")),
    mergeKeys,
    encoding: encodingOf(options),
    isMultiLine: options.boolean("multiLine") ?? false,
    csv: csvSettingsOf(options, format),
  };
  settleSparkOptions(options);
  return settings;
}

function timeOf(options: Options, name: string): number | undefined {
  const text = options.text(name)?.trim();
  if (text === undefined) return undefined;
  const micros = microsOfText(text, true);
  if (micros !== undefined) return Number(micros / 1000n);
  throw options.error(name, `${name} cannot be "${text}".`, "Give a time, such as 2026-01-31T08:00:00Z.");
}

function encodingOf(options: Options): string {
  const name = spelling(options, "encoding", "charset");
  const label = options.text(name) ?? "utf-8";
  try {
    return new TextDecoder(label).encoding;
  } catch (cause) {
    const fix = "Name one such as UTF-8, UTF-16LE, windows-1252 or Shift_JIS.";
    throw options.error(name, `There is no encoding "${label}".`, fix, { cause });
  }
}
