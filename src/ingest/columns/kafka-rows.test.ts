import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { GatheredTable } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { MIB } from "../../base/units.ts";
import { parseDdl } from "../../delta/ddl.ts";
import { Duck } from "../../delta/duck.ts";
import { sparkType } from "../../delta/schema.ts";

const duck = await testDuck();
const table = (format?, schema?) => new GatheredTable(duck, format, schema);
const bytes = (...values) => Buffer.from(values);

describe("the envelope", () => {
  const record = {
    key: "k",
    value: '{"a":1}',
    offset: 2 ** 53 - 1,
    timestampMs: 1_700_000_000_007,
    headers: [
      { key: "h\n", value: bytes(0, 255) },
      { key: "h\n", value: null },
    ],
  };

  test("stands beside the JSON's columns", async () => {
    expect(await (await table().commit(record)).rows()).toEqual([
      {
        a: "1",
        _key: "k",
        _partition: "3",
        _offset: "9007199254740991",
        _timestamp: "2023-11-14 22:13:20.007+00",
        _headers: record.headers,
        _rescued_data: null,
        _raw_value: null,
      },
    ]);
  });

  test("is Spark's in the raw format", async () => {
    const raw = await table({ format: "raw" }).commit({ key: "", timestampMs: -1 }, record);
    expect(raw.types()).toBe(
      "key BINARY, value BINARY, topic STRING, partition INT, offset BIGINT, timestamp TIMESTAMP, timestampType INT, " +
        "headers ARRAY<STRUCT<key: STRING, value: BINARY>>",
    );
    expect(await raw.rows()).toMatchObject([
      { key: bytes(), value: null, timestamp: "1969-12-31 23:59:59.999+00", headers: null },
      { value: Buffer.from('{"a":1}'), topic: "t", timestampType: "0", headers: record.headers },
    ]);
  });

  test("spells no two keys alike", async () => {
    const keys = ['é "x"', "", null, bytes(255), bytes(0, 0, 0, 1), "base64:/w=="];
    const landed = await table().commit(...keys.map((key) => ({ key })));
    expect(await landed.column("_key")).toEqual([
      'é "x"',
      "",
      null,
      "base64:/w==",
      "base64:AAAAAQ==",
      "base64:YmFzZTY0Oi93PT0=",
    ]);
    expect(landed.misfits).toEqual({ rescued: 0, malformed: 0 });
  });

  test("rescues a timestamp that is past any calendar", async () => {
    const landed = await table().commit({ value: "{}", timestampMs: 1.7e18 });
    expect(await landed.rows()).toMatchObject([
      { _timestamp: null, _rescued_data: '{"#_timestamp":1700000000000000000}' },
    ]);
  });
});

