// Every acknowledged record is in its table once, whatever dies or fails. `SEED=7` strikes at other moments.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { batchOf, KEPT, wireTo } from "../../support/wire.ts";
import { Random } from "../differential/random.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { FULL } from "../tools/tier.ts";
import { audit } from "./audit.ts";
import { FaultRig } from "./fault-rig.ts";
import { eventually } from "./lake.ts";
import { argsOf, OPEN_TABLE } from "./readers.ts";

const rig = new FaultRig();
const randomFor = (name: string) => new Random(`${process.env.SEED ?? 1} ${name}`);
const countOf = (text: string, part: string) => text.split(part).length - 1;
const MERGING = { "delta.merge.keys": "account" };

test("the audit finds a row that is taken from a table, one that is there twice, and a stranger", async () => {
  const lake = await rig.lake(rig.warehouse("a folder"));
  const load = await rig.landedLoad(lake, "clicks");
  await load.progress();
  const receipts = await load.expectEachOnce();
  await rig.deltalake.eval(
    `
    table = ${OPEN_TABLE}
    table.delete("id = 0")
    write_deltalake(table, table.to_pyarrow_table(filters=[("id", "=", 1)]), mode="append")`,
    argsOf(lake.table("clicks")),
  );
  const one = (id: number) => [expect.stringMatching(`^${id} at`)];
  const withoutTwo = receipts.filter(({ id }) => id !== 2);
  const rows = await rig.rowsOf(lake.table("clicks"));
  expect(audit(withoutTwo, rows)).toEqual({ missing: one(0), repeated: one(1), unknown: one(2) });
});

const KILLS = [
  { victim: "the server", store: "disk", place: "a folder" },
  { victim: "the server", store: "Redis", place: "MinIO" },
  { victim: "the worker", store: "disk", place: "a folder" },
  { victim: "the server", store: "disk", place: "MinIO" },
  { victim: "the server", store: "Redis", place: "a folder" },
  { victim: "the worker", store: "Redis", place: "MinIO" },
] as const;

test.for(KILLS.slice(0, FULL ? undefined : 3))(
  "kill -9 of $victim, with the log on $store and tables on $place",
  async ({ victim, store, place }, { task }) => {
    const redis = store === "Redis" ? await RedisServer.start() : undefined;
    onTestFinished(() => redis?.remove());
    const lake = await rig.lake(rig.warehouse(place), redis && { KORVET_REDIS_URI: redis.uri });
    const loads = [await rig.landedLoad(lake, "clicks"), await rig.landedLoad(lake, "accounts", MERGING)];
    const [random, rounds] = [randomFor(task.name), FULL ? 15 : 2];
    const struck = { kills: 0, withRecordsUnlanded: 0 };

    // A kill may find the table up to date, which proves little.
    while (struck.withRecordsUnlanded < rounds) {
      await Promise.all(loads.map((load) => load.progress()));
      await sleep(random.int(0, 300));
      const { program } = lake.server;
      if (victim === "the worker") {
        lake.killWorker();
        const deaths = () => countOf(program.stdout, "ended by SIGKILL") / loads.length;
        await eventually(() => expect(deaths()).toBe(struck.kills + 1));
      } else expect(await program.stop("SIGKILL")).toBe("SIGKILL");
      struck.kills++;
      const acknowledged = await loads[0].acknowledged();
      if ((await rig.rowsOf(lake.table("clicks"))).length < acknowledged) struck.withRecordsUnlanded++;
      if (victim === "the server") await lake.server.start();
    }
    await Promise.all(loads.map((load) => load.progress()));
    for (const load of loads) await load.expectEachOnce();
    console.info(struck);
  },
);

test("replies from storage are lost, to commits, data files and positions", async () => {
  const { lake, faults } = await rig.lakeBehindFaults();
  const random = randomFor("replies");
  const lost = faults.loseReplies(() => random.oneIn(4));
  const loads = [await rig.landedLoad(lake, "clicks"), await rig.landedLoad(lake, "accounts", MERGING)];
  while (Math.min(...Object.values(lost)) < (FULL ? 30 : 3)) await loads[0].progress();
  for (const load of loads) await load.expectEachOnce();
  console.info(lost);
});

test("a killed worker's commit reaches storage after its successor has read the table", async () => {
  const { lake, faults } = await rig.lakeBehindFaults();
  const load = await rig.landedLoad(lake, "clicks");
  const rounds = FULL ? 8 : 1;
  const answers = [];
  for (let round = 0; round < rounds; round++) {
    await load.progress();
    const { status } = await faults.delayCommit();
    lake.killWorker();
    answers.push(await status);
  }
  await load.progress();
  await load.expectEachOnce();
  expect(answers).toEqual(Array(rounds).fill("200"));
  expect(countOf(lake.server.program.stdout, "moved the position of this pipeline")).toBe(rounds);
});

test("in an outage of storage, only a topic past delta.hold.max.bytes refuses writes, and all recovers", async () => {
  const { lake, faults } = await rig.lakeBehindFaults();
  const roomy = await rig.landedLoad(lake, "roomy");
  const tight = await rig.landedLoad(lake, "tight", { "delta.hold.max.bytes": 30_000 });
  const client = await wireTo(lake.server.port);
  await client.create("plain", 1, KEPT);
  const random = randomFor("outages");

  for (let round = 0; round < (FULL ? 5 : 1); round++) {
    await Promise.all([roomy.progress(), tight.progress()]);
    await sleep(random.int(0, 300));
    faults.cutOff();
    const problem = expect.stringMatching(/Cannot \w+ s3:.*refuses writes.*delta\.hold\.max\.bytes/);
    await lake.reportLike("tight", { state: "failing", problem });
    await lake.reportLike("roomy", { state: "failing", problem: expect.not.stringContaining("refuses") });
    expect(await lake.run("pipelines", "list")).toMatch(
      /^tight: .*refuses writes until the table main\.default\.tight/m,
    );

    const before = { roomy: await roomy.acknowledged(), tight: await tight.acknowledged() };
    expect(await client.produce("tight", batchOf(['{"id":-1}']))).toMatchObject({
      error: "KAFKA_STORAGE_ERROR",
      errorMessage: expect.stringContaining("main.default.tight"),
    });
    const { baseOffset } = await client.produce("plain", batchOf(["served"]));
    expect(await client.fetch("plain", baseOffset)).toMatchObject({ error: "NONE", highWatermark: round + 1 });
    await eventually(async () => expect(await roomy.acknowledged()).toBeGreaterThan(before.roomy + 50));
    expect(await tight.acknowledged()).toBe(before.tight);
    faults.mend();
  }
  await Promise.all([roomy.progress(), tight.progress()]);
  for (const load of [roomy, tight]) await load.expectEachOnce();
  // The broker reviews a hold once a second, so the table can be seen to be whole before the refusal ends.
  await eventually(async () => expect((await lake.report("tight")).problem).toBeUndefined());
});
