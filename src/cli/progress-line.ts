import type { RunStatus } from "../ingest/engine/status.ts";

const BAR_CELLS = 20;

export const grouped = (amount: number): string => Math.round(amount).toLocaleString("en-US");

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 59_500) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** `walHeldBytes: 1024` as "wal held bytes 1,024". */
export function gaugesInWords(gauges: RunStatus["gauges"]): string[] {
  const words = (name: string): string => name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return Object.entries(gauges).map(([name, value]) => `${words(name)} ${grouped(value)}`);
}

/** How a run is going, in one line. */
export function progressLine({ phase, written, load, gauges }: RunStatus, elapsedMs: number): string {
  const rowsPerSecond = ((load ? load.rows - load.resumedRows : written.rows) * 1000) / Math.max(elapsedMs, 1);
  const rate = `${grouped(rowsPerSecond)} rows/s`;
  if (phase !== "loading" || load?.estimatedRows === undefined) {
    return [phase, `${grouped(load?.rows ?? written.rows)} rows`, rate, ...gaugesInWords(gauges)].join("  ");
  }
  // The estimate comes from the database's statistics, and may be low.
  const done = Math.min(load.rows / load.estimatedRows, 0.99);
  const bar = "#".repeat(Math.floor(done * BAR_CELLS)).padEnd(BAR_CELLS, "-");
  const rowsLeft = load.estimatedRows - load.rows;
  const left = rowsPerSecond > 0 && rowsLeft > 0 ? [`${duration((rowsLeft * 1000) / rowsPerSecond)} left`] : [];
  return [`[${bar}] ${Math.floor(done * 100)}%`, `${grouped(load.rows)} rows`, rate, ...left].join("  ");
}
