// Runs the blocks of docs/backup.md as they stand.
import { spawnSync } from "node:child_process";
import { copyFileSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { command } from "../rollback/operator.ts";
import { type RedisBuild, RedisServer } from "../tools/redis-server.ts";
import { FULL } from "../tools/tier.ts";
import { Estate } from "./estate.ts";

const doc = readFileSync(new URL("../../../docs/backup.md", import.meta.url), "utf8");
const [SAVE_FOLDER, RESTORE_FOLDER, SAVE_REDIS, RESTORE_REDIS] = [...doc.matchAll(/```sh\n(.*?)```/gs)].map(
  ([, text]) => text,
);

const ids = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}-${n}`);

async function setUp(settings: (folder: string) => Record<string, string>) {
  const { path: folder, remove } = scratchFolder();
  const server = await KorvetServer.start({
    KORVET_AUTH: "sasl",
    KORVET_DATA_DIR: join(folder, "data"),
    ...settings(folder),
  });
  onTestFinished(() =>
    server
      .terminate()
      .then(() => server.remove())
      .then(remove),
  );
  const estate = new Estate(server, folder);
  await estate.create();
  const shell = (block: string, env = {}) => run("sh", ["-ec", block], { cwd: folder, env: { ...server.env, ...env } });
  return { folder, server, estate, shell };
}

type Rig = Awaited<ReturnType<typeof setUp>>;

const withWarehouseApart = (folder: string) => ({ KORVET_WAREHOUSE: join(folder, "warehouse") });

/** Produces all through `backUp`. Gives the ids that were acknowledged before it began, and all of them. */
async function underLoad({ estate }: Rig, backUp: () => Promise<unknown>) {
  const all = ids("before", 5);
  await estate.produce(all);
  const before = [...all];
  const progress = { isDone: false };
  const backedUp = backUp().finally(() => (progress.isDone = true));
  for (let round = 0; !progress.isDone; round++) {
    await estate.produce([`during-${round}`]);
    all.push(`during-${round}`);
  }
  await backedUp;
  return { before, all };
}

/** Lands records that the backup lacks, restores, and at once writes past the offset that the table has reached. */
async function expectTableAheadToGoOn({ server, estate }: Rig, sent: { before: string[]; all: string[] }, restore) {
  const landed = ["committed", ...sent.all, ...ids("lost", 3)];
  await estate.produce(ids("lost", 3));
  // Epochs count whole seconds.
  const nextSecond = sleep(1000);
  await estate.untilLanded(landed.length);
  await server.terminate();
  await Promise.all([restore(), nextSecond]);
  estate.dropFile();
  await server.start();
  const added = ids("new", landed.length + 10);
  await estate.produce(added);

  const records = await estate.records();
  const restored = records.slice(0, -added.length).map(({ id }) => id);
  expect(restored).toEqual(landed.slice(0, restored.length));
  expect(restored).toEqual(expect.arrayContaining(sent.before));
  expect(restored).not.toContain("lost-0");
  // Offsets 1 to 3 are the aborted record and two markers.
  expect(records.at(-1)).toEqual({ id: added.at(-1), offset: records.length + 2 });

  await estate.untilLanded(landed.length + added.length);
  expect(await estate.idsInTable()).toEqual([...landed, ...added].sort());
  expect(server.program.stdout).toContain("were lost by the broker");
  await estate.expectGroupAclAndSecret();
}

async function restoreFolder({ folder, shell }: Rig) {
  await expect(shell(RESTORE_FOLDER)).rejects.toThrow("File exists");
  rmSync(join(folder, "data"), { recursive: true });
  await shell(RESTORE_FOLDER);
}

test("a stopped disk store is restored under a table that is ahead of it", async () => {
  const rig = await setUp(withWarehouseApart);
  await rig.server.terminate();
  await rig.shell(SAVE_FOLDER);
  expect(statSync(join(rig.folder, "korvet-data.tar.gz")).mode & 0o077).toBe(0);
  await rig.server.start();
  await expectTableAheadToGoOn(rig, { before: [], all: [] }, () => restoreFolder(rig));
});

const BUILDS: RedisBuild[] = FULL ? ["redis-7", "redis-8", "valkey-9"] : ["valkey-9"];

test.each(BUILDS)("an RDB file from %s under load is restored under a table that is ahead of it", async (build) => {
  const redis = await RedisServer.start({ build, config: { "repl-diskless-sync-delay": "0" } });
  onTestFinished(() => redis.remove());
  const rig = await setUp((folder) => ({ ...withWarehouseApart(folder), KORVET_REDIS_URI: redis.uri }));
  const PATH = join(redis.program.child.spawnfile, "..") + delimiter + process.env.PATH;
  const env = { PATH, REDIS_URL: redis.uri, REDIS_DIR: redis.folder.path };
  const stopAndEmpty = async () => {
    await redis.kill();
    rmSync(join(redis.folder.path, "appendonlydir"), { recursive: true });
  };

  const sent = await underLoad(rig, () => rig.shell(SAVE_REDIS, env));
  await expectTableAheadToGoOn(rig, sent, async () => {
    await expect(rig.shell(RESTORE_REDIS, env)).rejects.toThrow("File exists");
    // The trap that the page warns of.
    await stopAndEmpty();
    copyFileSync(join(rig.folder, "korvet.rdb"), join(redis.folder.path, "dump.rdb"));
    await redis.start();
    expect(await redis.cli("dbsize")).toBe("0");

    await stopAndEmpty();
    await rig.shell(RESTORE_REDIS, env);
    await redis.start();
  });
});

if (FULL) {
  test("a snapshot of a running disk store is restored under a table that is ahead of it", async () => {
    const rig = await setUp(withWarehouseApart);
    const { child } = rig.server.program;
    const sent = await underLoad(rig, async () => {
      await rig.estate.records();
      child.kill("SIGSTOP");
      await rig.shell(SAVE_FOLDER).finally(() => child.kill("SIGCONT"));
    });
    await expectTableAheadToGoOn(rig, sent, () => restoreFolder(rig));
  });

  test("a folder with its warehouse is restored at another path, where an open transaction is aborted", async () => {
    const { folder, server, estate, shell } = await setUp(() => ({}));
    await estate.leaveOpen("open");
    // The open transaction keeps this from the table.
    await estate.produce(["waiting"]);
    await server.terminate();
    await shell(SAVE_FOLDER);
    renameSync(join(folder, "data"), join(folder, "aside"));
    server.env.KORVET_DATA_DIR = join(folder, "elsewhere");
    await shell(RESTORE_FOLDER);
    estate.dropFile();
    await server.start();

    expect(await estate.records()).toEqual([{ offset: 0, id: "committed" }]);
    await estate.endOpen();
    await estate.untilLanded(2);
    expect(await estate.idsInTable()).toEqual(["committed", "waiting"]);
    await estate.expectGroupAclAndSecret();
  });

  test("a store is restored under a cold tier that is ahead of it", async () => {
    const rig = await setUp((folder) => ({ ...withWarehouseApart(folder), KORVET_TOPICS_RETENTION_CHECK_MS: "100" }));
    const { folder, server, shell } = rig;
    await command(server, "topics", "create", "old", "--set=remote.storage.enable=true", "--set=local.retention.ms=1");
    const isLocal = (value: string) => spawnSync("grep", ["-rq", value, join(folder, "data/logs")]).status === 0;
    const produceUntilCold = async (value: string) => {
      expect(await korvet(["produce", "old"], { env: server.env, input: value }).exited).toBe(0);
      await expect.poll(() => isLocal(value)).toBe(false);
    };
    expect(isLocal("committed")).toBe(true);

    await produceUntilCold("cold-kept");
    await server.terminate();
    await shell(SAVE_FOLDER);
    await server.start();
    await produceUntilCold("cold-lost");
    await server.terminate();
    await restoreFolder(rig);
    await server.start();
    await produceUntilCold("cold-next");
    expect((await command(server, "consume", "old")).stdout).toBe("cold-kept\ncold-next\n");
  });
}
