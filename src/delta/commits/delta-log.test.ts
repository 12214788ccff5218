import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dataFile, definitionWith, draftOn, LogRig, pathsOf } from "../../../test/support/delta-log-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { DAY_MS } from "../../base/units.ts";
import { ObjectError } from "../../objects/object-store.ts";

const duck = await testDuck();
const at = (state: number, name = "p") => ({ bookmark: { name, state } });
const [a, b, c] = ["a", "b", "c"].map((path) => dataFile(path));

describe("a commit", () => {
  test("describes itself, and keeps what it does not know of the metadata", async () => {
    const rig = new LogRig(duck);
    await rig.commit();
    const metaData = { ...rig.actionsOf(0).metaData, name: "orders", description: "All", createdTime: 5 };
    rig.writeCommit(1, { metaData });
    await rig.commit({ definition: definitionWith(), added: [a, b] });
    expect(Object.keys(rig.actionsOf(2))).toEqual(["commitInfo", "add"]);
    expect(rig.actionsOf(2).commitInfo).toMatchObject({
      operation: "WRITE",
      engineInfo: "Korvet",
      isBlindAppend: true,
      readVersion: 1,
      operationMetrics: { numFiles: "2", numOutputBytes: "20", numOutputRows: "2" },
    });
    await rig.commit({ definition: definitionWith({ owner: "sales" }) });
    expect(rig.actionsOf(3).metaData).toEqual({ ...metaData, configuration: { owner: "sales" } });
    await rig.commit({ operation: "OPTIMIZE", added: [c], removed: [a, b] });
    expect(rig.actionsOf(4)).toMatchObject({ add: { dataChange: false }, remove: { dataChange: false } });
  });

  const optimize = { operation: "OPTIMIZE", removed: [a], added: [c] } as const;
  test.each([
    ["two appends", { added: [c], ...at(1, "other") }, { added: [dataFile()], ...at(1) }, undefined],
    ["a merge and a compaction of other files", optimize, { removed: [b], readsTable: true }, undefined],
    ["a compaction and an append", { added: [dataFile()] }, optimize, undefined],
    ["a merge and an append", { added: [c] }, { readsTable: true }, "changed the table's rows"],
    ["two removals of a file", optimize, { removed: [a] }, "removed a"],
    ["two steps of a bookmark", at(1), at(1), "moved the position"],
    ["an append and new properties", { definition: definitionWith({ x: "y" }) }, {}, "columns or properties"],
    [
      "an append and a protocol",
      { definition: definitionWith({ "delta.enableChangeDataFeed": "true" }) },
      {},
      "protocol",
    ],
  ])("is judged in a race of %s", async (_, theirs, ours, conflict) => {
    const rig = new LogRig(duck);
    const base = await rig.commit({ added: [a, b] });
    rig.faulty.decide = async ({ key, method }) => {
      if (method !== "putIfAbsent" || !key.startsWith("_delta_log")) return;
      rig.faulty.decide = () => undefined;
      await rig.commit(theirs, rig.newLog());
    };
    const outcome = await rig.log.commit(base, draftOn(base, ours));
    const snapshot = await rig.newLog().latest();
    expect(snapshot.version).toBe(conflict ? 1 : 2);
    expect(outcome).toEqual(
      conflict ? { kind: "conflict", reason: expect.stringContaining(conflict) } : { kind: "committed", snapshot },
    );
  });

  test.each(["fail", "lose-reply", "resend", "delay"] as const)("lands once when its put meets %s", async (fault) => {
    const rig = new LogRig(duck);
    rig.faulty.once(fault, "putIfAbsent", /_delta_log/);
    await rig.commit({ added: [a], ...at(1) });
    await rig.faulty.landDelayed();
    expect(await rig.newLog().latest()).toMatchObject({ version: 0, files: [a] });
  });

  test("that lands after its writer gave up makes the second try a conflict", async () => {
    const rig = new LogRig(duck);
    const base = await rig.commit(at(0));
    for (const fault of ["delay", "fail", "fail"] as const) rig.faulty.once(fault, "putIfAbsent", /_delta_log/);
    await expect(rig.log.commit(base, draftOn(base, { added: [a], ...at(1) }))).rejects.toThrow(ObjectError);
    await rig.faulty.landDelayed();
    expect(await rig.log.commit(base, draftOn(base, { added: [b], ...at(2) }))).toMatchObject({ kind: "conflict" });
    expect(await rig.log.bookmark(await rig.log.latest(), "p")).toBe(1);
  });

  test("does not go into a hole that log clean-up left, even if its base is still there", async () => {
    const rig = new LogRig(duck);
    const base = await rig.commit({ definition: definitionWith({ "delta.checkpointInterval": "4" }) });
    const first = await rig.faulty.store.get("_delta_log/00000000000000000000.json");
    for (let count = 0; count < 4; count++) await rig.commit();
    await rig.clock.advance(31 * DAY_MS);
    await rig.log.tidy(base);
    expect(await rig.newLog().commit(base, draftOn(base))).toMatchObject({ kind: "conflict" });
    rig.write("_delta_log/00000000000000000000.json", String(first));
    expect(await rig.newLog().commit(base, draftOn(base))).toMatchObject({ kind: "conflict" });
  });

  test("does not go into a table that was dropped, replaced or created meanwhile", async () => {
    const rig = new LogRig(duck);
    const base = await rig.commit();
    rmSync(rig.path, { recursive: true });
    expect(await rig.log.commit(base, draftOn(base))).toMatchObject({ reason: "the table has been deleted" });
    expect(existsSync(rig.path)).toBe(false);
    await rig.commit();
    expect(await rig.log.commit(base, draftOn(base))).toMatchObject({ reason: expect.stringMatching(/another table/) });
    expect(await rig.log.commit(undefined, draftOn(base))).toMatchObject({ reason: expect.stringMatching(/created/) });
  });
});

