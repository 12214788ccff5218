import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { FaultyObjects } from "../../../test/support/faulty-objects.ts";
import { recordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { pairs, ScriptedDatabase, ScriptedLog } from "../../../test/support/scripted-source.ts";
import { until } from "../../../test/support/until.ts";
import { anyPath, testDuck } from "../../../test/support/workshop.ts";
import { systemClock } from "../../base/clock.ts";
import { UserError } from "../../base/user-error.ts";
import { DeltaLog } from "../../delta/commits/delta-log.ts";
import { scan } from "../../delta/data/scan.ts";
import { fileStore } from "../../objects/file-store.ts";
import { deltaSink } from "../sinks/delta-sink.ts";
import { planPipeline } from "./plan.ts";
import { PipelineRun } from "./run.ts";

const duck = await testDuck();
// Waits between attempts pass at once.
const clock = { ...systemClock, after: (_, callback) => systemClock.after(0, callback) };

function rig(source, { hasManyTables = false } = {}) {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const faulty = new FaultyObjects(fileStore(folder.path));
  const logger = recordingLogger();
  const openObjects = async (location) => faulty.store.within(location);
  const surroundings = { duck, clock, logger, ...anyPath(openObjects) };
  const pipelineOf = ({ mode, mergeKeys, partitionBy, name = "test", flushMs = 0 }: Record<string, never> = {}) => ({
    name,
    mode,
    flushMs,
    hasManyTables,
    source: source.open,
    destination: "lake",
    merges: Boolean(mergeKeys),
    sink: deltaSink({ place: { kind: "path", name: "lake" }, mergeKeys, partitionBy, properties: {} }),
  });
  const start = (options = {}) => new PipelineRun(pipelineOf(options), surroundings, { once: true, ...options });
  const snapshotOf = async (table = "") => {
    const site = { duck, clock, logger, objects: fileStore(join(folder.path, "lake", table)) };
    return { site, snapshot: await new DeltaLog(site).latest() };
  };
  return {
    faulty,
    logger,
    path: join(folder.path, "lake"),
    start,
    run: (options = {}) => start(options).run(),
    plan: async (options = {}) => (await planPipeline(pipelineOf(options), surroundings, false)).facts.steps,
    version: async () => (await snapshotOf()).snapshot?.version,
    async rows(table = "") {
      const { site, snapshot } = await snapshotOf(table);
      if (!snapshot) return undefined;
      const { sql } = await scan(site, snapshot.definition, snapshot.files);
      return (await duck.all(`FROM (${sql}) ORDER BY ALL`)).map(({ id, value }) => [id, value]);
    },
  };
}

const failAt = (wanted: unknown) => (reached: unknown) => {
  if (reached === wanted) throw new UserError("Planned failure.", "");
};

describe("a second run of a finished load", () => {
  const loaded = async (options = {}) => {
    const database = new ScriptedDatabase({ t: pairs(3) });
    const table = rig(database);
    await table.run(options);
    database.tables.t = pairs(3, "b", 2);
    return table;
  };

  test("stops and names the choices, as its plan does", async () => {
    const table = await loaded();
    const refusal = { fix: expect.stringMatching(/mode: overwrite.*mergeKeys.*mode: append.*--full-refresh/) };
    await expect(table.run()).rejects.toMatchObject(refusal);
    await expect(table.plan()).rejects.toMatchObject(refusal);
    expect([await table.rows(), await table.version()]).toEqual([pairs(3), 0]);
  });

  test.each([
    [{ mode: "overwrite" }, pairs(3, "b", 2)],
    [{ fullRefresh: true }, pairs(3, "b", 2)],
    [{ mode: "append" }, [...pairs(3), ...pairs(3, "b", 2)]],
    [{ mergeKeys: ["ID"] }, [...pairs(2), ...pairs(3, "b", 2)]],
    [{ mergeKeys: ["id"], mode: "overwrite" }, pairs(3, "b", 2)],
  ])("with %j is one commit", async (options, expected) => {
    const table = await loaded();
    await table.run(options);
    expect([await table.rows(), await table.version()]).toEqual([expected, 1]);
  });

  test("under the same run id does nothing", async () => {
    const table = await loaded({ mode: "append", runId: "r" });
    await table.run({ mode: "append", runId: "r" });
    expect(await table.rows()).toEqual(pairs(3));
  });

  test("may change the partitioning only when it replaces the rows", async () => {
    const table = await loaded();
    await expect(table.run({ mode: "append", partitionBy: ["value"] })).rejects.toThrow("partitioned by nothing");
    await table.run({ mode: "overwrite", partitionBy: ["value"] });
    expect([await table.rows(), existsSync(join(table.path, "value=b"))]).toEqual([pairs(3, "b", 2), true]);
  });
});

describe("an interrupted load", () => {
  const interrupted = async (options = {}) => {
    const database = new ScriptedDatabase({ t: pairs(7) });
    const table = rig(database);
    database.onChunk = async (chunk) => {
      if (chunk !== "t/2") return;
      await until(() => table.faulty.count("put", /\/1\.json$/));
      throw new UserError("Planned failure.", "");
    };
    await expect(table.run(options)).rejects.toThrow("Planned failure");
    database.onChunk = () => {};
    database.chunksRead.length = 0;
    return { database, table };
  };

  test("leaves no table, and goes on by chunk", async () => {
    const { database, table } = await interrupted();
    expect(await table.rows()).toBeUndefined();
    expect(await table.plan()).toMatchObject([{ action: "finish the interrupted load" }]);
    await table.run();
    expect([database.chunksRead, await table.rows()]).toEqual([["t/2", "t/3"], pairs(7)]);
    expect(
      readdirSync(join(table.path, "_korvet/loads"), { recursive: true }).filter((name) => /json/.test(name)),
    ).toEqual([]);
  });

  test.each([
    ["its plan has changed", ({ database }) => void (database.plan = "another"), {}],
    ["a full refresh is asked for", () => {}, { fullRefresh: true }],
    [
      "a vacuum has taken its files",
      ({ table }) => {
        for (const name of readdirSync(table.path)) if (name.endsWith(".parquet")) rmSync(join(table.path, name));
      },
      {},
    ],
  ])("starts over when %s", async (_, change, options) => {
    const parts = await interrupted();
    change(parts);
    await parts.table.run(options);
    expect([parts.database.chunksRead.length, await parts.table.rows()]).toEqual([4, pairs(7)]);
  });

  test("of many tables leaves alone those that it committed", async () => {
    const database = new ScriptedDatabase({ a: pairs(2), b: pairs(2, "b") });
    const tables = rig(database, { hasManyTables: true });
    tables.faulty.once("refuse", "putIfAbsent", /^lake\/b\/_delta_log/);
    await expect(tables.run({ mode: "append" })).rejects.toThrow("Injected");
    await tables.run({ mode: "append" });
    expect([await tables.rows("a"), await tables.rows("b"), database.chunksRead]).toEqual([
      pairs(2),
      pairs(2, "b"),
      ["a/0", "b/0"],
    ]);
  });

  test("leaves the rows that it was to replace", async () => {
    const database = new ScriptedDatabase({ t: pairs(2) });
    const table = rig(database);
    await table.run();
    database.tables.t = pairs(6, "b");
    database.onChunk = failAt("t/2");
    await expect(table.run({ mode: "overwrite" })).rejects.toThrow("Planned failure");
    expect([await table.rows(), await table.version()]).toEqual([pairs(2), 0]);
  });
});

test("a load that starts over and gets no further is given up, and one whose upkeep fails has finished", async () => {
  const database = new ScriptedDatabase({ t: pairs(4) });
  const table = rig(database);
  database.onChunk = async (chunk) => {
    if (chunk !== "t/1") return;
    await until(() => run.status.load.rows === 2);
    database.plan += "!";
    throw new Error("Dropped.");
  };
  const run = table.start({ patienceMs: 1 });
  await expect(run.run()).rejects.toThrow("Dropped.");
  expect(run.status.written.rows).toBe(0);

  database.onChunk = () => table.faulty.once("refuse", "delete");
  expect([await table.run(), await table.rows()]).toEqual(["finished", pairs(4)]);
  expect(table.logger.lines.at(-1)).toMatchObject({ level: "warn", err: { kind: "refused" } });
});

test("a load refuses merge keys that are missing or not unique, and runs once the source is put right", async () => {
  const database = new ScriptedDatabase({ t: [...pairs(2), [1, "b"]] });
  const table = rig(database);
  await expect(table.run({ mergeKeys: ["key"] })).rejects.toMatchObject({ fix: expect.stringContaining("id, value") });
  expect(existsSync(table.path)).toBe(false);
  await expect(table.run({ mergeKeys: ["id"] })).rejects.toThrow("more than one has (1)");
  database.tables.t = pairs(3);
  await table.run({ mergeKeys: ["id"] });
  expect(await table.rows()).toEqual(pairs(3));
});

describe("a stream", () => {
  test("resumes, and refuses another source unless that has a name of its own", async () => {
    const log = new ScriptedLog(pairs(4));
    const table = rig(log);
    await table.run();
    log.rows = pairs(5);
    await table.run();
    expect(await table.rows()).toEqual(pairs(5));

    Object.assign(log, { identity: "another log", rows: pairs(1, "b", 5) });
    await expect(table.run()).rejects.toMatchObject({ fix: expect.stringContaining("--full-refresh") });
    await table.run({ name: "other" });
    expect(await table.rows()).toEqual([...pairs(5), [5, "b"]]);
  });

  test("does not replace the rows of another pipeline, until that one's bookmark is deleted", async () => {
    const table = rig(new ScriptedLog(pairs(1)));
    await table.run();
    await table.run({ name: "other" });
    await expect(table.run({ fullRefresh: true })).rejects.toThrow('those that "other" has written');
    expect(await table.rows()).toHaveLength(2);
    rmSync(join(table.path, "_korvet"), { recursive: true });
    await expect(table.run()).rejects.toMatchObject({ fix: expect.stringContaining("--full-refresh") });
    await table.run({ fullRefresh: true });
    expect(await table.rows()).toEqual(pairs(1));
  });

  test("takes new merge keys only if the table's rows keep to them", async () => {
    const log = new ScriptedLog([...pairs(1), ...pairs(1, "b")]);
    const table = rig(log);
    await table.run();
    log.rows.push([1, "b"]);
    await expect(table.run({ mergeKeys: ["id"] })).rejects.toThrow("more than one of its rows has (0)");
    await table.run({ mergeKeys: ["value"] });
    expect(await table.rows()).toEqual([
      [0, "a"],
      [1, "b"],
    ]);
  });

  test("is refreshed in one commit, or not at all", async () => {
    const log = new ScriptedLog(pairs(2));
    const table = rig(log);
    const mergeKeys = ["id"];
    await table.run({ mergeKeys });
    Object.assign(log, {
      identity: "another log",
      rows: [...pairs(5, "b", 1), ...pairs(3, "c", 1)],
      onGather: failAt(6),
    });
    await expect(table.run({ mergeKeys, fullRefresh: true })).rejects.toThrow("Planned failure");
    expect([await table.rows(), await table.version()]).toEqual([pairs(2), 0]);

    log.onGather = () => {};
    await table.run({ mergeKeys, fullRefresh: true });
    await table.run({ mergeKeys });
    expect([await table.rows(), await table.version()]).toEqual([[...pairs(3, "c", 1), ...pairs(2, "b", 4)], 1]);
  });

  const waitingLong = (table) => {
    const run = table.start({
      once: false,
      flushMs: 3_600_000,
      onPositions: ({ tables }) => tables[0].rows && run.stop(),
    });
    return run;
  };

  test.each(["stop", "hurry"])("waits for its interval, and commits what it has gathered at a %s", async (order) => {
    const log = new ScriptedLog([]);
    const table = rig(log);
    const run = waitingLong(table);
    let gathers = 0;
    log.onGather = () => {
      if (++gathers <= 2) log.rows = pairs(gathers);
      else if (gathers === 50) run[order]();
    };
    expect([await run.run(), await table.rows(), await table.version(), gathers >= 50]).toEqual([
      "stopped",
      pairs(2),
      0,
      true,
    ]);
  });

  test("commits the end of a backlog at once", async () => {
    const table = rig(new ScriptedLog(pairs(2)));
    await waitingLong(table).run();
    expect(await table.rows()).toEqual(pairs(2));
  });

  test("knows the time of an earlier run's last commit", async () => {
    const table = rig(new ScriptedLog(pairs(2)));
    const [first, second] = [table.start(), table.start()];
    const startedMs = Date.now();
    await first.run();
    await second.run();
    expect(second.status.written.rows).toBe(0);
    expect(second.status.lastCommitMs).toBeGreaterThanOrEqual(startedMs);
    expect(second.status.lastCommitMs).toBeLessThanOrEqual(first.status.lastCommitMs);
  });

  test("waits out a storage outage, and says so meanwhile", async () => {
    const table = rig(new ScriptedLog(pairs(4)));
    table.faulty.isDown = true;
    await expect(table.run({ mustOpenAtOnce: true })).rejects.toThrow("Injected");
    await expect(table.run({ patienceMs: 1 })).rejects.toThrow("Injected");
    const run = table.start();
    const finished = run.run();
    await until(() => run.status.problem?.includes("Injected"));
    table.faulty.isDown = false;
    await finished;
    expect([await table.rows(), run.status.problem]).toEqual([pairs(4), undefined]);
  });
});

const faults = fc.array(fc.constantFrom(undefined, undefined, undefined, "fail", "lose-reply", "delay", "resend"), {
  minLength: 30,
  maxLength: 60,
});

test.each([
  ["two runs of a stream race", () => new ScriptedLog(pairs(10)), [{}, {}]],
  ["a load is appended", () => new ScriptedDatabase({ t: pairs(10) }), [{ mode: "append" }]],
])("every row lands once when %s, whatever storage does to the writes", async (_, sourceOf, runs) => {
  const property = fc.asyncProperty(faults, async (planned) => {
    const table = rig(sourceOf());
    const left = [...planned];
    table.faulty.decide = async ({ method }) => {
      if (left.length % 7 === 0) await table.faulty.landDelayed().catch(() => {});
      return /^put|upload/.test(method) ? left.pop() : undefined;
    };
    await Promise.all(runs.map((options) => table.run(options)));
    await table.faulty.landDelayed().catch(() => {});
    expect(await table.rows()).toEqual(pairs(10));
  });
  await fc.assert(property, { numRuns: 4 });
});
