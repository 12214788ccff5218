import type { Row } from "./spark-driver.ts";
import { range } from "./topic.ts";

/** Rows as `[offset, value]`, in the order read. */
export const entries = (rows: Row[]) => rows.map(({ offset, value }) => [offset, value]);

/** The entries of records whose value is their own offset. */
export const numbered = (from: number, to: number) => range(from, to).map((offset) => [offset, String(offset)]);

/** Rows as `partition@offset=value`, sorted. */
export const places = (rows: Row[]) => rows.map((row) => `${row.partition}@${row.offset}=${row.value}`).sort();
