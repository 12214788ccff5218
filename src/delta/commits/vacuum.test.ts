import { randomUUID } from "node:crypto";
import { existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dataFile, definitionWith, LogRig } from "../../../test/support/delta-log-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { DAY_MS, HOUR_MS } from "../../base/units.ts";
import { field } from "../schema.ts";
import { checkpointKey, commitKey } from "./log-files.ts";

const duck = await testDuck();
const ours = (folder = "") => folder + dataFile().path;
const sparks = (folder = "") => `${folder}part-00000-${randomUUID()}-c000.snappy.parquet`;
const left = (rig: LogRig, keys: string[]) => keys.filter((key) => existsSync(join(rig.path, key)));

async function tidyAfter(rig: LogRig, delayMs: number) {
  await rig.clock.advance(delayMs);
  await rig.log.tidy(await rig.log.latest());
}

describe("a folder without a log", () => {
  test.each(["notes.txt", sparks(), ours("orders/"), sparks("_day=1/")])("is refused if it holds %s", async (key) => {
    const rig = new LogRig(duck);
    rig.write(key);
    expect(await rig.log.latest()).toBeUndefined();
    await expect(rig.log.checkFolder()).rejects.toThrow(`other files, such as ${key}`);
    await expect(rig.commit()).rejects.toThrow("is not a Delta table");
  });

  test("may hold hidden files, and those of a first load that failed", async () => {
    const rig = new LogRig(duck);
    for (const key of [".DS_Store", "_korvet/loads/p/1.json", ours(), ours("day=1/")]) rig.write(key);
    expect(await rig.commit()).toMatchObject({ version: 0 });
  });
});

describe("vacuum", () => {
  test("keeps a removed file and its vector for the retention, counted from the removal", async () => {
    const rig = new LogRig(duck);
    // The example of Delta's protocol.
    const deletionVector = {
      storageType: "u",
      pathOrInlineDv: "ab^-aqEH.-t@S}K{vb[*k^",
      sizeInBytes: 1,
      cardinality: 1,
    };
    const vector = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin";
    const [old, live, absolute] = [ours("k=a%20b/"), ours(), ours()];
    const file = { ...dataFile(encodeURI(old)), deletionVector } as never;
    await rig.commit({ added: [file, dataFile(live), dataFile(`file:${rig.path}/${absolute}`)] });
    const keys = [live, absolute, old, vector];
    for (const key of keys) rig.write(key);
    await tidyAfter(rig, 10 * DAY_MS);
    await rig.commit({ removed: [file] });
    await tidyAfter(rig, 7 * DAY_MS - HOUR_MS);
    expect(left(rig, keys)).toEqual(keys);
    await tidyAfter(rig, 2 * HOUR_MS);
    expect(left(rig, keys)).toEqual([live, absolute]);
  });

  test("takes only the files that a writer of this table left, after a week whatever the retention", async () => {
    const rig = new LogRig(duck);
    const definition = definitionWith({ "delta.deletedFileRetentionDuration": "0 hours" }, [field("_p", "long")]);
    await rig.commit({ definition: { ...definition, partitionColumns: ["_p"] } });
    const orphans = [ours(), ours("_p=1/"), ours("_change_data/"), sparks(), sparks("Xy/")];
    const older = sparks();
    const nested = ["k=1/_delta_log/00000000000000000000.json", ours("k=1/")];
    const others = [older, "a.parquet", ours("backup/"), ours("_x=1/"), ours(".trash/"), "_checkpoints/0", ...nested];
    const keys = [...orphans, ...others];
    for (const key of keys) rig.write(key);
    utimesSync(join(rig.path, older), 1, 1);
    await tidyAfter(rig, 6 * DAY_MS);
    expect(left(rig, keys)).toEqual(keys);
    await tidyAfter(rig, 2 * DAY_MS);
    expect(left(rig, keys)).toEqual(others);
  });

  test("spares files without a tombstone while a load is pending", async () => {
    const rig = new LogRig(duck);
    const [removed, pending] = [dataFile(), ours()];
    await rig.commit({ added: [removed] });
    await rig.commit({ removed: [removed] });
    for (const key of [removed.path, pending, "_korvet/loads/p/plan.json"]) rig.write(key);
    await tidyAfter(rig, 7.5 * DAY_MS);
    expect(left(rig, [removed.path, pending])).toEqual([pending]);
  });

  test("goes by the newest version, and leaves a table that took the place of its own", async () => {
    const rig = new LogRig(duck);
    const stale = await rig.commit();
    const file = dataFile();
    rig.write(file.path);
    await rig.commit({ added: [file] }, rig.newLog());
    await rig.clock.advance(8 * DAY_MS);
    await rig.log.tidy(stale);
    rmSync(join(rig.path, "_delta_log"), { recursive: true });
    await rig.commit();
    await rig.log.tidy(stale);
    expect(left(rig, [file.path])).toEqual([file.path]);
  });
});

describe("log clean-up", () => {
  async function tableOfSix(configuration = {}) {
    const rig = new LogRig(duck);
    const definition = definitionWith({ "delta.checkpointInterval": "2", ...configuration });
    for (let version = 0; version < 6; version++) await rig.commit({ definition, added: [dataFile()] });
    return rig;
  }

  test("keeps the newest expired checkpoint, and all from its version on", async () => {
    const rig = await tableOfSix();
    const checksums = ["_delta_log/00000000000000000001.crc", "_delta_log/.00000000000000000001.json.crc"];
    for (const key of checksums) rig.write(key);
    const later = new Date(Date.now() + 5 * DAY_MS);
    for (const version of [4, 5]) utimesSync(join(rig.path, commitKey(version)), later, later);
    const keys = [...checksums, commitKey(0), commitKey(1), commitKey(2), checkpointKey(2), commitKey(3)];
    await tidyAfter(rig, 29 * DAY_MS);
    expect(left(rig, keys)).toEqual(keys);
    await tidyAfter(rig, 2 * DAY_MS);
    expect(left(rig, keys)).toEqual(keys.slice(4));
    expect((await rig.newLog().at(3)).files).toHaveLength(4);
  });

  test("can be turned off", async () => {
    const rig = await tableOfSix({ "delta.enableExpiredLogCleanup": "false" });
    await tidyAfter(rig, 99 * DAY_MS);
    expect(rig.faulty.count("delete")).toBe(0);
  });

  test("deletes nothing that only a damaged checkpoint covers", async () => {
    const rig = await tableOfSix();
    rig.write(checkpointKey(4));
    await expect(tidyAfter(rig, 31 * DAY_MS)).rejects.toThrow("cannot be read");
    expect(rig.faulty.count("delete")).toBe(0);
  });
});
