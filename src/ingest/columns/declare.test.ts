import { expect, test } from "vitest";
import { GatheredTable } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { parseDdl } from "../../delta/ddl.ts";

const duck = await testDuck();
const declared = (ddl, stored?) => new GatheredTable(duck, { schema: parseDdl(ddl) }, stored);
const foreign = (ddl) => new GatheredTable(duck, {}, parseDdl(ddl));
const AT = "2024-03-01 10:00:00";

/** A type, what fits it with the value that is stored, and what does not fit. */
test.each([
  ["TINYINT", { "-128": "-128", "1.0": "1", "1e2": "100" }, ["128", "1.7", '"3"', "true"]],
  ["FLOAT", { "0.1": "0.1", '"NaN"': "nan" }, ["16777217", "3.14159265358979", "1e39"]],
  ["DOUBLE", { "0.10000000000000001": "0.1", '"-Infinity"': "-inf" }, ["9007199254740993", "0.1234567890123456789012"]],
  ["DECIMAL(5,2)", { '"999.99"': "999.99", "1.500": "1.50", "-25e-2": "-0.25" }, ["1000", "0.001", '"1,5"', '""']],
  ["BOOLEAN", { false: false }, ["0", '"true"']],
  ["STRING", { '"a"': "a", "1.50": "1.50", '{"a": [1]}': '{"a": [1]}' }, []],
  [
    "BINARY",
    { '"/w=="': Buffer.from([255]), '"_w"': Buffer.from([255]), '""': Buffer.alloc(0) },
    ['"not base64"', "1"],
  ],
  [
    "DATE",
    { '"1500-01-02"': "1500-01-02", 19783: "2024-03-01" },
    ['"2023-02-29"', '"01/02/2024"', `"${AT}"`, "20240301"],
  ],
  [
    "TIMESTAMP",
    {
      '"2024-03-01T12:00:00.123456000+02:00"': `${AT}.123456+00`,
      '"2024-03-01t04:30-0530"': `${AT}+00`,
      [`"${AT}"`]: `${AT}+00`,
      1709287200: `${AT}+00`,
      "1709287200.25": `${AT}.25+00`,
      1709287200001: `${AT}.001+00`,
      1709287200000001: `${AT}.000001+00`,
      "1709287200000001000": `${AT}.000001+00`,
    },
    [`"${AT}.1234567Z"`, "1709287200000000001", "20240301", "20240301100000", "-1709287200", '"2024-03-01T24:00:00Z"'],
  ],
  ["TIMESTAMP_NTZ", { [`"${AT}"`]: AT, [`"${AT}Z"`]: AT }, [`"${AT}+02:00"`]],
  ["ARRAY<TIMESTAMP>", { [`["${AT}",null]`]: [`${AT}+00`, null] }, ["{}"]],
  [
    "MAP<INT, STRUCT<b: BINARY>>",
    { '{"-1":{"b":"AA=="}}': [{ key: "-1", value: { b: Buffer.from([0]) } }], "{}": [] },
    ["[]"],
  ],
])("a declared %s takes only what it holds exactly", async (type, fits, misfits) => {
  const table = await declared(`v ${type}`).commit(
    ...[...Object.keys(fits), ...misfits].map((json) => `{"v":${json}}`),
  );
  expect((await table.rows()).map((row) => [row.v, row._rescued_data])).toEqual([
    ...Object.values(fits).map((value) => [value, null]),
    ...misfits.map((json) => [null, `{"v":${json}}`]),
  ]);
});

test("a map holds each key once", async () => {
  const table = await declared("m MAP<INT, INT>").commit('{"m":{"1":1,"01":2,"1":3,"2":"x"}}');
  expect(await table.rows()).toMatchObject([
    {
      m: [
        { key: "1", value: "3" },
        { key: "2", value: null },
      ],
      _rescued_data: '{"m.1#1":1,"m.01":2,"m.2":"x"}',
    },
  ]);
});

test("fields outside a schema add columns, and its NOT NULL blocks nothing", async () => {
  const table = declared("id INT NOT NULL, `first name` STRING, o STRUCT<x: INT NOT NULL>, _offset BIGINT");
  await table.commit('{"first name":"unknown","o":{"y":1},"more":true}');
  await table.restart().commit("not JSON");
  expect(table.types()).toBe("id INT, first_name STRING, o STRUCT<x: INT, y: BIGINT>, more BOOLEAN");
  expect(await table.column("first_name")).toEqual(["unknown", null]);
});

test("a column that a person named takes any letter case, and prefers its own", async () => {
  const table = await foreign("userid INT").commit('{"userId":1}', '{"userid":2,"USERID":3}');
  expect(await table.rows()).toMatchObject([{ userid: "1" }, { userid: "2", _rescued_data: '{"USERID#1":3}' }]);
});

test("another engine's column is never retyped", async () => {
  const table = await foreign("n BIGINT").commit('{"n":9.99}');
  expect([table.types(), await table.column("_rescued_data")]).toEqual(["n BIGINT", ['{"n":9.99}']]);
});

test("declaring an inferred column pins its type, and cannot change it", async () => {
  const { schema } = await new GatheredTable(duck).commit('{"o":{"n":1}}');
  expect((await declared("o STRUCT<n: BIGINT>", schema).commit('{"o":{"n":0.5}}')).misfits.rescued).toBe(1);
  expect(() => declared("o STRUCT<n: STRING>", schema)).toThrow(
    "declares o.n as STRING, but the table has it as BIGINT",
  );
});

test("another engine's NOT NULL rescues a struct, and stops at a column with the record's place", async () => {
  const table = await foreign("id INT NOT NULL, o STRUCT<x: INT NOT NULL>").commit('{"id":1,"o":{"x":null}}');
  expect(await table.rows()).toMatchObject([{ o: null, _rescued_data: '{"o":{"x":null}}' }]);
  await expect(table.commit('{"id":"x"}')).rejects.toThrow("column id is NOT NULL, and offset 1 of t-3 has no value");
});
