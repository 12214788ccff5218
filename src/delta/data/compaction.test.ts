import { expect, test } from "vitest";
import { dataFile, definitionWith } from "../../../test/support/delta-log-rig.ts";
import { rowsOf, TableRig } from "../../../test/support/table-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { KIB, MIB } from "../../base/units.ts";
import { binsOf, draftCompaction } from "./compaction.ts";

const duck = await testDuck();
const bytesOf = (files) => files.reduce((sum, { size }) => sum + size, 0);

test("the eighth small file of a partition has them joined, in order", async () => {
  const table = new TableRig(duck, { partitionColumns: ["p"] });
  await table.append(rowsOf("id INT, p STRING", "VALUES (100, 'other')"));
  for (let id = 8; id > 0; id--) {
    expect(await draftCompaction(table.site, table.snapshot)).toBeUndefined();
    await table.append(rowsOf("id INT, p STRING", `VALUES (${id}, NULL)`));
  }
  const draft = await table.commit(await draftCompaction(table.site, table.snapshot));
  expect(draft).toMatchObject({ operation: "OPTIMIZE", added: [{ partitionValues: { p: null } }] });
  expect(table.snapshot.files).toHaveLength(2);
  expect((await table.query("SELECT id FROM t", draft.added)).flat()).toEqual([8, 7, 6, 5, 4, 3, 2, 1]);
});

test("over many commits, files stay few and each byte is rewritten a few times", () => {
  let files = [];
  let [appendedBytes, rewrittenBytes, mostFiles] = [0, 0, 0];
  for (let time = 0; time < 20_000; time++) {
    const size = (1 + ((time * 7919) % 13)) * KIB;
    files.push({ ...dataFile("f"), size, modificationTime: time });
    appendedBytes += size;
    for (const bin of binsOf({ definition: definitionWith(), files })) {
      files = [...files.filter((file) => !bin.includes(file)), { ...bin[0], size: bytesOf(bin) }];
      rewrittenBytes += bytesOf(bin);
    }
    mostFiles = Math.max(mostFiles, files.length);
  }
  expect(rewrittenBytes / appendedBytes).toBeLessThan(6);
  expect(mostFiles).toBeLessThan(50);
});

test.each([KIB, 7 * MIB])("one call takes a bounded part of a backlog of files of %i bytes", (size) => {
  const files = Array.from({ length: 5000 }, () => ({ ...dataFile("f"), size }));
  const taken = binsOf({ definition: definitionWith(), files }).flat();
  expect(taken.length).toBeGreaterThan(8);
  expect(taken.length).toBeLessThanOrEqual(1024);
  expect(bytesOf(taken)).toBeLessThanOrEqual(128 * MIB);
});
