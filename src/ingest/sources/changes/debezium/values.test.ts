import { expect, test } from "vitest";
import { testDuck } from "../../../../../test/support/workshop.ts";
import { quoteText } from "../../../../delta/duck-text.ts";
import { arrayOf } from "../../../../delta/schema.ts";
import { decoderOf, placeholderTest, UNSURE, valueSql } from "./values.ts";

const duck = await testDuck();
const money = { type: "decimal(12,2)", sourceType: "numeric", declaredScale: 2 };
const whole = { type: "decimal(20,0)", sourceType: "bigint unsigned", declaredScale: 0 };
const unsized = { type: "decimal(38,18)", sourceType: "numeric" };
const micros = { type: "timestamp_ntz", sourceType: "timestamp", fractionDigits: 6 };
const millis = { ...micros, fractionDigits: 3 };
const bytes = { type: "binary", sourceType: "bytea" };
const scaled = (scale: number) => ({ type: "bytes", parameters: { scale: String(scale) } });
const time = (name: string) => ({ type: "int64", name: `io.debezium.time.${name}` });

test.each([
  [money, scaled(2), "BM4=", "12.30"],
  [money, scaled(1), "ew==", "12.30"],
  [money, scaled(3), "BNI=", UNSURE],
  [money, undefined, "+w==", "-0.05"],
  [money, undefined, "-12.3", "-12.30"],
  [money, { type: "string" }, "1234", "1234.00"],
  [money, undefined, "1234", UNSURE],
  [money, undefined, 12.3, "12.30"],
  [money, undefined, "10000000000.00", UNSURE],
  [unsized, undefined, { scale: 2, value: "AJY=" }, "1.500000000000000000"],
  [unsized, undefined, "1234", "1234.000000000000000000"],
  [unsized, { type: "double" }, 0.1, UNSURE],
  [whole, undefined, 9007199254740993n, "9007199254740993"],
  [whole, undefined, -1, UNSURE],
  [{ type: "long", sourceType: "int8" }, undefined, -9223372036854775808n, "-9223372036854775808"],
  [{ type: "short", sourceType: "int2" }, undefined, 32768, UNSURE],
  [{ type: "boolean", sourceType: "tinyint" }, undefined, 2, "true"],
  [{ type: "double", sourceType: "float8" }, undefined, -0, "-0.0"],
  [{ type: "float", sourceType: "float4" }, undefined, "-Infinity", "-inf"],
  [{ type: "date", sourceType: "date" }, undefined, -719162, "0001-01-01"],
  [{ type: "date", sourceType: "date" }, undefined, "2024-02-29Z", "2024-02-29"],
  [{ type: "date", sourceType: "year" }, undefined, 2024, UNSURE],
  [micros, time("MicroTimestamp"), 1, "1970-01-01 00:00:00.000001"],
  [micros, time("MicroTimestamp"), 253402300799999999n, "9999-12-31 23:59:59.999999"],
  [micros, time("MicroTimestamp"), 9223372036825200000n, UNSURE],
  [micros, time("NanoTimestamp"), 1700000000000001000n, "2023-11-14 22:13:20.000001"],
  [micros, time("NanoTimestamp"), 1700000000000000001n, UNSURE],
  [micros, time("Timestamp"), 1700000000000, UNSURE],
  [micros, undefined, 1700000000000001, "2023-11-14 22:13:20.000001"],
  [micros, undefined, 1700000000000, UNSURE],
  [millis, undefined, 1700000000001, "2023-11-14 22:13:20.001"],
  [millis, undefined, 1700000000001000, UNSURE],
  [{ ...micros, sourceType: "time" }, undefined, 47655123456, "1970-01-01 13:14:15.123456"],
  [{ ...micros, type: "timestamp" }, undefined, "1969-12-31T23:59:59.5-01:00", "1970-01-01 00:59:59.5+00"],
  [bytes, { type: "bytes" }, "AP8Q", "\\x00\\xFF\\x10"],
  [bytes, undefined, "00ff", UNSURE],
  [{ type: "string", sourceType: "jsonb" }, { type: "string", name: "io.debezium.data.Json" }, "{}", "{}"],
  [{ type: "string", sourceType: "interval" }, undefined, "P1Y", UNSURE],
  [{ ...money, type: arrayOf("decimal(12,2)") }, { type: "array", items: scaled(2) }, ["BM4=", null], "[12.30, NULL]"],
])("%j with the schema %j reads %s", async (column, schema, value, expected) => {
  const text = decoderOf(column, schema)(value);
  const read = async (sql: string) =>
    (await duck.all(`SELECT (${valueSql(column.type, sql)})::VARCHAR AS text`))[0].text;
  expect(text === UNSURE ? text : await read(quoteText(text))).toBe(expected);
});

test("knows the placeholder of an unchanged value in each form", () => {
  const isPlaceholder = placeholderTest("gone");
  const forms = ["gone", "Z29uZQ==", '{"gone":"gone"}', ["gone"], [103, 111, 110, 101]];
  expect(forms.filter(isPlaceholder)).toEqual(forms);
  expect(["gone ", "", null, [], ["gone", "gone"], [103, 111, 110, 100]].filter(isPlaceholder)).toEqual([]);
});
