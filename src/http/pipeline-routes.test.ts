// The server's side of pipelines, with processes that the test plays. test/interop/example has real ones.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: pipeline files have variables of this form
import { EventEmitter } from "node:events";
import { expect, test, vi } from "vitest";
import { apiApp } from "../../test/support/api-app.ts";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { MemoryCluster } from "../../test/support/memory-cluster.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { recordingLogger } from "../../test/support/recording-logger.ts";
import { until } from "../../test/support/until.ts";
import { memoryUsers } from "../../test/support/users.ts";
import { secretBox } from "../auth/sealing.ts";
import { ApiError } from "../base/api-error.ts";
import { THE_ADMIN } from "../base/caller.ts";
import { NO_TOTALS } from "../ingest/engine/progress.ts";
import { LandedTopics, PROGRESS_POLL_MS } from "../ingest/hosting/landed-topics.ts";
import { SavedPipelines } from "../ingest/hosting/saved-pipelines.ts";
import { callAs } from "./app.ts";
import { pipelineRoutes } from "./pipeline-routes.ts";

/** Passes every check, unless the file says "hang", and runs until it is stopped. */
class PlayedProcess extends EventEmitter {
  connected = true;
  start;
  readonly kill = vi.fn();
  readonly machine;

  constructor(machine) {
    super();
    this.machine = machine;
  }

  send(message) {
    const end = (ending) => queueMicrotask(() => this.emit("message", { type: "ended", id: message.id, ending }));
    if (message.type === "answer") this.emit("answer", message);
    if (message.type === "stop") end({ kind: "stopped" });
    if (message.type !== "start") return;
    this.start = message;
    const { kind, fileName, text } = message.job;
    const file = { place: fileName, destination: fileName, feeds: [], followsChanges: true, notices: [] };
    if (kind === "check" && text !== "hang") end({ kind: "checked", file });
    if (kind === "forget") end({ kind: "finished" });
  }

  ask(favour: string, ...args: unknown[]) {
    const answer = new Promise((resolve) => this.once("answer", resolve));
    this.emit("message", { type: "question", id: this.start.id, asked: 1, favour, args });
    return answer;
  }

  disconnect() {
    this.connected = false;
  }
}

async function rig() {
  const people = await memoryUsers();
  const { users, audit } = people;
  const [clock, tables, processes, members] = [new ManualClock(), new MemoryTables(), [], new MemoryCluster()];
  const path = vi.fn();
  const parts = {
    clock,
    audit,
    logger: recordingLogger(),
    secrets: secretBox("a-key"),
    maxPerUser: 2,
    spawn: (machine) => processes[processes.push(new PlayedProcess(machine)) - 1],
    variable: (name) => `the server's ${name}`,
    storageVariables: { AWS_ACCESS_KEY_ID: "the server's" },
    accessOf: (caller) => ({ path: (location) => path(caller, location) }),
    current: (identity) => users.current(identity),
    lendToken: (identity) => users.lendToken(identity),
    broker: { host: "127.0.0.1", port: 1 },
  };
  const join = async (nodeId: number) => {
    const cluster = members.join(nodeId);
    const own = {
      ...parts,
      cluster,
      records: await cluster.follow("pipelines", tables.table("pipelines")),
      spawn: (machine) => Object.assign(parts.spawn(machine), { nodeId }),
    };
    const [topics, pipelines] = [new LandedTopics(own, async () => {}), new SavedPipelines(own)];
    users.onChange(() => [topics.usersChanged(), pipelines.usersChanged()]);
    const app = apiApp([pipelineRoutes({ topics, pipelines, holds: async () => new Map() })], people);
    const call = (caller, method, rest = "", body?) =>
      callAs(app, caller).call(method, `/api/v1/pipelines${rest}`, body);
    return { parts: own, topics, call };
  };
  const first = await join(1);
  const { call } = first;
  return {
    ...people,
    ...first,
    path,
    join,
    members,
    running: () => processes.filter(({ connected }) => connected),
    addUser: (name, ...groups) => people.add(name, ...groups),
    loader: await people.add("loader"),
    analyst: await people.add("analyst"),
    last: () => processes.at(-1),
    put: (caller, name, more = {}) =>
      call(caller, "PUT", `/${name}`, { fileName: name, text: "password: ${SECRET}", folder: "/work", ...more }),
    list: async (caller) => (await call(caller, "GET")).pipelines,
  };
}

const DENIED = { code: "PERMISSION_DENIED" };

