import { expect, test } from "vitest";
import { GatheredTable, LandedTable } from "../../../test/support/gathered-table.ts";
import { testDuck } from "../../../test/support/workshop.ts";

const duck = await testDuck();

/** The numbers, their column's type, and what it holds. `null` was rescued. */
const CASES = [
  ["10 9.99", "DOUBLE", ["10.0", "9.99"]],
  ["10 10.0 1e3 -9223372036854775808", "BIGINT", ["10", "10", "1000", "-9223372036854775808"]],
  [
    "9007199254740992 0.30000000000000004 1.5e-12 1E+300",
    "DOUBLE",
    ["9007199254740992.0", "0.30000000000000004", "1.5e-12", "1e+300"],
  ],
  ["1 9223372036854775808", "DECIMAL(38,0)", ["1", "9223372036854775808"]],
  ["9007199254740993 0.5", "DECIMAL(38,18)", ["9007199254740993.000000000000000000", "0.500000000000000000"]],
  [
    "1.5e-12 18446744073709551615",
    "DECIMAL(38,18)",
    ["0.000000000001500000", "18446744073709551615.000000000000000000"],
  ],
  [
    "0.1 1234567890123456789012345678.0123456789",
    "DECIMAL(38,10)",
    ["0.1000000000", "1234567890123456789012345678.0123456789"],
  ],
  ["1e300 9007199254740993 1e999", "DOUBLE", ["1e+300", null, null]],
  ["9007199254740993 1e-30", "BIGINT", ["9007199254740993", null]],
] as const;

for (const split of ["one batch", "commits", "restarts"]) {
  test.each(CASES)(`%s in ${split}`, async (numbers, type, stored) => {
    const table = new GatheredTable(duck);
    for (const number of numbers.split(" ")) {
      table.add(`{"n":${number},"o":[{"n":${number}}]}`);
      if (split !== "one batch") await table.commit();
      if (split === "restarts") table.restart();
    }
    await table.commit();
    expect(table.types()).toBe(`n ${type}, o ARRAY<STRUCT<n: ${type}>>`);
    expect(await table.query("[n::VARCHAR, o[1].n::VARCHAR]")).toEqual(stored.map((text) => [text, text]));
    expect(table.misfits.rescued).toBe(stored.filter((text) => text === null).length);
  });
}

test("a scale that creeps changes the type only a few times", async () => {
  const table = new GatheredTable(duck);
  const types = new Set();
  for (let scale = 18; scale <= 37; scale++) types.add((await table.commit(`{"n":1.${"1".repeat(scale)}}`)).types());
  expect([...types]).toEqual([18, 28, 33, 35, 36, 37].map((scale) => `n DECIMAL(38,${scale})`));
  expect(table.misfits.rescued).toBe(0);
});

test("the table is read once for a number that cannot fit", async () => {
  const table = (await new GatheredTable(duck).commit('{"n":9007199254740993}')).restart();
  for (let round = 0; round < 3; round++) await table.commit('{"n":1e-30}', '{"n":7}');
  expect([table.reads, table.misfits.rescued]).toEqual([1, 3]);
});

test("records that wait for a wider column ask for a commit before they fill memory", async () => {
  const table = await new GatheredTable(duck).commit('{"n":1}');
  const json = `{"n":0.5,"s":"${"x".repeat(100_000)}"}`;
  while (!table.gatherer.isFull && table.gatherer.count < 100) table.add(json);
  expect(table.gatherer.count).toBe(42);
  expect((await table.commit()).misfits.rescued).toBe(0);
});

test("an append-only table rescues a number that would need its files rewritten", async () => {
  const table = await new LandedTable(duck, { properties: { "delta.appendOnly": "true" } }).restart();
  await table.commit('{"n":10}');
  await table.commit('{"n":9.99,"m":1}', '{"n":11,"m":0.5}');
  expect(await table.query("n", "m", "_rescued_data")).toEqual([
    ["10", null, null],
    [null, "1.0", '{"n":9.99}'],
    ["11", "0.5", null],
  ]);
});
