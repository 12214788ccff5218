import { expect, test } from "vitest";
import { parseDdl } from "../ddl.ts";
import { field, sparkType, struct } from "../schema.ts";
import { evolve } from "./evolve.ts";

const next = (stored, incoming) => sparkType(evolve(parseDdl(`a ${stored}`), parseDdl(`A ${incoming}`)).fields[0].type);

test.each([
  ["BIGINT", "INT", "BIGINT"],
  ["TINYINT", "BIGINT", "BIGINT"],
  ["FLOAT", "DOUBLE", "DOUBLE"],
  ["DOUBLE", "INT", "DOUBLE"],
  ["BIGINT", "DOUBLE", "DOUBLE"],
  ["BIGINT", "DECIMAL(38,20)", "DECIMAL(38,20)"],
  ["INT", "DECIMAL(4,2)", "DECIMAL(12,2)"],
  ["DECIMAL(38,2)", "BIGINT", "DECIMAL(38,2)"],
  ["DECIMAL(10,2)", "DECIMAL(10,4)", "DECIMAL(12,4)"],
  ["DECIMAL(38,9)", "DECIMAL(38,2)", "DECIMAL(38,2)"],
  ["DOUBLE", "DECIMAL(38,9)", "DECIMAL(38,9)"],
  ["ARRAY<STRUCT<x: INT, k: INT>>", "ARRAY<STRUCT<y: DATE, X: BIGINT>>", "ARRAY<STRUCT<x: BIGINT, k: INT, y: DATE>>"],
  ["MAP<INT, STRUCT<x: INT>>", "MAP<BIGINT, STRUCT<y: INT>>", "MAP<BIGINT, STRUCT<x: INT, y: INT>>"],
])("%s and %s give %s", (stored, incoming, expected) => {
  expect(next(stored, incoming)).toBe(expected);
});

test.each([
  ["STRING", "INT"],
  ["DOUBLE", "BIGINT"],
  ["INT", "FLOAT"],
  ["DECIMAL(38,30)", "BIGINT"],
  ["DECIMAL(10,2)", "DOUBLE"],
  ["TIMESTAMP", "TIMESTAMP_NTZ"],
  ["ARRAY<INT>", "INT"],
])("%s cannot take %s", (stored, incoming) => {
  expect(() => next(`STRUCT<b: ${stored}>`, `STRUCT<b: ${incoming}>`)).toThrow(
    `The column a.b is ${stored} in the table, but ${incoming} in the new rows.`,
  );
});

test("a schema that will do is returned itself", () => {
  const stored = parseDdl("Id BIGINT NOT NULL, s STRUCT<a: INT, b: INT>");
  expect(evolve(stored, parseDdl("s STRUCT<B: SMALLINT>, id INT"))).toBe(stored);
});

test("new fields allow NULL, and metadata is merged", () => {
  const stored = struct([field("a", "long", { comment: "kept", x: 1 })]);
  const incoming = struct([field("A", "long", { x: 2 }), { ...field("b", "date", { y: 3 }), nullable: false }]);
  expect(evolve(stored, incoming).fields).toEqual([
    field("a", "long", { comment: "kept", x: 2 }),
    field("b", "date", { y: 3 }),
  ]);
});

test("names that differ only in case are refused", () => {
  expect(() => evolve(undefined, struct([field("a", "long"), field("A", "long")]))).toThrow("a and A have one name");
});