test("a user sees and controls only its own pipelines and landed topics, and an admin all", async () => {
  const { loader, analyst, topics, put, call, list, events } = await rig();
  await put(loader, "orders");
  await topics.keep([{ kind: "topic", topic: "clicks", topicId: "1", table: "t", owner: loader }]);
  const both = [
    { name: "clicks", owner: "loader" },
    { name: "orders", owner: "loader" },
  ];
  expect([await list(analyst), await list(loader), await list(THE_ADMIN)]).toMatchObject([[], both, both]);
  for (const rest of ["/orders/pause", "/orders/resume", "/clicks/resume"]) {
    await expect(call(analyst, "POST", rest)).rejects.toMatchObject(DENIED);
    await call(loader, "POST", rest);
  }
  await expect(put(analyst, "orders", { replace: true })).rejects.toMatchObject(DENIED);
  await expect(call(analyst, "DELETE", "/orders")).rejects.toMatchObject(DENIED);
  await call(loader, "DELETE", "/orders");
  expect(events.filter(({ action }) => action.startsWith("pipeline."))).toMatchObject([
    { action: "pipeline.add", user: "loader", resource: "pipeline:orders" },
    { action: "pipeline.remove", user: "loader", resource: "pipeline:orders" },
  ]);
});

test("a misspelt field is named, and adds no pipeline", async () => {
  const { loader, put, list } = await rig();
  await expect(put(loader, "orders", { full_refresh: true })).rejects.toThrow("The field full_refresh is not known.");
  expect(await list(loader)).toEqual([]);
});

test("only an admin's file gets the machine, and none gains it by being removed by an admin", async () => {
  const { loader, put, call, last } = await rig();
  await put(THE_ADMIN, "a");
  expect(last()).toMatchObject({
    machine: { folder: "/work" },
    start: { variables: { SECRET: "the server's SECRET" } },
  });
  await put(loader, "b");
  expect(last()).toMatchObject({ machine: undefined, start: { job: { kind: "run" }, variables: undefined } });
  await call(THE_ADMIN, "DELETE", "/b");
  expect(last()).toMatchObject({ machine: undefined, start: { job: { kind: "forget" }, variables: undefined } });
});

test("the server's identity goes to a process only with a bucket that has no keys of its own", async () => {
  const { loader, put, last, path, events } = await rig();
  await put(loader, "a");
  const answerTo = (passage) => {
    path.mockResolvedValueOnce(passage);
    return last().ask("path", passage.location, "read");
  };
  expect(await answerTo({ location: "/lake" })).not.toHaveProperty("storageVariables");
  expect(await answerTo({ location: "s3://lake", keys: {} })).not.toHaveProperty("storageVariables");
  expect(await answerTo({ location: "s3://lake" })).toHaveProperty("storageVariables.AWS_ACCESS_KEY_ID");
  expect(path).toHaveBeenLastCalledWith(loader, "s3://lake");

  path.mockRejectedValue(new ApiError("PERMISSION_DENIED", "No.", "GRANT"));
  expect(await last().ask("path", "/lake", "read")).toMatchObject({ failure: { ...DENIED, fix: "GRANT" } });
  expect(events.at(-1)).toMatchObject({ outcome: "denied", user: "loader", resource: "pipeline:a" });
});

test("a token is lent for the owner until the job ends", async () => {
  const { loader, users, put, call, last } = await rig();
  await put(loader, "a");
  const { password } = (await last().ask("localBroker")).value.login;
  expect(users.checkLentToken(password)?.caller()).toEqual(loader);
  await call(loader, "POST", "/a/pause");
  expect(users.checkLentToken(password)).toBeUndefined();
});

test("a pipeline loses the machine when its owner is no longer an admin", async () => {
  const { addUser, users, put, last, list, parts } = await rig();
  await put(await addUser("operator", "admins"), "a");
  const trusted = last();
  await users.setMember(THE_ADMIN, "admins", "operator", false);
  expect(trusted.connected).toBe(false);
  expect(await list(THE_ADMIN)).toMatchObject([{ problem: "Its owner, operator, is no longer an admin." }]);
  await parts.clock.advance(1000);
  expect(last()).toMatchObject({ connected: true, machine: undefined, start: { variables: undefined } });
});

test("a deleted user's pipeline stops, passes to no namesake, and keeps its slot under an admin", async () => {
  const { loader, addUser, users, put, call, last, list } = await rig();
  await put(loader, "a");
  const running = last();
  await users.remove(THE_ADMIN, "user", "loader");
  expect(running.connected).toBe(false);
  expect(await list(await addUser("loader"))).toEqual([]);
  await call(THE_ADMIN, "POST", "/a/resume");
  expect(last()).toBe(running);
  expect(await list(THE_ADMIN)).toMatchObject([
    { state: "stopped", problem: expect.stringMatching(/deleted.*--replace/) },
  ]);

  await put(THE_ADMIN, "a", { replace: true });
  expect([await list(THE_ADMIN), last().start.job.realm]).toMatchObject([[{ owner: "admin" }], loader.id]);
});

