// The changes made during a load wait in their topics, which must keep them that long.
import { DAY_MS, HOUR_MS, MIB } from "../../../../base/units.ts";
import type { Retention } from "../../topics/subscribed-topics.ts";
import type { KeyedTable } from "../capture.ts";

/** A cautious rate for one machine, in the size that the tables have in the database. */
const LOAD_BYTES_PER_MS = (20 * MIB) / 1000;
/** The changes must also last until the pipeline has caught up. */
const MARGIN = 2;

export function likelyLoadMs(tables: readonly KeyedTable[]): number {
  return Math.ceil(tables.reduce((sum, { stored }) => sum + (stored?.bytes ?? 0), 0) / LOAD_BYTES_PER_MS);
}

export const isTooShort = ({ retentionMs = Infinity }: Retention, loadMs: number): boolean =>
  retentionMs < MARGIN * loadMs;

export function retentionLine(retention: Retention, loadMs: number): string {
  const { topic, retentionMs, retentionBytes = Infinity } = retention;
  const time =
    retentionMs === undefined ? "for a time that the broker does not tell" : `for ${durationText(retentionMs)}`;
  const size = retentionBytes === Infinity ? "" : `, up to ${retentionBytes.toLocaleString("en-US")} bytes a partition`;
  const advice = isTooShort(retention, loadMs)
    ? ` That is too close: raise retention.ms to ${MARGIN * loadMs} or more.`
    : "";
  return `Topic ${topic} keeps changes ${time}${size}. The load may take ${durationText(loadMs)}.${advice}`;
}

function durationText(ms: number): string {
  if (ms === Infinity) return "ever";
  const units = [
    ["day", DAY_MS],
    ["hour", HOUR_MS],
    ["minute", 60_000],
  ] as const;
  const [unit, unitMs] = units.find(([, size]) => ms >= 2 * size) ?? ["second", 1000];
  return new Intl.NumberFormat("en-US", { style: "unit", unit, unitDisplay: "long" }).format(
    Math.max(1, Math.round(ms / unitMs)),
  );
}