describe("inference", () => {
  test("types each field, and adds new ones after a restart", async () => {
    const landed = await table().commit('\ufeff{\r\n "s": "a\\u0000\\ud83d\\ude00", "n": 1, "o": {"x": [1.5]}\n}\n');
    await landed.restart().commit('{"o":{"y":true},"l":[{"a":1},null,{"b":"c"}],"n":null}');
    expect(landed.types()).toBe(
      "s STRING, n BIGINT, o STRUCT<x: ARRAY<DOUBLE>, y: BOOLEAN>, l ARRAY<STRUCT<a: BIGINT, b: STRING>>",
    );
    expect(await landed.rows()).toMatchObject([
      { s: "a\0😀", n: "1", o: { x: ["1.5"], y: null }, l: null },
      { s: null, n: null, o: { x: null, y: true }, l: [{ a: "1", b: null }, null, { a: null, b: "c" }] },
    ]);
    expect(landed.misfits.rescued).toBe(0);
  });

  test("lets an empty value wait for a type until the batch ends", async () => {
    const landed = await table().commit('{"a":[],"b":{},"c":null,"d":[null]}', '{"a":["x"],"b":{"y":1}}');
    expect(landed.types()).toBe("a ARRAY<STRING>, b STRUCT<y: BIGINT>");
    expect((await landed.rows())[0]).toMatchObject({ a: [], b: { y: null }, _rescued_data: '{"d":[null]}' });
  });

  test("does not count an empty value that only lacks a type", async () => {
    const landed = await table().commit('{"n":1,"tags":[],"more":{}}', '{"n":[]}');
    expect(await landed.column("_rescued_data")).toEqual(['{"tags":[],"more":{}}', '{"n":[]}']);
    expect(landed.misfits.rescued).toBe(1);
  });

  test("rescues misfits by path, as they were written", async () => {
    const landed = await table().commit(
      '{"n":1,"o":{"a.b":"x"},"l":[1]}',
      '{"n":"3","o":{"a.b":1.50},"l":[2,{ "z":1 },3]}',
    );
    expect((await landed.rows())[1]).toMatchObject({
      n: null,
      l: ["2", null, "3"],
      _rescued_data: '{"n":"3","o[\\"a.b\\"]":1.50,"l[1]":{ "z":1 }}',
    });
    expect(landed.misfits).toEqual({ rescued: 1, malformed: 0 });
  });

  test("keeps the bytes of what is not a JSON object, and learns nothing from them", async () => {
    const texts = [
      "",
      "[1]",
      "null",
      '{"a":1',
      '{"a":1}{"a":2}',
      '{"a":"\\ud800"}',
      '{"a":01}',
      '{"a":NaN}',
      '{"a":1,}',
      '{"a":1}\0',
    ];
    const values = [
      ...texts.map((text) => Buffer.from(text)),
      bytes(0, 0, 0, 0, 1, 2),
      Buffer.from('{"a":"\xff"}', "latin1"),
    ];
    const landed = await table().commit(...values);
    expect(await landed.column("_raw_value")).toEqual(values);
    expect(landed.types()).toBe("");
    expect(landed.misfits).toEqual({ rescued: 12, malformed: 12 });
  });

  test("gives awkward names columns of their own, the same after a restart", async () => {
    const names = [
      "id",
      "ID",
      "a b",
      "a.b",
      "",
      "__proto__",
      "_offset",
      "_change_type",
      "_korvet_action",
      "it's\"",
      "0",
    ];
    const json = (order) => `{${order.map((name) => `${JSON.stringify(name)}:${names.indexOf(name)}`)}}`;
    const landed = await table().commit(json(names));
    await landed.restart().commit(json(names.toReversed()));
    const columns = [
      "id",
      "ID_2",
      "a_b",
      "a_b_2",
      "_",
      "__proto__",
      "_offset_2",
      "_change_type_2",
      "json_korvet_action",
      "it's\"",
      "0",
    ];
    expect(landed.types()).toBe(columns.map((name) => `${name} BIGINT`).join(", "));
    const row = columns.map((_, index) => BigInt(index));
    expect(await landed.query(`[${columns.map((name) => `"${name.replace('"', '""')}"`).join()}]`)).toEqual([row, row]);
  });

  test("takes the last of a name that comes twice, and rescues the others", async () => {
    const landed = await table().commit('{"a":"x","a":1,"\\u0061":2}');
    expect(await landed.rows()).toMatchObject([{ a: "2", _rescued_data: '{"a#1":"x","a#2":1}' }]);
  });
});

describe("limits", () => {
  const wide = (count) =>
    JSON.stringify(Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, index])));

  test("stop a runaway schema", async () => {
    const { rows } = await table()
      .add(`{"ids":${wide(257)}}`, wide(744))
      .gatherer.take();
    expect(rows.schema.fields[0].type.fields).toHaveLength(256);
    expect(await duck.all(`SELECT _rescued_data AS r FROM (${rows.sql})`)).toEqual([
      { r: '{"ids.k256":256}' },
      { r: '{"k743":743}' },
    ]);
  });

  test("rescue what is too deep or has too long a name", async () => {
    const nest = (depth) => `${"[".repeat(depth)}1${"]".repeat(depth)}`;
    const rest = `"b":${nest(17)},"c":${nest(100_000)},"${"n".repeat(256)}":1`;
    const landed = await table().commit(`{"a":${nest(16)},${rest}}`);
    expect(landed.types()).toBe(`a ${"ARRAY<".repeat(16)}BIGINT${">".repeat(16)}`);
    expect(await landed.column("_rescued_data")).toEqual([`{${rest}}`]);
  });

  test("rescue an array whole rather than let its paths dwarf it", async () => {
    const json = `{"a_long_name":["x",${Array(5000).fill(1).join()}]}`;
    expect(await (await table().commit(json)).column("_rescued_data")).toEqual([json]);
  });

  test("leave room for a value that DuckDB's own limit could not hold", async () => {
    const small = await Duck.open({ scratchDir: tmpdir(), memoryBytes: 32 * MIB });
    onTestFinished(() => small.close());
    const { gatherer } = new GatheredTable(small).add('{"a":"x"}', `{"a":"${"y".repeat(20 * MIB)}"}`);
    const { rows } = await gatherer.take();
    expect(await small.all(`SELECT sum(strlen(a))::INT AS n FROM (${rows.sql})`)).toEqual([{ n: 20 * MIB + 1 }]);
    await gatherer.close();
    expect(await small.all("SELECT current_setting('memory_limit') AS own")).toEqual([{ own: "32.0 MiB" }]);
  });
});

describe("batches", () => {
  test("have the known columns when empty", async () => {
    const { rows } = await table({ schema: parseDdl("a MAP<STRING, INT>") }).gatherer.take();
    expect(sparkType(rows.schema.fields[0].type)).toBe("MAP<STRING, INT>");
    expect([rows.count, await duck.all(rows.sql)]).toEqual([0, []]);
  });

  test("stay as they were taken while more is gathered, and leave no file", async () => {
    const files = readdirSync(duck.scratch.path);
    const landed = table().add('{"a":1}');
    const { rows } = await landed.gatherer.take();
    landed.add(`{"b":"${"x".repeat(MIB)}"}`);
    expect(await duck.all(`SELECT a FROM (${rows.sql})`)).toEqual([{ a: 1n }]);
    await Promise.all([rows.release(), landed.gatherer.close()]);
    expect(readdirSync(duck.scratch.path)).toEqual(files);
  });

  test("are refused once another writer has changed the columns", async () => {
    const landed = table().add('{"a":1.5}');
    landed.schema = parseDdl("a INT");
    await expect(landed.gatherer.take()).rejects.toThrow("Another writer has changed the table's columns");
  });
});
