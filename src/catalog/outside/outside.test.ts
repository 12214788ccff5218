// Against a mock of Databricks. The interop suite has the real open-source server.
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { databricksMock, failure } from "../../../test/support/databricks-mock.ts";
import { listenOnLoopback } from "../../../test/support/loopback.ts";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import { MemoryTables } from "../../../test/support/memory-tables.ts";
import { THE_ADMIN } from "../../base/caller.ts";
import { parseTableName } from "../../base/table-name.ts";
import { columnEntries } from "../../delta/column-entries.ts";
import { parseDdl } from "../../delta/ddl.ts";
import { outsideCatalogRoutes } from "../../http/outside-catalog-routes.ts";
import { newRoutes } from "../../http/routes.ts";
import { proxyFor } from "../../objects/proxy.ts";
import { CatalogClient } from "../catalog-client.ts";
import { CATALOG_API } from "../entries.ts";
import { outsideAccess } from "./outside-access.ts";
import { OutsideApi } from "./outside-api.ts";
import { OutsideTables } from "./outside-tables.ts";

const FULL_NAME = "shop.web.clicks";
const NAME = parseTableName(FULL_NAME);
const PATH_KEYS = "POST /api/2.0/unity-catalog/temporary-path-credentials";
const columnsOf = (ddl: string) => columnEntries({ schema: parseDdl(ddl), partitionColumns: [] } as never);
const [NARROW, WIDE] = [columnsOf("id INT"), columnsOf("id INT, page STRING")];

async function rig() {
  const mock = await databricksMock();
  const [clock, reserved] = [new ManualClock(), new MemoryTables().table("reserved")];
  const written = new MemoryTables().table("written");
  const api = new OutsideApi({ url: mock.url, clientId: "korvet", clientSecret: "secret" }, clock);
  const restart = (parts = {}) =>
    new OutsideTables({ api, reserved, written, warehouse: "s3://lake/w", clock, ...parts });
  return { ...mock, clock, api, reserved, restart, outside: restart() };
}

test("a new table keeps its folder through crashes, and is registered once, after its first commit", async () => {
  const { restart, tables, faults, to, reserved } = await rig();
  expect(await restart().table(NAME, "write")).toBeUndefined();
  const passage = await restart().table(NAME, "create");
  const { location } = passage;
  expect(passage).toEqual({
    location: expect.stringMatching(/^s3:\/\/lake\/w\/shop\/web\/clicks-\w{12}$/),
    keys: { kind: "s3", accessKeyId: "id", secretAccessKey: "hunter2", expiresMs: 7 },
  });
  expect(to(PATH_KEYS)[0].body).toEqual({ url: location, operation: "PATH_CREATE_TABLE" });
  for (const use of ["write", "create"] as const) expect(await restart().table(NAME, use)).toEqual(passage);
  expect([tables.size, await restart().table(NAME, "read")]).toEqual([0, undefined]);

  faults.set(`after POST ${CATALOG_API}/tables`, [503]);
  await expect(restart().noteColumns(NAME, NARROW)).rejects.toMatchObject({ name: "Error" });
  await restart().noteColumns(NAME, NARROW);
  expect(to("/tables")).toMatchObject([
    { body: { table_type: "EXTERNAL", storage_location: location, columns: NARROW } },
  ]);
  expect(await reserved.list()).toEqual(new Map());
  expect(await restart().table(NAME, "write")).toEqual(passage);

  tables.clear();
  await expect(restart().noteColumns(NAME, WIDE)).rejects.toThrow("has left the catalog");
  expect((await restart().table(NAME, "create")).location).not.toBe(location);
});

test("racing makers get one folder, and a refused warehouse is not remembered", async () => {
  const { outside, restart, faults } = await rig();
  faults.set(PATH_KEYS, failure(404, "EXTERNAL_LOCATION_DOES_NOT_EXIST"));
  await expect(restart({ warehouse: "s3://wrong" }).table(NAME, "create")).rejects.toThrow("says: No.");
  await expect(restart({ warehouse: "/data" }).checkWrite(NAME)).rejects.toThrow("cannot reach the folder");
  faults.clear();
  const [first, second] = await Promise.all([outside.table(NAME, "create"), outside.table(NAME, "create")]);
  expect([first.location, second]).toEqual([expect.stringContaining("s3://lake/w/"), first]);
});

