import { readdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { testDuck } from "../../../../test/support/workshop.ts";
import { MIB } from "../../../base/units.ts";
import { field } from "../../../delta/schema.ts";
import { spool } from "./spool.ts";

const duck = await testDuck();
const files = () => readdirSync(duck.scratch.path).filter((name) => name.endsWith(".rows"));

/** Each block is one row, and claims 8 MiB. */
function spooled(blockCount, failure?) {
  async function* blocks() {
    for (let id = 0; id < blockCount; id++) yield { bytes: { id, length: 8 * MIB }, rowCount: 1 };
    if (failure) throw failure;
  }
  const format = (_, path) => {
    const ids = [];
    writeFileSync(path, "");
    return { add: ({ id }) => ids.push(id), finish: () => ({ values: [`unnest([${ids.join()}])`], from: "range(1)" }) };
  };
  return spool(blocks(), { format, scratch: duck.scratch, columns: [{ field: field("id", "integer") }], abandon() {} });
}

test.each([
  [0, []],
  [8, [8]],
  [9, [9]],
  [10, [8, 2]],
  [17, [8, 9]],
])("%i blocks make parts of %j, so that a small rest gets no file of its own", async (blockCount, counts) => {
  const [found, ids] = [[], []];
  for await (const part of spooled(blockCount)) {
    found.push(part.count);
    ids.push(...(await duck.all(part.sql)).map(({ id }) => id));
    await part.release();
  }
  expect([found, ids, files()]).toEqual([counts, [...Array(blockCount).keys()], []]);
});

test("no file stays behind when the reader leaves or the database fails", async () => {
  for await (const part of spooled(30)) {
    await part.release();
    break;
  }
  await expect(spooled(9, new Error("lost")).next()).rejects.toThrow("lost");
  expect(files()).toEqual([]);
});
