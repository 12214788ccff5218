import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { queryTable } from "../support/tables.ts";
import { until } from "../support/until.ts";
import { batchOf, KEPT, wireTo } from "../support/wire.ts";
import { tableServer } from "./table-server.ts";

const { server, pathOf, reportLike, register, drop, run } = await tableServer({
  KORVET_TOPICS_RETENTION_CHECK_MS: "20",
});

const landingIn = (table: string) => ({ ...KEPT, "delta.table": table, "delta.flush.ms": 50 });
const logged = (words: string) => server.program.until(words, () => server.program.stdout.includes(words));
const numbered = (...ids: number[]) => batchOf(ids.map((id) => `{"id":${id}}`));
const idsIn = async (path: string) =>
  (await queryTable(path, "SELECT id::INT AS id FROM t ORDER BY 1")).map(({ id }) => id);

const childrenOf = (pid: number) =>
  execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number))
    .flatMap(([child, parent]) => (parent === pid ? [child] : []));

test("a topic lands once, through the death of the process that lands it and of the server", async () => {
  expect(childrenOf(server.program.child.pid)).toEqual([]);
  let client = await wireTo(server.port);
  await client.create("clicks", 2, landingIn("clicks"));
  await client.produce("clicks", batchOf(['{"id":1,"price":10}', "not JSON"]));
  await reportLike("clicks", {
    kind: "topic",
    destination: "main.default.clicks",
    state: "following",
    rows: 2,
    malformed: 1,
  });

  const [worker] = childrenOf(server.program.child.pid);
  process.kill(worker, "SIGKILL");
  await client.produce("clicks", batchOf(['{"id":2,"price":9.99}']), { index: 1 });
  await reportLike("clicks", { rows: 3 });
  await logged("Its process was ended by SIGKILL");

  await client.produce("clicks", numbered(3));
  await server.kill();
  await server.start();
  client = await wireTo(server.port);
  await client.produce("clicks", numbered(4));
  await reportLike("clicks", { rows: 5, rescued: 1 });
  const sql = "SELECT count(*)::INT AS n, sum(id)::INT AS ids, round(sum(price), 2)::DOUBLE AS total FROM t";
  expect(await queryTable(pathOf("clicks"), sql)).toEqual([{ n: 5, ids: 10, total: 19.99 }]);
  expect(await run(["pipelines", "list"])).toMatch(
    /^clicks +topic +admin +main\.default\.clicks +following +5 +1 +1 /m,
  );
});

test("a topic that is deleted and made again loses no record to its table, which is dropped only once detached", async () => {
  const client = await wireTo(server.port);
  await client.create("views", 1, { ...landingIn("views"), "delta.flush.ms": 3_600_000 });
  await until(() => queryTable(pathOf("views")), 200);
  await client.produce("views", numbered(1, 2, 3));
  const { responses } = await client.send(DeleteTopics, { topics: [{ name: "views" }], timeoutMs: 20_000 });
  expect(responses[0].errorCode).toBe(0);
  await client.create("views", 1, landingIn("views"));
  await client.produce("views", numbered(4));
  await reportLike("views", { rows: 1 });
  expect(await idsIn(pathOf("views"))).toEqual([1, 2, 3, 4]);
  expect(Object.keys((await queryTable(pathOf("views")))[0]).slice(0, 2)).toEqual(["id", "_key"]);

  expect(await drop("views")).toMatchObject({ status: 400, fix: expect.stringContaining("--unset delta.table") });
  await client.configure("views", { "delta.table": null });
  expect(await drop("views")).toMatchObject({ status: 200 });
  expect(await queryTable(pathOf("views"))).toBeUndefined();
  await client.configure("views", landingIn("views"));
  await reportLike("views", { rows: 1 });
  expect(await idsIn(pathOf("views"))).toEqual([4]);
});

test("a stuck table shows in status and log, and holds back retention until it is put right", async () => {
  await register("visits");
  const inTheWay = join(pathOf("visits"), "notes.txt");
  mkdirSync(pathOf("visits"), { recursive: true });
  writeFileSync(inTheWay, "");
  const client = await wireTo(server.port);
  expect(await client.create("visits", 1, { ...landingIn("visits"), "delta.schema": "id BIGNIT" })).toMatchObject({
    error: "INVALID_CONFIG",
    errorMessage: expect.stringContaining("BIGNIT"),
  });
  await client.create("visits", 1, { ...landingIn("visits"), "retention.ms": 1 });
  await client.produce("visits", numbered(1, 2));
  await reportLike("visits", { state: "failing", problem: expect.stringContaining("notes.txt") });
  await logged("notes.txt");
  expect([(await client.offsetAt("visits", -2)).offset, existsSync(inTheWay)]).toEqual([0, true]);

  rmSync(inTheWay);
  await until(async () => (await client.offsetAt("visits", -2)).offset === 2, 50);
  expect(await idsIn(pathOf("visits"))).toEqual([1, 2]);
  expect((await reportLike("visits", { state: "following" })).problem).toBeUndefined();
});
