import { isUtf8 } from "node:buffer";
import fc from "fast-check";
import { expect, test } from "vitest";
import { GatheredTable, isNumeric } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { pathStep } from "./rescued.ts";
import { Scanner } from "./scanner.ts";

const duck = await testDuck();

const digits = (maxLength) =>
  fc.string({ unit: fc.constantFrom(..."00123456789".split("")), minLength: 1, maxLength, size: "max" });
const number = fc.oneof(
  fc.integer({ min: -99, max: 99 }).map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.integer().map((value) => String(value / 7)),
  fc.constantFrom("-0", "9007199254740993", "-9223372036854775809", "1E+2", "0e9", "1e-400", "2.50"),
  fc
    .tuple(digits(24), digits(22), fc.constantFrom("", "", "e-7", "E3"))
    .map(([whole, part, power]) => `${BigInt(whole)}.${part}${power}`),
);
const text = fc.string({ unit: "binary", maxLength: 6 }).map((value) => JSON.stringify(value));
const name = fc.constantFrom("a", "A", "a.b", "", "_key", "é\n").map((value) => JSON.stringify(value));
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, number, number, text, fc.constantFrom("null", "true"), tie("array"), tie("object")),
  array: fc.array(tie("value"), { maxLength: 3 }).map((values) => `[${values.join(" , ")}]`),
  object: fc
    .tuple(
      fc.uniqueArray(fc.tuple(name, tie("value")), { selector: ([key]) => key, maxLength: 3 }),
      fc.array(number, { maxLength: 2 }),
    )
    .map(
      ([members, numbers]) => `{\n${[...members.map((pair) => pair.join(":")), `"n": [${numbers.join()}]`].join()}}`,
    ),
}));
const damaged = fc
  .tuple(object, fc.nat(), fc.oneof(fc.constantFrom(...Buffer.from('"\\,:{}[]0.e- u\n')), fc.nat(255)))
  .map(([json, at, byte]) => {
    const bytes = Buffer.from(json);
    return bytes.fill(byte, at % bytes.length, (at % bytes.length) + 1);
  });

/** One spelling for each number, as digits and a power of ten. */
function exact(numeral) {
  const [, sign, whole, part = "", power = 0] = /^(-?)(\d*)(?:\.(\d+))?(?:e(.+))?$/i.exec(numeral);
  const all = (whole + part).replace(/^0+/, "");
  const significant = all.replace(/0+$/, "");
  return significant
    ? `number ${sign}${significant}e${Number(power) - part.length + all.length - significant.length}`
    : "number 0";
}

const parseExactly = (json) =>
  JSON.parse(
    json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) => (token[0] === '"' ? token : `"${exact(token)}"`)),
  );

/** All that a value says, by path. A null says no more than an absence does. */
function facts(value, path = "") {
  if (value === null) return [];
  if (typeof value !== "object") return [`${path} = ${value}`];
  const parts = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  const shape = `${path} is ${Array.isArray(value) ? value.length : "an object"}`;
  return [shape, ...parts.flatMap(([step, part]) => facts(part, path + pathStep(step, path === "")))];
}

function asJson(value, type) {
  if (value === null || typeof type === "string") return value !== null && isNumeric(type) ? exact(value) : value;
  if (type.type === "array") return value.map((element) => asJson(element, type.elementType));
  const inferred = type.fields.filter(({ metadata }) => metadata["korvet.inferred"]);
  return Object.fromEntries(
    inferred.map((each) => [each.metadata["korvet.jsonName"] ?? each.name, asJson(value[each.name], each.type)]),
  );
}

const byText = (one, other) => (one < other ? -1 : Number(one > other));

function isJson(bytes) {
  try {
    JSON.parse(bytes.toString());
    return isUtf8(bytes);
  } catch {
    return false;
  }
}

test("any values, however they are split into batches, can be put together again", async () => {
  const value = fc.oneof(
    { weight: 8, arbitrary: object },
    fc.uint8Array(),
    object.map((json) => json.slice(0, -1)),
  );
  const batch = fc.record({ values: fc.array(value, { maxLength: 8 }), restarts: fc.boolean() });
  const property = fc.asyncProperty(fc.array(batch, { minLength: 1, maxLength: 3 }), async (batches) => {
    const table = new GatheredTable(duck);
    for (const { values, restarts } of batches) await (restarts ? table.restart() : table).commit(...values);
    const rebuilt = (await table.rows()).map((row) => {
      const rescued = Object.entries(parseExactly(row._rescued_data ?? "{}")).flatMap(([path, json]) =>
        facts(json, path),
      );
      return row._raw_value ?? [...facts(asJson(row, table.schema)), ...rescued].sort(byText);
    });
    await table.drop();
    const sent = batches.flatMap(({ values }) => values.map((each) => Buffer.from(each)));
    expect(rebuilt).toEqual(
      sent.map((each) => (each[0] === 0x7b && isJson(each) ? facts(parseExactly(String(each))).sort(byText) : each)),
    );
  });
  await fc.assert(property, { numRuns: 25 });
});

test("a record that teaches its columns gives the same row as when they are known", async () => {
  const property = fc.asyncProperty(object, async (json) => {
    const table = await new GatheredTable(duck).commit(json, json);
    const [first, second] = await table.rows();
    await table.drop();
    expect({ ...second, _offset: "0" }).toEqual(first);
  });
  await fc.assert(property, { numRuns: 20 });
});

test("the scanner and the copier take for JSON what JSON.parse does", async () => {
  const values = fc.sample(damaged, 600);
  const scanner = new Scanner();
  expect(values.map((bytes) => scanner.scan(bytes, () => scanner.skipValue()))).toEqual(values.map(isJson));
  const { rows } = await new GatheredTable(duck).add(...values).gatherer.take();
  const landed = await duck.all(`SELECT _raw_value IS NULL AS v FROM (${rows.sql}) ORDER BY _offset`);
  expect(landed.map(({ v }) => v)).toEqual(values.map(isJson));
});
