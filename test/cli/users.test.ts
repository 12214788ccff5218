// `korvet users`, run in this process against the real routes on a real port.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loginThrottle } from "../../src/auth/throttle.ts";
import { callAs } from "../../src/http/app.ts";
import { listenHttp } from "../../src/http/listener.ts";
import { userRoutes } from "../../src/http/user-routes.ts";
import { apiApp } from "../support/api-app.ts";
import { hastyClock } from "../support/hasty-clock.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { scratchFolder } from "../support/scratch.ts";
import { ADMIN_TOKEN, memoryUsers } from "../support/users.ts";
import { inThisProcess } from "./command.ts";

async function rig() {
  const clock = new ManualClock();
  const people = await memoryUsers({ clock });
  const app = apiApp(userRoutes({ ...people, throttle: loginThrottle(hastyClock(0)) }, clock), people);
  const listener = await listenHttp({ host: "127.0.0.1", port: 0 }, () => app);
  onTestFinished(() => listener.stop());

  /** Gives its stdout. */
  async function run(line: string, { token = ADMIN_TOKEN, input = "" as string | Buffer } = {}) {
    const env = { KORVET_URL: `http://127.0.0.1:${listener.bound.port}`, KORVET_TOKEN: token };
    const { stdout, failure } = await inThisProcess(["users", ...line.split(" ")], { input, env });
    if (failure) throw new Error(failure);
    return stdout;
  }
  const json = async (line: string, token?: string) => JSON.parse(await run(`${line} --json`, { token }));
  return { ...people, app, clock, run, json };
}

test("users and groups are made, listed and deleted, and each change is audited", async () => {
  const { run, json, events } = await rig();
  await run("groups create Analysts");
  await run("create Analyst@example.com --password-stdin --group analysts", { input: "long enough\n" });
  await run("create loader");
  await run("groups add admins loader analyst@example.com");
  await run("groups remove admins ANALYST@example.com");
  expect(await run("list")).toBe(
    "NAME                 GROUPS    PASSWORD  TOKENS  CREATED\n" +
      "analyst@example.com  analysts  yes       0       2026-01-01T00:00:00Z\n" +
      "loader               admins    no        0       2026-01-01T00:00:00Z\n",
  );
  await run("groups delete analysts");
  await run("delete analyst@example.com");
  expect(await json("groups list")).toEqual([{ name: "admins", members: ["loader"] }]);
  expect(events.map(({ action }) => action).join(" ")).toBe(
    "group.create user.create user.create group.add group.add group.remove group.delete user.delete",
  );
  await expect(run("create other --group typo")).rejects.toThrow("no group named typo");
  await expect(run("delete ../user-groups/admins")).rejects.toThrow("cannot be the name");
  await expect(run("delete admin")).rejects.toThrow("built in");
});

test("a password's BOM and line end are not part of it, and its spaces are", async () => {
  const { run, users, add } = await rig();
  await add("analyst");
  const set = (input) => run("password analyst --password-stdin", { input });
  for (const input of [" pässword ", " pässword \n", "\uFEFF pässword \r\n \r\n"]) {
    await set(input);
    expect(await users.checkPassword("analyst", " pässword ")).toBeDefined();
  }
  await expect(set(Buffer.from("pässword", "latin1"))).rejects.toThrow("Cannot read a password from stdin");
  await expect(set("user: analyst\npassword: x")).rejects.toThrow("line break");
  await expect(set("")).rejects.toThrow("too short");
});

test("a user changes its own password with the old one, for which a token does not do", async () => {
  const { run, json, users, tokenOf } = await rig();
  await run("create analyst --password-stdin", { input: "the old one" });
  const token = await tokenOf("analyst");
  expect(await json("whoami", token)).toEqual({ name: "analyst", groups: ["users"], isAdmin: false });
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const change = (old: string) => {
    writeFileSync(join(folder.path, "old"), `${old}\r\n`);
    return run(`password --password-stdin --old-password-file ${folder.path}/old`, { token, input: "the new one" });
  };
  for (const wrong of ["a wrong one", token]) await expect(change(wrong)).rejects.toThrow("missing or wrong");
  await change("the old one");
  expect(await users.checkPassword("analyst", "the new one")).toBeDefined();
  await run("password analyst --remove");
  await expect(change("the new one")).rejects.toThrow("missing or wrong");
});

test("no token outlives the one that made it, by expiry or by revocation", async () => {
  const { run, json, add, tokenOf, app } = await rig();
  const analyst = await add("analyst");
  const unrelated = await tokenOf("analyst");
  const first = await json("tokens create --user analyst --expires-in 2h");
  await expect(run("tokens create --expires-in 3h", first)).rejects.toThrow("outlives");
  const second = await json("tokens create --comment notebook", first.token);
  expect(second).toMatchObject({ expiresAt: "2026-01-01T02:00:00.000Z", comment: "notebook" });
  const third = (await run("tokens create --expires-in 1h", second)).trimEnd();
  expect(await run("tokens list", { token: third })).not.toContain("korvet_");
  const fromWithin = callAs(app, analyst).call("POST", "/api/v1/users/analyst/tokens", {});
  await expect(fromWithin).rejects.toMatchObject({ code: "PERMISSION_DENIED" });

  await expect(run(`tokens revoke ${first.token}`, first)).rejects.toThrow("not the id");
  await run(`tokens revoke ${first.id}`, first);
  for (const token of [first.token, second.token, third])
    await expect(run("whoami", { token })).rejects.toThrow("revoked");
  expect(await json("tokens list", unrelated)).toHaveLength(1);
});