test("a table that someone else made meanwhile is neither written nor changed", async () => {
  const { outside, tables } = await rig();
  await outside.table(NAME, "create");
  tables.set(FULL_NAME, { table_type: "EXTERNAL", data_source_format: "DELTA", storage_location: "s3://lake/theirs" });
  await expect(outside.noteColumns(NAME, NARROW)).rejects.toThrow("Someone else");
  await expect(outside.table(NAME, "create")).rejects.toThrow("Someone else");
});

test("nor is one that took the name of a registered table", async () => {
  const { outside, tables } = await rig();
  await outside.table(NAME, "create");
  await outside.noteColumns(NAME, NARROW);
  tables.get(FULL_NAME).storage_location = "s3://lake/theirs";
  await expect(outside.noteColumns(NAME, WIDE)).rejects.toThrow("Someone else");
});

test("a writer learns that its table has been dropped or replaced", async () => {
  const { restart, tables } = await rig();
  const { location } = await restart().table(NAME, "create");
  await restart().checkWrite(NAME, location);
  await restart().noteColumns(NAME, NARROW);
  await restart().checkWrite(NAME, location);
  tables.get(FULL_NAME).storage_location = "s3://lake/theirs";
  await expect(restart().checkWrite(NAME, location)).rejects.toThrow("Someone else");
  tables.clear();
  await expect(restart().checkWrite(NAME, location)).rejects.toThrow("has left the catalog");
});

test("new columns are synced by a SQL warehouse, or the statement is given, and nothing is dropped", async () => {
  const { outside, restart, to, calls, faults, clock } = await rig();
  await outside.table(NAME, "create");
  await outside.noteColumns(NAME, NARROW);
  const statement = "MSCK REPAIR TABLE `shop`.`web`.`clicks` SYNC METADATA";
  await expect(outside.noteColumns(NAME, WIDE)).rejects.toThrow(statement);

  const synced = restart({ sqlWarehouseId: "abc" });
  faults.set("POST /api/2.0/sql/statements", [200, { status: { state: "FAILED", error: { message: "Stopped" } } }]);
  for (let commit = 0; commit < 3; commit++) await expect(synced.noteColumns(NAME, WIDE)).rejects.toThrow("Stopped");
  faults.clear();
  await clock.advance(5 * 60_000);
  await synced.noteColumns(NAME, WIDE);
  expect(to("/statements")).toMatchObject(Array(2).fill({ body: { warehouse_id: "abc", statement } }));
  expect(calls.filter(({ route }) => route.startsWith("DELETE"))).toEqual([]);
});

test("a managed table is read but not written, and a view is neither", async () => {
  const { outside, tables, to } = await rig();
  tables.set(FULL_NAME, { table_type: "MANAGED", data_source_format: "DELTA", storage_location: "s3://lake/m/" });
  expect(await outside.table(NAME, "read")).toMatchObject({ location: "s3://lake/m" });
  await expect(outside.checkWrite(NAME)).rejects.toThrow("writes only its external tables");
  await expect(outside.table(NAME, "create")).rejects.toThrow("writes only its external tables");
  expect(to("-credentials")).toMatchObject([{ body: { operation: "READ" } }]);
  tables.set(FULL_NAME, { table_type: "VIEW" });
  await expect(outside.table(NAME, "read")).rejects.toThrow("not a Delta table");
});

const denied = (message: string) => failure(403, "PERMISSION_DENIED", message);

test.each([
  [
    denied("User does not have EXTERNAL USE SCHEMA on Schema 'shop.web'."),
    "EXTERNAL USE SCHEMA ON SCHEMA `shop`.`web`",
  ],
  [denied("User does not have EXTERNAL USE LOCATION on External Location 'lake'."), "ON EXTERNAL LOCATION `lake`"],
  [denied("External Data Access from non Databricks Compute environment is disabled"), "turn on External data access"],
  [[401, { error_code: 401, message: "Credential was not sent" }], "KORVET_CATALOG_CLIENT_SECRET"],
  [[200, {}], "storage credential"],
  [[200, "<html>"], "KORVET_CATALOG_URL"],
  [[302], "KORVET_CATALOG_URL"],
])("the answer %j gets its fix", async (answer, fix) => {
  const { outside, faults } = await rig();
  faults.set(PATH_KEYS, answer as never);
  await expect(outside.path("s3://lake/a", "read")).rejects.toMatchObject({ fix: expect.stringContaining(fix) });
});

