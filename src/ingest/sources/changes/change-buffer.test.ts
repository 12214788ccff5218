import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { testDuck } from "../../../../test/support/workshop.ts";
import { field, struct } from "../../../delta/schema.ts";
import { ChangeBuffer, type LookUp } from "./change-buffer.ts";

const duck = await testDuck();
const NAMES = ["id", "a", "b"];
const columns = NAMES.map((name) => ({ field: field(name, name === "id" ? "integer" : "string"), fromText: String }));
const newBuffer = () => new ChangeBuffer(duck, columns, ["ID"]);
const noLookUp: LookUp = () => expect.unreachable("nothing is in doubt");

type Table = Map<number, { id: number; a: string | null; b: string | null }>;

/** Commits a buffer to `stored`, as src/delta/rows.ts says a sink must. */
async function commit(buffer: ChangeBuffer, stored: Table, lookUp = noLookUp): Promise<Table> {
  const { rows, truncates } = await buffer.take(lookUp);
  const changes = await duck.all<Record<string, never>>(`FROM (${rows.sql}) ORDER BY _korvet_order`);
  await rows.release();
  expect(changes).toHaveLength(rows.count);
  const before: Table = truncates ? new Map() : stored;
  const after = new Map(before);
  for (const { id, a, b, _korvet_action, _korvet_kept, _korvet_kept_from } of changes) {
    const row = { id, a, b };
    for (const name of _korvet_kept ?? []) row[name] = before.get(_korvet_kept_from?.id ?? id)?.[name] ?? null;
    if (_korvet_action === "delete") after.delete(id);
    else after.set(id, row);
  }
  return after;
}

const key = fc.integer({ min: 0, max: 3 });
const text = fc.option(fc.string({ unit: "binary", maxLength: 4 }));
const cell = fc.oneof(text, fc.constant(undefined), fc.constant(undefined));
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant("insert"), id: key, a: text, b: text }) },
  { weight: 24, arbitrary: fc.record({ kind: fc.constant("update"), from: key, id: key, a: cell, b: cell }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("delete"), id: key }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("truncate") }) },
);

test("any history, cut into any batches, leaves the table equal to the source", async () => {
  const batches = fc.array(fc.array(step, { maxLength: 40, size: "max" }), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(batches, async (history) => {
      const source: Table = new Map([0, 1].map((id) => [id, { id, a: `a${id}`, b: `b${id}` }]));
      let stored = new Map(source);
      const buffer = newBuffer();
      for (const steps of history) {
        for (const { kind, from, id, a, b } of steps) {
          const old = source.get(from);
          if (kind === "truncate") {
            source.clear();
            buffer.truncate();
          } else if (kind === "delete" && source.delete(id)) {
            buffer.delete([String(id), null, null]);
          } else if (kind === "insert" && !source.has(id)) {
            source.set(id, { id, a, b });
            buffer.upsert([String(id), a, b]);
          } else if (kind === "update" && old && (from === id || !source.has(id))) {
            source.delete(from);
            source.set(id, { id, a: a === undefined ? old.a : a, b: b === undefined ? old.b : b });
            buffer.upsert([String(id), a, b], from === id ? undefined : [String(from), null, null]);
          }
        }
        stored = await commit(buffer, stored);
        expect(stored).toEqual(source);
      }
    }),
    { numRuns: 60 },
  );
});

test("a row in doubt is looked up under its last key, unless a later change settles it", async () => {
  const buffer = newBuffer();
  buffer.upsert(["1", "x", undefined], undefined, true);
  buffer.upsert(["2", "y", undefined], ["1", null, null]);
  buffer.upsert(["3", "x", undefined], undefined, true);
  buffer.upsert(["3", "x", "whole"]);
  buffer.upsert(["4", "gone since", undefined], undefined, true);
  const asked = [];
  const stored = await commit(buffer, new Map(), async function* (keys) {
    asked.push(...(await duck.all(`FROM (${keys.sql}) ORDER BY id`)));
    const schema = struct([field("id", "long"), field("b", "string"), field("a", "string"), field("new", "long")]);
    yield { schema, sql: "SELECT 2 AS id, 'found' AS b, 'z' AS a, 1 AS new", count: 1, release: async () => {} };
  });
  expect(asked).toEqual([{ id: 2 }, { id: 4 }]);
  expect([...stored.values()].sort((left, right) => left.id - right.id)).toEqual([
    { id: 2, a: "z", b: "found" },
    { id: 3, a: "x", b: "whole" },
    { id: 4, a: "gone since", b: null },
  ]);
});

test("a large value is spooled once however often it is kept, and the spool is removed", async () => {
  const buffer = newBuffer();
  const large = "é".repeat(9_000_000);
  buffer.upsert(["1", large, "0"]);
  const { fullness } = buffer;
  for (let count = 1; count <= 100; count++) buffer.upsert(["1", undefined, String(count)]);
  expect(buffer.fullness).toBeLessThan(fullness * 1.01);
  const row = (await commit(buffer, new Map())).get(1);
  expect([row.a === large, row.b]).toEqual([true, "100"]);
  expect(readdirSync(duck.scratch.path).filter((name) => name.endsWith(".ndjson"))).toEqual([]);
});
