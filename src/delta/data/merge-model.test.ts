import fc from "fast-check";
import { expect, test } from "vitest";
import { changesOf, FEED, rowsOf, TableRig, VECTORS } from "../../../test/support/table-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { field, struct } from "../schema.ts";
import { draftCompaction } from "./compaction.ts";

const duck = await testDuck();
const COLUMNS = "id INT, p STRING, v INT";

const key = fc.option(fc.nat(11), { freq: 12 });
const change = fc.record({
  id: key,
  p: fc.constantFrom("a", "b", null),
  action: fc.constantFrom("upsert", "upsert", "upsert", "delete", "delete", "insert"),
  kept: fc.constantFrom([], [], ["v"], ["p", "v"]),
  keptFrom: fc.option(key, { nil: undefined, freq: 2 }),
});
const batch = fc.record({
  changes: fc.array(change, { minLength: 1, maxLength: 8, size: "max" }),
  truncates: fc.nat(9).map((n) => n === 5),
});

/** The rows of each key. */
type Model = Map<number | null, unknown[][]>;

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
const literal = (value) => (typeof value === "string" ? `'${value}'` : `${value ?? "NULL"}`);

/** Applies the changes to the model, and returns them as SQL, last first. */
function apply(model: Model, changes, firstValue: number) {
  const before = new Map(model);
  const inserts = [];
  const values = changes.map(({ id, p, action, kept: asked, keptFrom }, order) => {
    const sources = before.get(keptFrom === undefined ? id : keptFrom) ?? [];
    const kept = sources.length === 1 ? asked : [];
    const row = [id, kept.includes("p") ? sources[0][1] : p, kept.includes("v") ? sources[0][2] : firstValue + order];
    if (action === "insert") inserts.push(row);
    else model.set(id, action === "upsert" ? [row] : []);
    const from = keptFrom === undefined ? "NULL::STRUCT(id INT)" : `{id: ${literal(keptFrom)}::INT}`;
    return `(${[id, p, firstValue + order, action, order].map(literal).join()}, [${kept.map(literal).join()}]::VARCHAR[], ${from})`;
  });
  for (const row of inserts) model.set(row[0], [...(model.get(row[0]) ?? []), row]);
  return changesOf(COLUMNS, `VALUES ${values.reverse().join()}`, true);
}

/** What a reader of the change data feed does with a commit. */
async function replay(table: TableRig, rows: string[], { definition, added, removed, changeFiles = [] }) {
  const read = (type, files) => table.query(`SELECT *, '${type}' FROM t`, files);
  const schema = struct([...definition.schema.fields, field("_change_type", "string")]);
  const feed =
    changeFiles.length > 0
      ? await table.query("FROM t", changeFiles, { ...definition, schema })
      : [...(await read("delete", removed)), ...(await read("insert", added))];
  const of = (...types) => feed.filter((row) => types.includes(row[3])).map((row) => row.slice(0, 3));
  const keysOf = (type) => sorted(of(type).map(([id]) => id));
  expect(keysOf("update_preimage")).toEqual(keysOf("update_postimage"));
  for (const gone of sorted(of("delete", "update_preimage"))) {
    expect(rows).toContain(gone);
    rows.splice(rows.indexOf(gone), 1);
  }
  rows.push(...sorted(of("insert", "update_postimage")));
}

test.each([
  { partitionColumns: [], configuration: FEED },
  { partitionColumns: ["p"], configuration: FEED },
  { partitionColumns: [], configuration: { ...FEED, ...VECTORS } },
  { partitionColumns: ["p"], configuration: { ...FEED, ...VECTORS }, isRemote: true },
])("merges agree with a Map, and so does their feed: %j", async (options) => {
  const property = fc.asyncProperty(fc.array(batch, { minLength: 5, maxLength: 5 }), async (batches) => {
    const table = new TableRig(duck, options);
    await table.append(rowsOf(COLUMNS, "SELECT range, ['a', 'b'][range % 2 + 1], 0 FROM range(10)"));
    const first = await table.query();
    const model: Model = new Map(first.map((row) => [row[0], [row]]));
    const replayed = sorted(first);
    for (const [index, { changes, truncates }] of batches.entries()) {
      if (truncates) model.clear();
      await replay(table, replayed, await table.merge(apply(model, changes, 100 * (index + 1)), ["id"], { truncates }));
      const compaction = await draftCompaction(table.site, table.snapshot);
      if (compaction) await table.commit(compaction);
      const expected = sorted([...model.values()].flat());
      expect(sorted(await table.query())).toEqual(expected);
      expect(replayed.toSorted()).toEqual(expected);
    }
  });
  await fc.assert(property, { numRuns: 2, endOnFailure: true });
});
