import { fork } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import { recordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { until } from "../../../test/support/until.ts";
import { THE_ADMIN } from "../../base/caller.ts";
import { MIB } from "../../base/units.ts";
import { replay } from "./events.ts";
import { SqlHost } from "./host.ts";

/** Real processes, and a catalog that answers each call with `reply`. */
function hostWith(reply) {
  const folder = scratchFolder();
  const clock = new ManualClock();
  const children = [];
  const host = new SqlHost({
    maxQueries: 1,
    maxQueriesPerUser: 2,
    timeoutMs: 20_000,
    memoryBytes: 128 * MIB,
    scratchBytes: MIB,
    scratchDir: folder.path,
    spawn(TMPDIR) {
      const child = fork("dist/lib/sql-main.js", { env: { TMPDIR }, execArgv: [], silent: true });
      vi.spyOn(child, "send");
      children.push(child);
      return child;
    },
    users: { onChange() {} },
    apiOf: () => ({ call: reply }),
    storageVariables: () => ({}),
    clock,
    logger: recordingLogger(),
  });
  onTestFinished(() => host.stop().then(folder.remove));
  return {
    run: (sql) => host.run(THE_ADMIN, { caller: () => THE_ADMIN }, sql, new AbortController().signal),
    clock,
    children,
    folder,
  };
}

const never = () => new Promise(() => {});
const typesIn = async (answer) =>
  (await text(await answer))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).error_code ?? JSON.parse(line).type);

test("a quiet script is kept alive until its time is up, and holds its place meanwhile", async () => {
  const { run, clock, children, folder } = hostWith(never);
  const answer = run("SHOW TABLES");
  await expect(run("SHOW TABLES")).rejects.toMatchObject({ code: "RESOURCE_EXHAUSTED" });
  await until(() => children.length > 0);
  await clock.advance(20_000);
  expect(await typesIn(answer)).toEqual(["running", "DEADLINE_EXCEEDED"]);
  expect([children[0].signalCode, readdirSync(folder.path)]).toEqual(["SIGKILL", []]);
});

test("a script waits for a client that does not read, and its crash is no end", async () => {
  const { run, children } = hostWith(async () => ({}));
  const answer = await run("SHOW TABLES");
  expect(children[0].send.mock.calls.map(([{ type }]) => type)).toEqual(["run", "reply"]);
  children[0].kill("SIGKILL");
  await until(() => children[0].signalCode);
  expect(await typesIn(answer)).toEqual(["columns", "INTERNAL"]);
});

test("a script is stopped once its temporary folder outgrows the limit", async () => {
  const { run, folder } = hostWith(() => {
    writeFileSync(join(folder.path, readdirSync(folder.path)[0], "download"), Buffer.alloc(2 * MIB));
    return never();
  });
  await expect(run("SHOW TABLES")).rejects.toThrow("more than its 1 MiB");
});

test("an answer that is cut off is a failure", async () => {
  await expect(replay([Buffer.from('{"type":"done"}\n{"type":"en')], {})).rejects.toThrow("ended before");
});
