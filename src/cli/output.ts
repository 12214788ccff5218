import { printable } from "./printable.ts";

type Cell = string | number | null;

/** Aligned columns under upper-case titles. Null is shown as a dash. */
export function table(titles: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const lines = [
    titles.map((title) => title.toUpperCase()),
    ...rows.map((row) => row.map((cell) => printable(String(cell ?? "-")))),
  ];
  const widths = titles.map((_, column) =>
    lines.reduce((width, line) => Math.max(width, line[column]?.length ?? 0), 0),
  );
  const aligned = lines.map((line) => line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  return aligned.map((line) => `${line.trimEnd()}\n`).join("");
}

export function jsonLine(data: unknown): string {
  return `${printable(JSON.stringify(data))}\n`;
}

/** Prints a command's data on stdout: as JSON, or as tables with a blank line between them. */
export function report({ json }: { json?: boolean }, data: unknown, ...tables: string[]): void {
  process.stdout.write(json ? jsonLine(data) : tables.join("\n"));
}

/** Tells the user how things went, on stderr. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Compares by code unit, so that output is in the same order in every locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** An ISO time without its fraction of a second. */
export const toSeconds = (time: string | null | undefined): string | null => time?.replace(/\.\d+/, "") ?? null;