test("a revoke stops a writer within a minute", async () => {
  const { outside, faults, clock } = await rig();
  await outside.table(NAME, "create");
  await outside.noteColumns(NAME, NARROW);
  await outside.checkWrite(NAME);
  faults.set("POST /api/2.0/unity-catalog/temporary-table-credentials", denied("User does not have MODIFY"));
  await outside.checkWrite(NAME);
  await clock.advance(60_000);
  await expect(outside.checkWrite(NAME)).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
});

test.each([{ token: "t" }, { clientId: "korvet", clientSecret: "secret" }])("%j goes by HTTPS_PROXY", async (login) => {
  const server = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 407 Who are you?\r\n\r\n"));
  const address = `127.0.0.1:${await listenOnLoopback(server)}`;
  const proxy = proxyFor("127.0.0.1", { HTTPS_PROXY: address });
  const api = new OutsideApi({ url: `https://${address}`, proxy, ...login }, new ManualClock());
  await expect(new CatalogClient(api).list("catalog")).rejects.toMatchObject({ fix: expect.stringMatching("PROXY") });
});

test("a missing route is not taken for a missing table", async () => {
  const { outside, faults } = await rig();
  for (const answer of [failure(404, "ENDPOINT_NOT_FOUND"), [404, "<html>"] as never]) {
    faults.set(`GET ${CATALOG_API}/tables/${FULL_NAME}`, answer);
    await expect(outside.table(NAME, "read")).rejects.toMatchObject({ code: "UNIMPLEMENTED" });
  }
});

test("the OAuth token is shared and renewed, and a failed login is tried again", async () => {
  const { outside, clock, to, faults } = await rig();
  const ask = () => outside.path("s3://lake/a", "read");
  await Promise.all([ask(), ask()]);
  await clock.advance(30 * 60_000);
  faults.set("POST /oidc/v1/token", [401, { error: "invalid_client", error_description: "Client unknown" }]);
  await expect(ask()).rejects.toThrow("Client unknown");
  faults.clear();
  await ask();
  expect(to(PATH_KEYS).map((call) => call.authorization)).toEqual(["Bearer token1", "Bearer token1", "Bearer token3"]);
  expect(to("/token")[0]).toMatchObject({
    authorization: `Basic ${btoa("korvet:secret")}`,
    body: "grant_type=client_credentials&scope=all-apis",
  });
});

test("privileges have underscores there, and spaces here", async () => {
  const { api, faults, calls } = await rig();
  const path = `${CATALOG_API}/permissions/storage_credential/lake`;
  faults.set(`PATCH ${path}`, [200, {}]);
  faults.set(`GET ${path}`, [200, { privilege_assignments: [{ principal: "a_team", privileges: ["READ_FILES"] }] }]);
  const [client, on] = [new CatalogClient(api), { type: "credential", name: "lake" } as const];
  await client.changeGrants(on, [{ principal: "users", add: ["read files"] }]);
  expect(calls.at(-1).body.changes).toEqual([{ principal: "account users", add: ["READ_FILES"], remove: [] }]);
  expect(await client.grants(on)).toEqual([{ principal: "a_team", privileges: ["READ FILES"] }]);
});

test("only an admin gets through, on any route or call, and keys go into the audit log unseen", async () => {
  const { outside, api, calls } = await rig();
  const events: object[] = [];
  const audit = (event: object) => events.push(event);
  const analyst = { id: "1", name: "analyst", groups: [], isAdmin: false };
  for (const call of Object.values(outsideAccess(outside, analyst, audit))) {
    await expect(call(NAME, "read")).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  }
  const routes = outsideCatalogRoutes({ api, tables: outside, feederOf: async () => undefined, audit });
  const app = newRoutes().use((context, next) => (context.set("caller", analyst), next()));
  app.onError((error, context) => context.text(error.message)).route("/", routes);
  for (const { method, path } of routes.routes) {
    expect(await (await app.request(path, { method })).text()).toContain("Only an admin");
  }
  expect(calls).toEqual([]);

  await outsideAccess(outside, THE_ADMIN, audit).path("s3a://lake/a/", "read");
  const event = { action: "credentials.vend", outcome: "allowed", user: "admin", resource: "path:s3://lake/a" };
  expect(events).toEqual([{ ...event, detail: "read" }]);
});
