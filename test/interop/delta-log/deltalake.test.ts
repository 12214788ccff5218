import { afterAll, expect, test } from "vitest";
import { draftOn, LogRig } from "../../support/delta-log-rig.ts";
import { testDuck } from "../../support/workshop.ts";
import { startDeltalake } from "../tools/python-session.ts";
import { age, append, oldestVersion, writeAgedTable } from "./tables.ts";

const duck = await testDuck();
const python = await startDeltalake();
afterAll(() => python.stop());

const idsIn = ({ path }: LogRig) =>
  python.eval("sorted(DeltaTable(path).to_pyarrow_table()['id'].to_pylist())", { path });

test.each([{}, { "delta.enableChangeDataFeed": "true" }])("deltalake reads a log after clean-up: %j", async (set) => {
  const rig = new LogRig(duck);
  const { transactions } = await writeAgedTable(rig, set);
  expect(oldestVersion(rig)).toBe(4);
  expect(await idsIn(rig)).toEqual([1, 2, 3, 9]);
  const seen = await python.eval(
    `
    table = DeltaTable(path)
    [table.version(), table.transaction_version("korvet-p"), next(iter(table.history()))["engineInfo"]]`,
    { path: rig.path },
  );
  expect(seen).toEqual([5, transactions.get("korvet-p"), "Korvet"]);
});

test("a bookmark outlives the compaction, checkpoint and vacuum of deltalake", async () => {
  const rig = new LogRig(duck);
  await append(rig, 1);
  await append(rig, 2);
  await python.eval(
    `
    table = DeltaTable(path)
    table.optimize.compact()
    table.create_checkpoint()
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)`,
    { path: rig.path },
  );
  await age(rig);
  const log = rig.newLog();
  const snapshot = await log.latest();
  expect([oldestVersion(rig), snapshot.files.length, await log.bookmark(snapshot, "p")]).toEqual([2, 1, 2]);
  await append(rig, 3);
  expect(await idsIn(rig)).toEqual([1, 2, 3]);
});

test("on S3, a commit of deltalake is no reason to stop", async () => {
  const rig = new LogRig(duck, "s3");
  const base = await append(rig, 1);
  await python.eval("write_deltalake(path, pa.table({'id': [2]}), mode='append')", { path: rig.path });
  expect(await rig.log.commit(base, draftOn(base))).toMatchObject({ snapshot: { version: 2, files: { length: 2 } } });
});
