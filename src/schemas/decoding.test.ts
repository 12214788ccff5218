import { describe, expect, test } from "vitest";
import { showRecord } from "./decoding.ts";
import { identify } from "./identity.ts";
import { parseSchema } from "./parsing.ts";
import { serialize } from "./protobuf/forms.ts";
import type { SchemaType } from "./schema.ts";

const source = (schemaType: SchemaType, schema: unknown) => ({
  schemaType,
  schema: typeof schema === "string" ? schema : JSON.stringify(schema),
  references: [],
});
const parse = (type: SchemaType, schema: unknown) =>
  parseSchema(source(type, schema), { byVersion: async () => undefined });
const proto = (body: string, head = "") => `syntax = "proto3"; ${head} message M { ${body} }`;
const record = (...types: unknown[]) => ({
  type: "record",
  name: "R",
  fields: types.map((type, at) => ({ name: `f${at}`, type })),
});
const many = (count: number, make: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => make(at + 1)).join(" ");

async function show(type: SchemaType, schema: unknown, hex: string) {
  const shown = await showRecord(Buffer.from(`0000000001${hex}`, "hex"), () => parse(type, schema));
  return shown && ("text" in shown ? shown.text : shown.problem);
}

describe("a record is shown exactly", () => {
  test.each([
    [{ type: "long" }, "ffffffffffffffffff01", "-9223372036854775808"],
    [{ type: "float" }, "cdcccc3d", "0.1"],
    [{ type: "bytes", logicalType: "decimal", precision: 4, scale: 3 }, "fb", "-0.005"],
    [record("bytes"), "02fb", '{"f0":"+w=="}'],
    [{ type: "long", logicalType: "timestamp-micros" }, "01", '"1969-12-31T23:59:59.999999Z"'],
    [{ type: "long", logicalType: "timestamp-millis" }, "feffffffffffffffff01", "9223372036854775807"],
    [{ type: "int", logicalType: "date" }, "02", '"1970-01-02"'],
    [{ type: "int", logicalType: "time-millis" }, "02", '"00:00:00.001"'],
    [{ type: "array", items: "int" }, "030402040206" + "00", "[1,2,3]"],
  ])("Avro %j", async (schema, hex, text) => expect(await show("AVRO", schema, hex)).toBe(text));

  const [map, a, b] = ["map<string, bool> m = 1;", "message A { uint64 a = 1; }", "message B { uint64 b = 1; }"];
  test.each([
    ["as Java counts", map + a + b, "00", '{"a":18446744073709551615}'],
    ["as protoc counts", map + a + b, "04", '{"b":18446744073709551615}'],
    ["as protoc counts", map + a, "02", '{"a":18446744073709551615}'],
    ["as both count", a + b + map, "02", '{"b":18446744073709551615}'],
    ["by neither, if they differ", map + a + b, "02", "It is a p.M.B or a p.M.A"],
  ])("a Protobuf message beside a map is found %s", async (_, body, index, text) => {
    expect(await show("PROTOBUF", proto(body, "package p;"), `0400${index}08ffffffffffffffffff01`)).toContain(text);
  });

  test("a descriptor keeps its messages' positions when it is served as text", async () => {
    const descriptor = serialize((await parse("PROTOBUF", proto(a + b + map))).file);
    const { schema } = await identify(source("PROTOBUF", descriptor), await parse("PROTOBUF", descriptor));
    expect(await show("PROTOBUF", schema, "0400020807")).toBe('{"b":7}');
  });
});

describe("a hostile record is refused", () => {
  const nested = (depth: number) => {
    let bytes = Buffer.alloc(0);
    for (let at = 0; at < depth; at++)
      bytes = Buffer.concat([Buffer.from([10, (bytes.length & 127) | 128, bytes.length >> 7]), bytes]);
    return bytes.toString("hex");
  };
  test.each<[string, SchemaType, unknown, string, string]>([
    ["2^62 nulls", "AVRO", { type: "array", items: "null" }, "feffffffffffffff7f", "over 200000 values"],
    ["a string of 2^40 bytes", "AVRO", { type: "string" }, "808080808040", "ends too soon"],
    ["a record that is its own field", "AVRO", record("R"), "", "nested more than 100"],
    ["a branch too far", "AVRO", ["null"], "02", "choice 1"],
    ["bytes left over", "AVRO", { type: "int" }, "0000", "goes on for 1 bytes"],
    ["a vast scale", "AVRO", { type: "bytes", logicalType: "decimal", scale: 1e9 }, "0201", "1000 places"],
    ["deep messages", "PROTOBUF", proto("M m = 1;"), `00${nested(200)}`, "nested more than 100"],
    ["deep unknown groups", "PROTOBUF", proto(""), `00${"0b".repeat(10_000)}`, "nested more than 100"],
    [
      "wide empty messages",
      "PROTOBUF",
      proto(many(200, (at) => `repeated M f${at} = ${at};`)),
      `00${"0a00".repeat(10_000)}`,
      "too many values",
    ],
    ["fields hidden in a number", "PROTOBUF", proto("int32 a = 1; M m = 2;"), "000a021200", "not of its schema's type"],
    ["a cut message", "PROTOBUF", proto("string s = 1;"), "000a7f", "not Protobuf"],
    ["no such message", "PROTOBUF", proto(""), "0202", "does not have"],
    ["deep JSON", "JSON", {}, "5b".repeat(5000) + "5d".repeat(5000), "nested more than 100"],
  ])("%s", async (_, type, schema, hex, problem) => expect(await show(type, schema, hex)).toContain(problem));
});

