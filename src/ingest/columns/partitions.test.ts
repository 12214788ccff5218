import { describe, expect, test } from "vitest";
import { LandedTable } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { parseDdl } from "../../delta/ddl.ts";

const duck = await testDuck();
const partitioned = (partitionBy, settings = {}) => new LandedTable(duck, { partitionBy, ...settings }).restart();
const values = (name, ...each) => each.map((value) => JSON.stringify({ [name]: value }));

describe("a partition column", () => {
  test("rescues text that would not read back the same", async () => {
    const misfits = ["", "__HIVE_DEFAULT_PARTITION__", "é".repeat(128), "a\0"];
    const fitting = ["../a b%", " ", "'".repeat(255)];
    const table = await (await partitioned(["P"])).commit(...values("p", ...misfits, ...fitting));
    expect(await table.query("p", "_rescued_data")).toEqual([
      ...values("p", ...misfits).map((json) => [null, json]),
      ...fitting.map((value) => [value, null]),
    ]);
    expect(table.misfits.rescued).toBe(4);
  });

  test("takes declared bytes only as UTF-8, and times from the year 1 to 9999", async () => {
    const table = await partitioned(["b", "t"], { schema: parseDdl("b BINARY, t TIMESTAMP") });
    await table.commit('{"b":"/w==","t":"0001-01-01"}', '{"b":"","t":"9999-12-31T23:59:59Z"}', '{"b":"w6k="}');
    expect(await table.query("decode(b)", "year(t)", "_rescued_data")).toEqual([
      [null, "1", '{"b":"/w=="}'],
      [null, "9999", '{"b":""}'],
      ["é", null, null],
    ]);
  });

  test("is never inferred as an array or a struct, and widens like any other", async () => {
    const table = await (await partitioned(["p"])).commit(...values("p", [1], { a: 1 }, 10));
    await (await table.restart()).commit('{"p":9.5}');
    expect(await table.query("p", "_rescued_data")).toEqual([
      [null, '{"p":[1]}'],
      [null, '{"p":{"a":1}}'],
      ["10.0", null],
      ["9.5", null],
    ]);
  });

  test("takes any value as text if the first rows lack it", async () => {
    const table = await (await partitioned(["p"])).commit("?", '{"a":1}');
    await table.commit('{"p":7}');
    await (await table.restart()).commit('{"P":true}', '{"p":""}');
    expect([table.typeOf("p"), await table.query("p")]).toEqual(["STRING", [[null], [null], ["7"], ["true"], [null]]]);
  });

  test("gets no type from an empty batch", async () => {
    const table = await (await partitioned(["p"])).commit();
    expect((await table.commit('{"p":7}')).typeOf("p")).toBe("BIGINT");
  });

  test("may be the record's key", async () => {
    const table = await partitioned(["_key"], { mergeKeys: ["_key"] });
    await table.commit({ key: "", value: '{"n":1}' }, { key: "a", value: '{"n":2}' }, { key: "b", value: '{"n":3}' });
    await table.commit({ key: "b" });
    expect(await table.query("_key", "n", "_rescued_data")).toEqual([
      [null, "1", expect.stringMatching(/^\{"#_key":"","#key":/)],
      ["a", "2", null],
    ]);
  });

  test("of the raw format adds _rescued_data when a key needs it", async () => {
    const table = await (await partitioned(["key"], { format: "raw" })).commit({ key: "a" });
    await table.commit({ key: [0xff] }, { key: "" });
    await table.commit({ key: "b" });
    expect(await table.query("key", "_rescued_data")).toEqual([
      ["a", null],
      [null, '{"#key":"/w=="}'],
      [null, '{"#key":""}'],
      ["b", null],
    ]);
  });

  test.each(["a.b", "_raw_value"])("cannot be called %s", async (name) => {
    await expect(partitioned([name])).rejects.toThrow(`The partition column "${name}" cannot be a column's name.`);
  });
});

test("merge keys and partition columns are added past the limit on fields", async () => {
  const table = await partitioned(["p"], { mergeKeys: ["id"] });
  const wide = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`f${index}`, true]));
  const { rows } = await table.add(JSON.stringify(wide), '{"other":1,"id":1,"p":1}').gatherer.take();
  expect(rows.schema.fields.slice(1000, -7)).toMatchObject([
    { name: "id", type: "long" },
    { name: "p", type: "long" },
  ]);
});

test("a batch is full at 5,000 partitions, and never has more than the writer takes", async () => {
  const table = await partitioned(["p", "_key"]);
  const record = (index) => ({ key: String(index % 100), value: `{"p":${Math.floor(index / 100)},"empty":[]}` });
  const records = Array.from({ length: 10_002 }, (_, index) => record(index));
  expect(table.add(...records.slice(0, 4999), record(0)).gatherer.isFull).toBe(false);
  expect(table.add(record(4999)).gatherer.isFull).toBe(true);
  const { rows, misfits } = await table.add(...records.slice(5000), record(1)).gatherer.take();
  const [found] = await duck.all(`
    SELECT count(DISTINCT (p, _key))::INT AS partitions, min(_rescued_data) FILTER (p IS NULL) AS rescued FROM (${rows.sql})`);
  expect(found).toEqual({ partitions: 10_000, rescued: '{"p":100,"empty":[],"#_key":"0"}' });
  expect([misfits.rescued, table.add(record(10_001)).gatherer.isFull]).toEqual([3, false]);
});
