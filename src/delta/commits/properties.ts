// The table properties that the log obeys.
import { DAY_MS, HOUR_MS } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import type { TableDefinition } from "../table.ts";

const UNIT_MS: Readonly<Record<string, number>> = {
  nanosecond: 1e-6,
  microsecond: 1e-3,
  millisecond: 1,
  second: 1000,
  minute: 60_000,
  hour: HOUR_MS,
  day: DAY_MS,
  week: 7 * DAY_MS,
};
const TERM = new RegExp(`(\\d+(?:\\.\\d+)?)\\s*(${Object.keys(UNIT_MS).join("|")})s?`, "g");

export function isOn({ configuration }: Pick<TableDefinition, "configuration">, property: string): boolean {
  return configuration[property]?.toLowerCase() === "true";
}

/** Spark's spelling, such as `interval 1 week 2 days`. One that we cannot read keeps everything. */
function retentionMs({ configuration }: TableDefinition, property: string, defaultMs: number): number {
  const text = configuration[property]?.toLowerCase();
  if (text === undefined) return defaultMs;
  const terms = [...text.matchAll(TERM)];
  if (terms.length === 0 || !/^\s*(interval)?\s*$/.test(text.replace(TERM, ""))) return Infinity;
  return terms.reduce((sumMs, [, count, unit = ""]) => sumMs + Number(count) * (UNIT_MS[unit] ?? Infinity), 0);
}

const FILE_RETENTION = "delta.deletedFileRetentionDuration";
const LOG_RETENTION = "delta.logRetentionDuration";

export const fileRetentionMs = (table: TableDefinition): number => retentionMs(table, FILE_RETENTION, 7 * DAY_MS);

export function logRetentionMs(table: TableDefinition): number {
  const isKept = table.configuration["delta.enableExpiredLogCleanup"]?.toLowerCase() === "false";
  return isKept ? Infinity : retentionMs(table, LOG_RETENTION, 30 * DAY_MS);
}

/** Spark's default of 10 would leave 26,000 checkpoints in the log of a table that has a commit every 10 seconds. */
export function checkpointInterval({ configuration }: TableDefinition): number {
  return Number(configuration["delta.checkpointInterval"] ?? 100);
}

/** Refuses values that would make other engines fail on the table. */
export function checkProperties(table: TableDefinition, url: string): void {
  const refuse = (property: string, wanted: string): never => {
    const problem = `The table at ${url} cannot have ${property} = '${table.configuration[property]}'.`;
    throw new UserError(problem, `Set it to ${wanted}.`);
  };
  for (const property of [FILE_RETENTION, LOG_RETENTION]) {
    if (retentionMs(table, property, 0) === Infinity) refuse(property, "weeks or less, such as 'interval 7 days'");
  }
  const interval = checkpointInterval(table);
  if (!Number.isInteger(interval) || interval < 1) refuse("delta.checkpointInterval", "a whole number above 0");
  for (const [property, value] of Object.entries(table.configuration)) {
    const isSwitch = /^delta\.(appendOnly|enable(ChangeDataFeed|DeletionVectors|ExpiredLogCleanup))$/.test(property);
    if (isSwitch && !/^(true|false)$/i.test(value)) refuse(property, "true or false");
  }
}