test.each<[SchemaType, unknown, string]>([
  ["AVRO", "{", "not JSON"],
  ["AVRO", record("Missing"), "Missing is not defined"],
  ["AVRO", ["int", "int"], "int twice"],
  ["AVRO", { type: "record", name: "R", fields: [{ name: "a);process.exit(", type: "int" }] }, "not a valid name"],
  ["AVRO", "[".repeat(100_000) + "]".repeat(100_000), "nested more than 100"],
  ["AVRO", { type: "int", doc: "x".repeat(1 << 20) }, "over 1 MiB"],
  ["AVRO", { type: "int", x: Array(100_000).fill(0) }, "over 100000 JSON values"],
  ["JSON", { $id: "a/".repeat(950), anyOf: Array(3000).fill({ $ref: "#" }) }, "too long in all"],
  ["JSON", { $ref: "file:///schema.json" }, "Nothing is fetched"],
  ["JSON", { $ref: "#/constructor" }, "Nothing is fetched"],
  ["JSON", { properties: { a: { type: "text" } } }, "keyword type"],
  ["PROTOBUF", "message {", "not valid Protobuf"],
  ["PROTOBUF", "AAAA", "not valid Protobuf"],
  ["PROTOBUF", proto("Missing m = 1;"), "Missing is not defined"],
  ["PROTOBUF", proto("", 'import "../other.proto";'), "not among its references"],
  ["PROTOBUF", proto("int32 a = 1; int32 b = 1;"), "duplicate id"],
  ["PROTOBUF", proto(many(10_000, (at) => `bool f${at} = ${at};`)), "too many declarations"],
  ["PROTOBUF", proto(`option (a) = { ${"a 1 ".repeat(10_000)} };`), "too many declarations"],
  [
    "PROTOBUF",
    proto(many(30, (at) => `oneof o${at} { ${many(100, (n) => `bool f${at}_${n} = ${100 * at + n};`)} }`)),
    "too many declarations",
  ],
  [
    "PROTOBUF",
    proto(`option (a) = { ${`${"x".repeat(9000)} { `.repeat(20)} ${"a 1 ".repeat(500)} ${"}".repeat(21)};`),
    "or option",
  ],
  [
    "PROTOBUF",
    proto(
      "",
      many(20, (at) => `option features.a${at} = { b { ${"c 1 ".repeat(300)} } };`),
    ),
    "or option",
  ],
  ["PROTOBUF", proto("", `package ${"a.".repeat(31)}a;`), "32 parts"],
  // A descriptor of an enum with 20,001 values.
  ["PROTOBUF", Buffer.from(`2aa88d060a0145${"12030a0141".repeat(20_001)}`, "hex").toString("base64"), "enum values"],
  ["AVRO", { ...record(), namespace: "a".repeat(900), aliases: Array(3000).fill("a") }, "too long in all"],
])("%s schema %# is refused", (type, schema, problem) => expect(parse(type, schema)).rejects.toThrow(problem));

test.each<[SchemaType, unknown, unknown, string]>([
  ["AVRO", { ...record("int"), name: "a.R" }, { ...record({ type: "int" }), namespace: "a" }, "exact"],
  ["AVRO", '{"type":"long","x":9223372036854775807}', '{"type":"long","x":9223372036854775806}', "none"],
  ["AVRO", record("int"), { ...record("int"), doc: "New" }, "none"],
  ["JSON", '{ "title": "a b" }', '{"title":"a b"}', "exact"],
  ["JSON", { title: "", type: "null" }, { type: "null", title: "" }, "normal"],
  ["PROTOBUF", proto("M m = 1; // Why\r\n"), proto("M m=1;"), "exact"],
  ["PROTOBUF", proto("M m = 1; bool b = 2;"), proto("bool b = 2; .M m = 1;"), "normal"],
  ["PROTOBUF", proto(""), proto("", 'option java_package = "a";'), "shape"],
  ["PROTOBUF", proto("message A {} message B {}"), proto("message B {} message A {}"), "none"],
])("%s pair %# has the likeness that is expected", async (type, a, b, likeness) => {
  const [one, other] = await Promise.all(
    [a, b].map(async (schema) => identify(source(type, schema), await parse(type, schema))),
  );
  expect((["exact", "normal", "shape"] as const).find((key) => one![key] && one![key] === other![key]) ?? "none").toBe(
    likeness,
  );
});

test("the name of a Protobuf option cannot reach a built-in function", async () => {
  const options =
    'option features.toString.mark = 1; option features.a = "text"; option features.a.trim.mark = 1; option (b).valueOf.mark = 1;';
  await parse("PROTOBUF", proto(options, "package toString.valueOf;"));
  for (const [owner, name] of [
    [{}, "toString"],
    [{}, "valueOf"],
    ["", "trim"],
  ] as const)
    expect(Object.keys(Reflect.get(Object(owner), name))).toEqual([]);
});

test("a .proto file may extend its own message, which gains no field by it", async () => {
  const schema = "message M { optional int32 a = 1; extensions 2; } extend M { optional int32 b = 2; }";
  expect(await show("PROTOBUF", schema, "0008071009")).toBe('{"a":7}');
});
