// Rows and changes as Kafka records.
import type { JS } from "@duckdb/node-api";
import { MIB } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import { areChanges, ChangeColumn, type Rows } from "../../delta/rows.ts";
import { fieldNamed, type StructField } from "../../delta/schema.ts";
import type { NewRecord } from "../../records/encode.ts";
import type { Workshop } from "../source.ts";
import { jsonObjectSql } from "./topic-json.ts";

type Selected = [
  key: Uint8Array | null,
  value: Uint8Array | null,
  timestampMs: number | null,
  headers: { key: string; value: Uint8Array | null }[] | null,
];

const RAW_COLUMNS = "key value topic partition offset timestamp timestampType headers";
const SEND_BYTES = 4 * MIB;

/** Hands `send` the records in order, a few megabytes at a time. If any row is refused, none is sent. */
export async function sendRecords(
  { duck, clock }: Workshop,
  rows: Rows,
  keys: readonly string[],
  send: (records: NewRecord[]) => Promise<void>,
): Promise<void> {
  if (areChanges(rows) && rows.keepsValues) await refuseKeptValues(duck, rows);
  const { JSDuckDBValueConverter } = await import("@duckdb/node-api");
  await duck.connected(async (connection) => {
    const nowMs = clock.nowMs();
    let records: NewRecord[] = [];
    let bytes = 0;
    for await (const chunk of await connection.run(selectOf(rows, keys))) {
      for (const [key, value, timestampMs, headers] of chunk.convertRows<JS>(JSDuckDBValueConverter) as Selected[]) {
        records.push({
          key: bufferOf(key),
          value: bufferOf(value),
          timestampMs: timestampMs === null || timestampMs < 0 ? nowMs : timestampMs,
          headers: headers?.map((header) => ({ key: header.key, value: bufferOf(header.value) })),
        });
        bytes += (key?.length ?? 0) + (value?.length ?? 0);
      }
      if (bytes < SEND_BYTES) continue;
      await send(records);
      [records, bytes] = [[], 0];
    }
    await send(records);
  });
}

const bufferOf = (bytes: Uint8Array | null): Buffer | null =>
  bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

function selectOf(rows: Rows, keys: readonly string[]): string {
  const { fields } = rows.schema;
  const from = `FROM (${rows.sql})`;
  if (fields.map(({ name }) => name).join(" ") === RAW_COLUMNS && fields[1]?.type === "binary") {
    if (keys.some((name) => name.toLowerCase() !== "key")) {
      throw new UserError("Raw records keep their own keys.", "Remove mergeKeys.");
    }
    return `SELECT key, value, epoch_ms(timestamp)::DOUBLE, headers ${from} ORDER BY topic, partition, "offset"`;
  }

  const keyFields = keyFieldsOf(rows, keys);
  const key = keyFields.length === 0 ? "NULL" : `encode(${jsonObjectSql(keyFields, { isKey: true })})`;
  const value = `encode(${jsonObjectSql(fields)})`;
  if (!areChanges(rows)) return `SELECT ${key}, ${value}, NULL, NULL ${from}`;
  const unlessDeleted = `CASE WHEN ${ChangeColumn.action} <> 'delete' THEN ${value} END`;
  return `SELECT ${key}, ${unlessDeleted}, NULL, NULL ${from} ORDER BY ${ChangeColumn.order}`;
}

function keyFieldsOf(rows: Rows, keys: readonly string[]): StructField[] {
  const found = keys.flatMap((name) => fieldNamed(rows.schema, name) ?? []);
  if (found.length === keys.length) return found;
  // Changes lack a key column while no record has brought it, and are then all inserts.
  if (areChanges(rows)) return [];
  const missing = keys.find((name) => fieldNamed(rows.schema, name) === undefined);
  const columns = rows.schema.fields.map(({ name }) => name).join(", ");
  throw new UserError(`mergeKeys names ${missing}, which the source does not have.`, `Choose from: ${columns}.`);
}

async function refuseKeptValues(duck: Workshop["duck"], rows: Rows): Promise<void> {
  const { kept } = ChangeColumn;
  const [found] = await duck.all<{ name: string }>(
    `SELECT ${kept}[1] AS name FROM (${rows.sql}) WHERE len(${kept}) > 0 LIMIT 1`,
  );
  if (found === undefined) return;
  throw new UserError(
    `A change leaves out the unchanged value of ${found.name}, and a topic has no row to take it from.`,
    "Have the source send whole rows (in PostgreSQL: ALTER TABLE ... REPLICA IDENTITY FULL), then run with --full-refresh.",
  );
}
