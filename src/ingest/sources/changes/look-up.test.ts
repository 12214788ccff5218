import { expect, test } from "vitest";
import { rowsOf } from "../../../../test/support/table-rig.ts";
import { testDuck } from "../../../../test/support/workshop.ts";
import { lookUpIn } from "./look-up.ts";

const duck = await testDuck();

test.each([
  ["DOUBLE", "pow(2, 81)", "2.4178516392292583e+24"],
  ["STRING", "chr(65279) || 'a'", "\ufeffa"],
])("the %s key %s is looked up as it is", async (type, sql, text) => {
  const keys = rowsOf(`k ${type}`, `SELECT ${sql}`);
  const table = { name: "t", changeKeys: ["k"], columns: [{ name: "k", field: keys.schema.fields[0] }] };
  const database = { quoteName: String, literal: (_, value) => value, readWhere: (_, predicate) => [predicate] };
  const predicates = [];
  for await (const predicate of lookUpIn(database, table, duck)(keys)) predicates.push(predicate);
  expect(predicates).toEqual([`k IN (${text})`]);
});
