import { expect, test } from "vitest";
import { apiApp } from "../../test/support/api-app.ts";
import { hastyClock } from "../../test/support/hasty-clock.ts";
import { ManualClock } from "../../test/support/manual-clock.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { ADMIN_TOKEN, memoryUsers } from "../../test/support/users.ts";
import { Sessions } from "../auth/sessions.ts";
import { loginThrottle } from "../auth/throttle.ts";
import { THE_ADMIN } from "../base/caller.ts";
import { FollowedTable } from "../store/followed-table.ts";
import { consoleRoutes } from "./console-routes.ts";
import { LinkCodes, sessionRoutes } from "./session-routes.ts";
import { userRoutes } from "./user-routes.ts";

const HOUR_MS = 3600_000;

async function broker({ takesPasswords = true, tables = new MemoryTables(), clock = new ManualClock() } = {}) {
  const people = await memoryUsers({ clock, tables });
  const logouts = await FollowedTable.open(tables.table("logouts"));
  const sessions = new Sessions(people.users, logouts, clock);
  const security = { ...people, sessions, takesPasswords, throttle: loginThrottle(hastyClock(0)) };
  const codes = new LinkCodes(ADMIN_TOKEN, clock);
  const routes = [consoleRoutes(), sessionRoutes(security, codes), ...userRoutes(security, clock)];
  const app = apiApp(routes, people, { security });
  const send = (method: string, path: string, body?: unknown, token?: string) => {
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    return app.request(path, { method, headers, body: JSON.stringify(body) }, { client: "192.0.2.1" });
  };
  return {
    ...security,
    tables,
    clock,
    logouts,
    codes,
    send,
    logIn: async (offer: object) => (await (await send("POST", "/session", offer)).json()).token,
    whose: async (token: string) => (await (await send("GET", "/api/v1/whoami", undefined, token)).json()).name,
  };
}

test("a session ends with its password, its token or its user, and after eight hours", async () => {
  const { users, clock, logIn, whose, events } = await broker();
  await users.create(THE_ADMIN, "analyst", { password: "long enough" });
  const [first, second] = [
    await users.createToken(THE_ADMIN, "analyst"),
    await users.createToken(THE_ADMIN, "analyst"),
  ];
  const offers = [
    { name: "Analyst", password: "long enough" },
    { token: first.token },
    { token: second.token },
    { token: ADMIN_TOKEN },
  ];
  const sessions = await Promise.all(offers.map(logIn));
  const living = async () => (await Promise.all(sessions.map(whose))).join();
  expect(await living()).toBe("analyst,analyst,analyst,admin");
  expect(events).toContainEqual({
    action: "login",
    outcome: "allowed",
    user: "analyst",
    client: "192.0.2.1",
    detail: "console, by password",
  });
  await users.setPassword(THE_ADMIN, "analyst", undefined);
  expect(await living()).toBe(",analyst,analyst,admin");
  await users.revokeToken(THE_ADMIN, "analyst", first.id);
  expect(await living()).toBe(",,analyst,admin");
  await users.remove(THE_ADMIN, "user", "analyst");
  await users.create(THE_ADMIN, "analyst");
  expect(await living()).toBe(",,,admin");
  await clock.advance(8 * HOUR_MS);
  expect(await living()).toBe(",,,");
});

test("another broker takes a session, and learns of its logout, which spares the user's others", async () => {
  const one = await broker();
  const two = await broker({ tables: one.tables, clock: one.clock });
  const [ended, kept] = [await one.logIn({ token: ADMIN_TOKEN }), await one.logIn({ token: ADMIN_TOKEN })];
  expect(await two.whose(ended)).toBe("admin");
  await one.send("DELETE", "/session", undefined, ended);
  await two.logouts.catchUp();
  expect([await two.whose(ended), await two.whose(kept)]).toEqual([undefined, "admin"]);

  for (let more = 0; more < 101; more++) {
    await one.clock.advance(1);
    await one.sessions.check(one.sessions.open(THE_ADMIN, ADMIN_TOKEN)).endSession();
  }
  expect(JSON.parse(one.logouts.records.get("admin")).ended).toHaveLength(100);
  expect(await one.whose(ended)).toBeUndefined();
});

test("a session cannot be altered, renewed, or turned into a token", async () => {
  const { add, tokenOf, logIn, whose, send } = await broker();
  await add("analyst");
  const session = await logIn({ token: await tokenOf("analyst") });
  const [prefix, , signature] = session.split(".");
  const [, adminClaims] = (await logIn({ token: ADMIN_TOKEN })).split(".");
  for (const claims of [adminClaims, "", btoa("null"), btoa('{"name":1}')])
    expect(await whose(`${prefix}.${claims}.${signature}`)).toBeUndefined();
  expect(await logIn({ token: session })).toBeUndefined();
  expect((await send("POST", "/api/v1/users/analyst/tokens", {}, session)).status).toBe(403);
});

test("a wrong password is audited, and none is taken where the network could read it", async () => {
  const open = await broker();
  await open.add("analyst");
  for (const name of ["analyst", "a password typed as a name"])
    expect(await open.logIn({ name, password: "wrong" })).toBeUndefined();
  expect(open.events.slice(-2)).toMatchObject([
    { outcome: "denied", user: "analyst" },
    { outcome: "denied", user: undefined },
  ]);

  const { send } = await broker({ takesPasswords: false });
  expect(await (await send("GET", "/session")).json()).toEqual({ takesPasswords: false });
  expect((await send("POST", "/session", { name: "admin", password: ADMIN_TOKEN })).status).toBe(403);
});

test("a link's code works once, within ten minutes", async () => {
  const { codes, clock, logIn, whose } = await broker();
  const [code, late] = [codes.make(), codes.make()];
  expect(await whose(await logIn({ code }))).toBe("admin");
  expect([await logIn({ code }), await logIn({ code: "" })]).toEqual([undefined, undefined]);
  await clock.advance(HOUR_MS / 6);
  expect(await logIn({ code: late })).toBeUndefined();
});

test("the page is never cached and has a strict policy, its assets are cached, and no other file is served", async () => {
  const { send } = await broker();
  const page = await send("GET", "/");
  expect(page.headers.get("Cache-Control")).toBe("no-store");
  expect(page.headers.get("Content-Security-Policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  const script = await send("GET", /src="\.(.*?)"/.exec(await page.text())[1]);
  expect(script.headers.get("Cache-Control")).toContain("immutable");
  for (const name of ["..%2Findex.html", "none.js", `${"a".repeat(300)}.js`])
    expect((await send("GET", `/assets/${name}`)).status).toBe(404);
});
