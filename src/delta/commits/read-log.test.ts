import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dataFile, definitionWith, LogRig, pathsOf } from "../../../test/support/delta-log-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { checkpointKey, commitKey, LAST_CHECKPOINT } from "./log-files.ts";

const duck = await testDuck();
const everySecond = definitionWith({ "delta.checkpointInterval": "2" });

async function tableUpTo(version: number, definition = definitionWith()) {
  const rig = new LogRig(duck);
  for (let made = 0; made <= version; made++) await rig.commit({ definition, added: [dataFile(`f${made}`)] });
  return rig;
}

const remove = (rig: LogRig, ...keys: string[]) => keys.map((key) => rmSync(join(rig.path, key), { recursive: true }));

describe("reading", () => {
  test("follows other writers without a listing", async () => {
    const rig = await tableUpTo(0);
    const other = rig.newLog();
    for (const path of ["a", "b", "c"]) await rig.commit({ added: [dataFile(path)] }, other);
    const listings = rig.faulty.count("list");
    expect(pathsOf(await rig.log.latest())).toEqual(["a", "b", "c", "f0"]);
    await rig.commit();
    expect(rig.faulty.count("list")).toBe(listings);
  });

  test("notices a table that was deleted, or replaced by one of the same length", async () => {
    const rig = await tableUpTo(1);
    const [first, second] = [rig.newLog(), rig.newLog()];
    const before = await first.latest();
    await second.latest();
    remove(rig, "");
    expect(await first.latest()).toBeUndefined();
    await rig.commit();
    await rig.commit();
    expect(await second.latest()).toMatchObject({ version: 1, files: [] });
    expect((await second.latest()).tableId).not.toBe(before.tableId);
  });

  test("matches a remove to its add by decoded path and deletion vector, in any order", async () => {
    const rig = new LogRig(duck);
    await rig.commit({ added: [dataFile("a%3Db"), dataFile("c")] });
    const deletionVector = { storageType: "i", pathOrInlineDv: "x", sizeInBytes: 1, cardinality: 1 };
    const add = { ...dataFile("c"), deletionVector };
    rig.writeCommit(1, { add }, { remove: { path: "c" } }, { remove: { path: "a=b" } }, { novelty: {} });
    expect((await rig.log.latest()).files).toEqual([add]);
  });

  test("gives old versions, and says why one is not there", async () => {
    const rig = await tableUpTo(3, everySecond);
    expect(pathsOf(await rig.log.at(1))).toEqual(["f0", "f1"]);
    await expect(rig.log.at(4)).rejects.toMatchObject({ fix: "The newest is 3." });
    remove(rig, commitKey(0));
    await expect(rig.log.at(1)).rejects.toThrow("no version 1 any more");
    expect(pathsOf(await rig.log.at(2))).toHaveLength(3);
  });

  test.each([
    ["", "it is empty"],
    ['{"add":{"path":"a","si', "JSON"],
    ['{"add":{"path":"a"}}', "add.size"],
  ])("refuses the commit %j", async (text, cause) => {
    const rig = await tableUpTo(0);
    rig.write(commitKey(1), text);
    for (const log of [rig.log, rig.newLog()]) {
      await expect(log.latest()).rejects.toThrow(new RegExp(`damaged: .*01.json cannot be read .*${cause}`));
    }
  });

  test("refuses a gap", async () => {
    const rig = await tableUpTo(0);
    rig.writeCommit(2, { add: dataFile() });
    for (const log of [rig.log, rig.newLog()]) await expect(log.latest()).rejects.toThrow("01.json is missing");
  });

  test("refuses a log that ends before its last checkpoint", async () => {
    const rig = await tableUpTo(2, everySecond);
    remove(rig, commitKey(2), checkpointKey(2));
    await expect(rig.newLog().latest()).rejects.toThrow("02.json is missing");
  });
});

describe("checkpoints", () => {
  test("hold the whole state", async () => {
    const rig = await tableUpTo(0, everySecond);
    const metaData = { ...rig.actionsOf(0).metaData, name: "orders", description: "All of them" };
    const lines = [
      JSON.stringify({ metaData }),
      '{"txn":{"appId":"\\"version\\":1","version":9007199254740993}}',
      '{"domainMetadata":{"domain":"kept","configuration":"{}","removed":false}}',
      '{"domainMetadata":{"domain":"gone","configuration":"{}","removed":true}}',
    ];
    rig.write(commitKey(1), lines.join("\r\n"));
    const deletionVector = {
      storageType: "u",
      pathOrInlineDv: "x",
      offset: 1,
      sizeInBytes: 2,
      cardinality: 3,
    } as const;
    const added = [{ ...dataFile(), deletionVector, partitionValues: { a: null, "é'": "\n" }, tags: { b: "c" } }];
    const committed = await rig.commit({ added, removed: [dataFile("f0")], bookmark: { name: "p", state: 1 } });
    remove(rig, commitKey(0), commitKey(1));

    const tombstones = [{ path: "f0", deletionTimestamp: rig.clock.nowMs(), dataChange: false }];
    expect(await rig.newLog().latest()).toEqual({ ...committed, tombstones });
    const rows = await duck.all(
      `SELECT list(txn.version) FILTER (txn.appId LIKE '"%') AS txns, list(domainMetadata.domain) FILTER (domainMetadata IS NOT NULL) AS domains
       FROM '${join(rig.path, checkpointKey(2))}'`,
    );
    expect(rows).toEqual([{ txns: [9007199254740993n], domains: ["kept"] }]);
  });

  test("that fail leave the commit standing, and are tried again", async () => {
    const rig = await tableUpTo(1, everySecond);
    rig.faulty.once("fail", "upload");
    await rig.commit();
    expect(rig.logger.lines).toMatchObject([{ level: "warn" }]);
    await rig.commit();
    expect(rig.namesIn("_delta_log").filter((name) => name.endsWith("parquet"))).toEqual([checkpointKey(3).slice(11)]);
  });

  test("that are damaged or lack a part are passed over while the log allows it", async () => {
    const rig = await tableUpTo(4, everySecond);
    rig.write(checkpointKey(4), "PAR1");
    rig.write(checkpointKey(3).replace("parquet", "0000000001.0000000002.parquet"));
    remove(rig, commitKey(0));
    expect((await rig.newLog().latest()).files).toHaveLength(5);
    rig.write(LAST_CHECKPOINT, '{"vers');
    expect((await rig.newLog().latest()).files).toHaveLength(5);
    remove(rig, commitKey(3));
    await expect(rig.newLog().latest()).rejects.toThrow("04.checkpoint.parquet cannot be read");
  });

  test("serve without their commit", async () => {
    const rig = await tableUpTo(2, everySecond);
    remove(rig, commitKey(0), commitKey(1), commitKey(2));
    expect(await rig.commit({}, rig.newLog())).toMatchObject({ version: 3, files: { length: 3 } });
  });
});
