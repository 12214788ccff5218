import fc from "fast-check";
import { expect, test } from "vitest";
import { boundText, parseBound } from "./bounds.ts";
import { sparkCuts } from "./spark-cuts.ts";

// As Spark 4.1.1 computes them.
test.each([
  [1n, 100n, 4, [27n, 51n, 75n]],
  [1n, 4n, 10, [2n, 3n]],
  [0n, 19n, 10, [6n, 7n, 8n, 9n, 10n, 11n, 12n, 13n, 14n]],
  [0n, 10n, 3, [3n, 6n]],
  [1n, 11n, 3, [5n, 8n]],
  [-39_906_985_432n, 6_725_923_367n, 4, [-28_248_758_231n, -16_590_531_032n, -4_932_303_833n]],
  [5n, 5n, 8, []],
  [5n, 6n, 8, []],
  [1n, 100n, 1, []],
])("%s to %s in %i is cut where Spark cuts it", (lower, upper, count, cuts) => {
  expect(sparkCuts(lower, upper, count)).toEqual(cuts);
});

test("cuts rise, and lie within the bounds", () => {
  const bound = fc.oneof(fc.bigInt(-50n, 50n), fc.bigInt(-(2n ** 63n), 2n ** 63n));
  const property = fc.property(bound, bound, fc.integer({ min: 1, max: 40 }), (a, b, count) => {
    const [lower, upper] = a < b ? [a, b] : [b, a];
    const cuts = sparkCuts(lower, upper, count);
    expect(cuts.every((cut, index) => cut > (cuts[index - 1] ?? lower) && cut <= upper)).toBe(true);
  });
  fc.assert(property);
});

test.each([
  ["number", " +9007199254740993 ", "9007199254740993"],
  ["number", "-1,000,000", "-1000000"],
  ["number", "1_000", "1000"],
  ["number", "1.5E+6", "1500000"],
  ["number", "99.9", "99"],
  ["date", "2024/1/31", "2024-01-31"],
  ["date", "20240131", "2024-01-31"],
  ["date", "2024-02", "2024-02-01"],
  ["date", "31.01.2024", "2024-01-31"],
  ["date", "1/31/2024", "2024-01-31"],
  ["date", "02-JAN-2024", "2024-01-02"],
  ["date", "January 2, 2024", "2024-01-02"],
  ["date", "1969-12-31 23:00", "1969-12-31"],
  ["timestamp", "2024-01-31", "2024-01-31 00:00:00"],
  ["timestamp", "2024-01-31 12:05 AM", "2024-01-31 00:05:00"],
  ["timestamp", "1969-12-31 23:59:59.9999990", "1969-12-31 23:59:59.999999"],
  ["instant", "2024-01-31T18:30:10.50Z", "2024-01-31 18:30:10.5"],
  ["instant", "2024-01-01 01:00:00+05:30", "2023-12-31 19:30:00"],
] as const)("the %s %s is %s", (kind, typed, text) => {
  expect(boundText(kind, parseBound(kind, typed)!)).toBe(text);
});

test.each([
  ["number", ""],
  ["number", "1,5"],
  ["number", "2024-01-01"],
  ["date", "01/02/2024"],
  ["date", "2023-02-29"],
  ["date", "100"],
  ["timestamp", "2024-01-01 25:00"],
] as const)("the %s %j is refused", (kind, typed) => {
  expect(parseBound(kind, typed)).toBeUndefined();
});