test("a user has a limited number of pipelines, and one check at a time, which has a deadline", async () => {
  const { loader, analyst, put, last, parts } = await rig();
  const hanging = expect(put(loader, "a", { text: "hang" })).rejects.toThrow("did not answer within 100 s");
  const checking = await until(last);
  await expect(put(loader, "b")).rejects.toThrow("Another pipeline of loader is being added");
  await put(analyst, "c");
  await parts.clock.advance(100_000);
  await hanging;
  expect(checking.connected).toBe(false);
  await parts.clock.advance(10_000);
  expect(checking.kill).toHaveBeenCalledWith("SIGKILL");

  for (const name of ["a", "b"]) await put(loader, name);
  await expect(put(loader, "d")).rejects.toThrow("no more pipelines than 2");
  await put(loader, "b", { replace: true });
  for (const name of ["x", "y", "z"]) await put(THE_ADMIN, name);
});

test("the text is stored sealed, and a wrong key stops the pipeline alone", async () => {
  const { loader, put, last, parts } = await rig();
  await put(loader, "a", { text: "password: in-the-file" });
  expect(JSON.stringify([...parts.records.records])).not.toContain("in-the-file");
  const before = last();
  const reopened = new SavedPipelines(parts);
  await until(() => last() !== before);
  expect(last().start.job.text).toBe("password: in-the-file");
  await reopened.close();
  const locked = new SavedPipelines({ ...parts, secrets: secretBox("another-key") });
  await parts.clock.advance(0);
  expect(await locked.reports(loader)).toMatchObject([
    { state: "failing", problem: expect.stringContaining("KORVET_SECRET_KEY") },
  ]);
});

/** Two brokers, and the node id of the one that a job is not placed on. */
async function pair(placedAs: string) {
  const first = await rig();
  const brokers = [first, await first.join(2)];
  const home = first.parts.cluster.ownerOf(placedAs).nodeId;
  return { ...first, brokers, home, away: 3 - home, other: brokers[2 - home] };
}

test("a pipeline runs on one broker, obeys any, and moves when that one leaves", async () => {
  const { loader, put, running, members, home, away, other, parts } = await pair("pipeline/a");
  const list = async () => (await other.call(loader, "GET")).pipelines;
  await put(loader, "a");
  expect(running()).toMatchObject([{ nodeId: home }]);
  const status = { phase: "following", tables: [{ ...NO_TOTALS, rows: 3 }] };
  running()[0].emit("message", { type: "status", id: running()[0].start.id, status });
  expect(await list()).toMatchObject([{ broker: home, state: "following", rows: 3 }]);
  await other.call(loader, "POST", "/a/pause");
  expect([running(), await list()]).toMatchObject([[], [{ state: "paused", rows: 3 }]]);
  await other.call(loader, "POST", "/a/resume");

  members.unreachable.add(home);
  expect(await list()).toMatchObject([{ problem: "The broker that is to run it does not answer." }]);
  members.leave(home);
  await parts.clock.advance(0);
  expect(running()).toMatchObject([{ nodeId: away }]);
  await other.call(loader, "DELETE", "/a");
  expect([running(), await list()]).toEqual([[], []]);
});

test("a pipeline keeps its slot while the broker that may run it does not answer", async () => {
  const { loader, put, last, members, home, other } = await pair("pipeline/a");
  await put(loader, "a");
  members.unreachable.add(home);
  await expect(other.call(loader, "DELETE", "/a")).rejects.toThrow("did not answer");
  expect(last().start.job.kind).toBe("run");
});

test("every broker learns how far a landing has come, and forgets that when the topic is detached", async () => {
  const { loader, brokers, running, home, other, parts } = await pair("landing/1");
  const job = { kind: "topic", topic: "clicks", topicId: "1", table: "t", owner: loader };
  for (const { topics } of brokers) await topics.keep([job]);
  expect(running()).toMatchObject([{ nodeId: home }]);
  const [worker] = running();
  worker.emit("message", { type: "status", id: worker.start.id, status: { tables: [], landedOffsets: { 0: 7 } } });
  expect(other.topics.landedOffset("1", "t", 0)).toBe(0);
  await parts.clock.advance(PROGRESS_POLL_MS);
  expect(["t", "another"].map((table) => other.topics.landedOffset("1", table, 0))).toEqual([7, 0]);

  const send = vi.spyOn(worker, "send");
  other.topics.hurry("1");
  await until(() => send.mock.calls.some(([{ type }]) => type === "hurry"));
  await other.topics.keep([]);
  await other.topics.keep([job]);
  expect(other.topics.landedOffset("1", "t", 0)).toBe(0);
});

test("a process loses its turn when its pipeline moves", async () => {
  const { loader, put, last, members, home } = await pair("pipeline/a");
  await put(loader, "a");
  const worker = last();
  expect(await worker.ask("confirmTurn")).not.toHaveProperty("failure");
  // It does not hear that it is to stop.
  const send = worker.send.bind(worker);
  worker.send = (message) => message.type === "stop" || send(message);
  members.leave(home);
  expect(await worker.ask("confirmTurn")).toMatchObject({ failure: { problem: expect.stringMatching(/has moved/) } });
});
