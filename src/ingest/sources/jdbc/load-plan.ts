// What is stored of a load, so that an interrupted one can go on.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../../base/json.ts";
import { sparkType } from "../../../delta/schema.ts";
import type { Chunks } from "./chunks.ts";
import type { CutColumn } from "./cut-column.ts";
import { isPlainCut } from "./quantiles.ts";
import type { JdbcTable } from "./tables.ts";

/** Whether chunks that were read at different moments still hold each unchanged row once, and no key twice. */
export const isResumable = ({ by, cuts }: Chunks): boolean => cuts.length === 0 || by?.isKey === true;

/** A plan that cannot be resumed equals no other, so that its load starts over. */
export function storedPlan({ columns, stored }: JdbcTable, chunks: Chunks): Json {
  return {
    columns: columns.map(({ name, field }) => `${name} ${sparkType(field.type)}`),
    by: chunks.by?.column.name ?? null,
    cuts: chunks.cuts,
    ...(stored?.keyOrder && { keyOrder: stored.keyOrder.name }),
    ...(!isResumable(chunks) && { attempt: randomUUID() }),
  };
}

/** The chunks of the interrupted load, if the table and the options still allow them. */
export function keptChunks(
  table: JdbcTable,
  by: CutColumn | undefined,
  interrupted: Json | undefined,
): Chunks | undefined {
  const cuts = (interrupted as { cuts?: unknown } | null | undefined)?.cuts;
  // The plan comes from the Delta table, which others can write, and its cuts go into SQL.
  if (!Array.isArray(cuts) || !cuts.every((cut) => typeof cut === "string" && isPlainCut(by?.kind ?? "number", cut)))
    return undefined;
  return isDeepStrictEqual(storedPlan(table, { by, cuts }), interrupted) ? { by, cuts } : undefined;
}
