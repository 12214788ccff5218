import { expect, test } from "vitest";
import { GatheredTable } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { areChanges } from "../../delta/rows.ts";

const duck = await testDuck();
const merging = (...mergeKeys) => new GatheredTable(duck, { mergeKeys });

async function changes(table, columns) {
  const { rows, misfits } = await table.gatherer.take();
  expect(areChanges(rows)).toBe(true);
  const found = await duck.all(
    `SELECT concat_ws(' ', _korvet_action, ${columns}) AS v FROM (${rows.sql}) ORDER BY _korvet_order`,
  );
  expect([found.length, misfits.rescued]).toEqual([rows.count, found.filter(({ v }) => v.startsWith("insert")).length]);
  return found.map(({ v }) => v);
}

test("a tombstone deletes by a key in any usual spelling", async () => {
  const keys = ["1", '"2"', '{"id":3,"x":0}', '{"schema":{},"payload":{"id":4}}', '{"schema":null,"payload":5}'];
  const table = merging("id").add('{"id":1}', ...keys.map((key) => ({ key })));
  expect(await changes(table, "id")).toEqual(["upsert 1", "delete 1", "delete 2", "delete 3", "delete 4", "delete 5"]);
});

test("a text key deletes from a column of strings", async () => {
  const table = merging("Order_ID").add(
    '{"order id":"a"}',
    { key: "a b" },
    { key: "42" },
    { key: '"c"' },
    { key: '{"order id":"d"}' },
  );
  expect(await changes(table, "order_id")).toEqual(["upsert a", "delete a b", "delete 42", "delete c", "delete d"]);
});

test("a record or tombstone without its keys is only added, and counted", async () => {
  const table = merging("a", "b").add(
    '{"a":1,"b":{"x":1}}',
    '{"a":1}',
    '{"a":"x","b":{"x":1}}',
    '{"a":1,"b":{"x":"y"}}',
    "?",
  );
  table.add({ key: "1" }, { key: '{"a":1}' }, { key: null }, { key: '{"b":{"x":2},"a":1}' });
  expect(await changes(table, "a, b.x")).toEqual([
    "upsert 1 1",
    "insert 1",
    "insert 1",
    "insert 1",
    "insert",
    "insert",
    "insert",
    "insert",
    "delete 1 2",
  ]);
});

test("the record's key can be the merge key, in both formats", async () => {
  const records = [{ key: "a", value: "{}" }, { key: "a" }, { value: "{}" }];
  expect(await changes(merging("_key").add(...records), "_key")).toEqual(["upsert a", "delete a", "insert"]);
  const raw = new GatheredTable(duck, { format: "raw", mergeKeys: ["key"] }).add(...records);
  expect(await changes(raw, "key")).toEqual(["upsert a", "delete a", "insert"]);
});

test("a key's type is not guessed before a record shows it", async () => {
  const table = await merging("id").commit({ key: "7" }, "?");
  expect([table.types(), await table.query("_korvet_action")]).toEqual(["", ["insert"]]);
  expect(await changes(table.add('{"id":"7"}'), "id")).toEqual(["upsert 7"]);
});

test("a record that waits for a wider column keeps its turn", async () => {
  const table = await merging("id").commit('{"id":1,"n":1}');
  table.add('{"id":1,"n":0.5}', '{"id":1,"n":2}', '{"id":18446744073709551615}', { key: "18446744073709551615" });
  expect(await changes(table, "id, n")).toEqual([
    "upsert 1 0.5",
    "upsert 1 2.0",
    "upsert 18446744073709551615",
    "delete 18446744073709551615",
  ]);
});

test("a key that no column can be called is refused", () => {
  expect(() => merging("user.id")).toThrow('The merge key "user.id" cannot be a column\'s name.');
  expect(() => new GatheredTable(duck, { format: "raw", mergeKeys: ["id"] })).toThrow("not a column of the raw format");
});
