// What is produced to a topic, wave by wave, and the rows that its table must then have.
import { expect } from "vitest";
import { Random } from "../differential/random.ts";
import type { Lake } from "./lake.ts";
import type { Message } from "./producer.ts";

export interface Story {
  topic: string;
  configs?: object;
  /** Each lands before the next is sent, so there are at least as many commits. */
  waves: Message[][];
  rows: object[];
}

const NOON_MS = Date.UTC(2024, 2, 1, 12);
const hex = (text: string) => Buffer.from(text).toString("hex");
export const range = (length: number) => Array.from({ length }, (_, at) => at);

/** The columns that Korvet adds, for a record with no key or headers. */
const envelope = (_offset: number) => ({
  _key: null,
  _partition: 0,
  _offset,
  _timestamp: "2024-03-01 12:00:00",
  _headers: null,
  _rescued_data: null,
  _raw_value: null,
});

type Line = [sent: string | Message, row: object];

function storyOf(topic: string, configs: object, columns: string[], waves: Line[][]): Story {
  const nulls = Object.fromEntries(columns.map((name) => [name, null]));
  return {
    topic,
    configs,
    waves: waves.map((wave) => wave.map(([sent]) => (typeof sent === "string" ? { value: sent } : sent))),
    rows: waves.flat().map(([, row], offset) => ({ ...nulls, ...envelope(offset), ...row })),
  };
}

const plain = (from: number, count: number): Line[][] =>
  range(count).map((at) => [[`{"id":${from + at},"price":1}`, { id: from + at, price: 1 }]]);
const notJson = (bytes: string) => ({ _raw_value: bytes, _rescued_data: expect.stringContaining('"#value"') });

/** Its columns change before its checkpoint and after. */
// biome-ignore format: a record and its row are read side by side
export const changing = storyOf(
  "changing",
  {},
  ["id", "price", "user", "items", "big", "exact", "first_name", "a_b", "ID_2", "_offset_2", "größe", "late"],
  [
    [['{"id":1,"price":10,"big":1,"user":{"name":"invité"}}', { id: 1, price: 10, big: "1", user: { name: "invité", home: null } }]],
    [[{ value: '{"id":2,"price":9.99}', key: "k", headers: [["h", "v"], ["h", null]] },
      { id: 2, price: 9.99, _key: "k", _headers: [{ key: "h", value: hex("v") }, { key: "h", value: null }] }]],
    [['{"big":9007199254740993,"items":[{"sku":"a"},null]}', { big: "9007199254740993", items: [{ sku: "a", qty: null }, null] }],
     ['{"exact":1234567890123456789012345678.0123456789}', { exact: "1234567890123456789012345678.0123456789" }]],
    [['{"first name":"a\\u0000\\n😀","a.b":true,"ID":7,"_offset":"mine","größe":-0.5}',
      { first_name: "a\0\n😀", a_b: true, ID_2: 7, _offset_2: "mine", größe: -0.5 }]],
    [['{"id":3,"price":"n/a"}', { id: 3, _rescued_data: '{"price":"n/a"}' }],
     ["not JSON", notJson(hex("not JSON"))],
     [{ value: { hex: "00ff80" }, key: { hex: "ff" } }, { ...notJson("00ff80"), _key: "base64:/w==" }],
     [{ value: null, key: "gone" }, { _key: "gone" }]],
    ...plain(100, 90),
    [['{"user":{"home":{"zip":"0150"}},"items":[{"qty":2}]}', { user: { name: null, home: { zip: "0150" } }, items: [{ sku: null, qty: 2 }] }]],
    [['{"big":-9223372036854775809,"late":[[1],[]]}', { big: "-9223372036854775809", late: [[1], []] }]],
    ...plain(200, 2),
  ],
);
export const CHANGING_TOTAL = 10 + 9.99 + 92;

const REGIONS = ["eu", "a b/c=d%20:é+#?", null];

/** Declared types, and partition values that paths must escape. */
export const partitioned = storyOf(
  "partitioned",
  {
    "delta.partition.by": "region,day",
    "delta.schema": "region STRING, day DATE, amount DECIMAL(10,2), at TIMESTAMP, stock MAP<STRING, INT>",
  },
  [],
  range(10).map((wave) =>
    REGIONS.map((region): Line => {
      const same = { region, day: wave < 9 ? "2024-02-29" : null, stock: { bolts: wave } };
      const at = `2024-03-01T1${wave}:00:00.000001+02:00`;
      const row = { ...same, amount: `${wave}.10`, at: `2024-03-01 ${String(8 + wave).padStart(2, "0")}:00:00.000001` };
      return [JSON.stringify({ ...same, amount: Number(`${wave}.1`), at }), row];
    }),
  ),
);

/** Upserts and tombstones. A wave has each key once at most, so `changes` is the same however it is batched. */
export function upserts(topic: string, configs = {}): Story & { changes: object[] } {
  const random = new Random(`${process.env.SEED ?? 1} upserts`);
  const latest = new Map<number, { id: number; balance: number; _offset: number }>();
  const changes = [];
  let offset = 0;
  const waves = range(12).map((wave) =>
    // New keys in each wave leave small files to compact.
    [...(wave === 0 ? range(30) : random.some(range(30), 2, 5)), 100 + wave].map((id): Message => {
      const [before, _offset] = [latest.get(id), offset++];
      const note = (_change_type: string, row) => changes.push({ _change_type, id, balance: row.balance });
      if (before && random.oneIn(3)) {
        note("delete", before);
        latest.delete(id);
        return { key: String(id), value: null };
      }
      // The column starts with whole numbers.
      const fields = { id, balance: _offset + (wave < 6 || configs["delta.schema"] ? 0 : 0.25) };
      if (before) note("update_preimage", before);
      note(before ? "update_postimage" : "insert", fields);
      latest.set(id, { ...envelope(_offset), _key: String(id), ...fields });
      return { key: String(id), value: JSON.stringify(fields) };
    }),
  );
  const rows = [...latest.values()].sort((a, b) => a._offset - b._offset);
  return { topic, configs: { "delta.merge.keys": "id", ...configs }, waves, rows, changes };
}

export async function tell(lake: Lake, { topic, configs, waves }: Story, afterWave?: (at: number) => unknown) {
  await lake.create(topic, 1, configs);
  for (const [at, wave] of waves.entries()) {
    await lake.land(
      topic,
      wave.map((message) => ({ timestamp: NOON_MS, ...message })),
    );
    await afterWave?.(at);
  }
}