describe("on S3", () => {
  const spark = { commitInfo: { engineInfo: "Apache-Spark/4.1.1 Delta-Lake/4.3.1" } };

  test("a commit follows delta-rs, stops at Spark, and goes on once Spark is done", async () => {
    const rig = new LogRig(duck, "s3");
    const base = await rig.commit();
    rig.writeCommit(1, { commitInfo: { engineInfo: "delta-rs:py-1.7.0" } });
    expect(await rig.log.commit(base, draftOn(base))).toMatchObject({ snapshot: { version: 2 } });
    rig.writeCommit(3, spark);
    await expect(rig.log.commit(base, draftOn(base))).rejects.toThrow(/Version 3 .* Apache-Spark.* conditional puts/);
    expect(await rig.commit()).toMatchObject({ version: 4 });
  });

  test.each([0, 1])("an overwritten commit stops its writer, with %i more after it", async (more) => {
    const rig = new LogRig(duck, "s3");
    for (let step = 1; step <= 8; step++) await rig.commit(at(step));
    for (let version = 7; version <= 7 + more; version++) rig.writeCommit(version, spark);
    await expect(rig.commit(at(9))).rejects.toThrow("has overwritten version 7");
    const restarted = rig.newLog();
    expect(await restarted.bookmark(await restarted.latest(), "p")).toBe(7);
  });
});

describe("bookmarks", () => {
  test("are told apart by name, and old ones are swept", async () => {
    const rig = new LogRig(duck);
    const first = await rig.commit(at(100, "other"));
    expect(await rig.log.bookmark(first, "p")).toBeUndefined();
    const early = await rig.commit(at(1));
    for (let step = 2; step <= 16; step++) await rig.commit(at(step));
    const latest = await rig.log.latest();
    expect([await rig.log.bookmark(latest, "p"), await rig.log.bookmark(latest, "other")]).toEqual([16, 100]);
    expect(rig.namesIn("_korvet/bookmarks/p")).toHaveLength(2);
    expect(rig.faulty.count("list", /bookmarks/)).toBe(2);
    await expect(rig.log.bookmark(early, "p")).rejects.toMatchObject({ name: "ObjectError", kind: "unavailable" });
  });

  test("that are lost name --full-refresh, which then works", async () => {
    const rig = new LogRig(duck);
    const snapshot = await rig.commit(at(1));
    rmSync(join(rig.path, "_korvet"), { recursive: true });
    await expect(rig.log.bookmark(snapshot, "p")).rejects.toMatchObject({
      fix: expect.stringMatching(/--full-refresh/),
    });
    expect(await rig.log.bookmark(await rig.commit(at(2)), "p")).toBe(2);
  });

  test("make each step land once, whatever racing writers and storage do", async () => {
    const STEPS = 9;
    const fault = fc.constantFrom(undefined, undefined, "fail", "lose-reply", "delay", "resend", "land");
    const run = async (names: string[], faults: (string | undefined)[]) => {
      const rig = new LogRig(duck);
      rig.faulty.decide = async ({ method }) => {
        const next = method === "putIfAbsent" ? faults.pop() : undefined;
        if (next !== "land") return next as never;
        await rig.faulty.landDelayed();
      };
      const write = async (name: string, log = rig.newLog()) => {
        for (let step = 0; step < STEPS; ) {
          try {
            const base = await log.latest();
            step = Number((base && (await log.bookmark(base, name))) ?? 0);
            if (step === STEPS) return;
            const added = [{ ...dataFile(), tags: { step: `${name}${step}` } }];
            await log.commit(base, draftOn(base, { added, ...at(step + 1, name) }));
          } catch (error) {
            if (!(error instanceof ObjectError)) throw error;
          }
        }
      };
      await Promise.all(names.map((name) => write(name)));
      await rig.faulty.landDelayed();
      const snapshot = await rig.newLog().latest();
      const expected = [...new Set(names)]
        .sort()
        .flatMap((name) => [...Array(STEPS).keys()].map((step) => name + step));
      expect(snapshot.files.map(({ tags }) => String(tags.step)).sort()).toEqual(expected);
      expect(pathsOf(snapshot)).toHaveLength(snapshot.version + 1);
    };
    const names = fc.array(fc.constantFrom("p", "q"), { minLength: 2, maxLength: 4 });
    await fc.assert(fc.asyncProperty(names, fc.array(fault, { minLength: 60, maxLength: 60 }), run), { numRuns: 8 });
  });
});
