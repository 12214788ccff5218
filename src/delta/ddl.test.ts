import { expect, test } from "vitest";
import { UserError } from "../base/user-error.ts";
import { parseDdl } from "./ddl.ts";
import { sparkType } from "./schema.ts";

test.each([
  ["id BIGINT, tags ARRAY<STRING>", "id: BIGINT, tags: ARRAY<STRING>"],
  [
    "a struct<x: int, y array<array<long>>>, m Map<String,Real>",
    "a: STRUCT<x: INT, y: ARRAY<ARRAY<BIGINT>>>, m: MAP<STRING, FLOAT>",
  ],
  [
    "`a b``c` VARCHAR(20), größe dec, n numeric(5), d DECIMAL( 10 , 2 )",
    "`a b``c`: STRING, `größe`: DECIMAL(10,0), n: DECIMAL(5,0), d: DECIMAL(10,2)",
  ],
  [
    "struct STRING, comment byte, date DATE, t timestamp_ltz",
    "struct: STRING, comment: TINYINT, date: DATE, t: TIMESTAMP",
  ],
  ["STRUCT<a: TIMESTAMP_NTZ, b: BINARY>", "a: TIMESTAMP_NTZ, b: BINARY"],
  ["\ufeff(\r\n\ta INT, -- the first\r\n\r\n /* next */ b\u00a0short,\r\n);\r\n", "a: INT, b: SMALLINT"],
])("reads %j", (ddl, fields) => {
  expect(sparkType(parseDdl(ddl))).toBe(`STRUCT<${fields}>`);
});

test("keeps NOT NULL and comments", () => {
  expect(parseDdl(`id INT not null COMMENT 'it''s, \\'ours\\'', b INT comment "x" NULL`).fields).toEqual([
    { name: "id", type: "integer", nullable: false, metadata: { comment: "it's, 'ours'" } },
    { name: "b", type: "integer", nullable: true, metadata: { comment: "x" } },
  ]);
});

test.each([
  ["", "ends where a column name belongs, at character 1."],
  ["id BIGNT", 'has "BIGNT" where a type belongs, at character 4.'],
  ["a INT\r\nb INT", 'has "b" where a comma or the end belongs, at line 2, character 1.'],
  ["a ARRAY<INT", 'ends where ">" belongs, at character 12.'],
  ["a INT, A INT", "names A twice, at character 8."],
  ["a DECIMAL(39,2)", "cannot have DECIMAL(39,2), at character 3."],
  ["`a INT", 'has "`" where a column name belongs, at character 1.'],
  ["a INT COMMENT 'open", `has "'" where text in quotes belongs, at character 15.`],
  [`a ${"ARRAY<".repeat(100_000)}`, "nests more than 32 deep, at character 195."],
])("names the place of mistake %#", (ddl, problem) => {
  expect(() => parseDdl(ddl)).toThrow(UserError);
  expect(() => parseDdl(ddl)).toThrow(`The schema ${problem}`);
});
