import { expect } from "vitest";
import { wholeLines } from "./client.ts";

/** The named columns of a table that a tool printed, with its rows sorted. */
export function columns(output: string, ...names: string[]) {
  const [header, ...rows] = wholeLines(output)
    .filter((line) => line.trim())
    .map((line) => line.trim().split(/\s+/));
  expect(header).toEqual(expect.arrayContaining(names));
  return rows.map((row) => names.map((name) => row[header.indexOf(name)]).join(" ")).sort();
}
