// A Korvet that has no keys to the bucket, the open-source Unity Catalog server, and MinIO.
import { pathToFileURL } from "node:url";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { systemClock as clock } from "../../../src/base/clock.ts";
import { parseTableName } from "../../../src/base/table-name.ts";
import { CatalogClient } from "../../../src/catalog/catalog-client.ts";
import { CATALOG_API } from "../../../src/catalog/entries.ts";
import { OutsideApi } from "../../../src/catalog/outside/outside-api.ts";
import { OutsideTables } from "../../../src/catalog/outside/outside-tables.ts";
import { columnEntries } from "../../../src/delta/column-entries.ts";
import { parseDdl } from "../../../src/delta/ddl.ts";
import { vendor } from "../../../src/objects/vending/vendor.ts";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { MemoryTables } from "../../support/memory-tables.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { addUser, apiOf } from "../../support/secured-server.ts";
import { countRows } from "../../support/tables.ts";
import { batchOf, wireTo } from "../../support/wire.ts";
import { startMinio } from "../tools/minio-server.ts";
import { PATIENTLY } from "../tools/patience.ts";
import { startUnityCatalog } from "./unity-server.ts";

const minio = await startMinio();
const warehouse = `${minio.url}/korvet`;
const keys = await vendor(minio.env)({ location: warehouse, use: "write", secret: undefined, user: "unity" });
const unity = await startUnityCatalog(minio.url, keys);
const server = await KorvetServer.start({
  KORVET_CATALOG_URL: `${unity.url}/api/2.1/unity-catalog/`,
  KORVET_CATALOG_TOKEN: unity.token,
  KORVET_WAREHOUSE: warehouse,
  AWS_ENDPOINT_URL: minio.endpoint,
  AWS_EC2_METADATA_DISABLED: "true",
});
afterAll(async () => {
  await server.program.stop();
  await Promise.all([server.remove(), unity.stop(), minio.stop()]);
});

const api = new OutsideApi(unity, clock);
const outside = new CatalogClient(api);
await outside.create("catalog", { name: "shop" });

const columnsOf = async (table: string) =>
  (await outside.get("table", table)).columns.map(({ name, type_text }) => `${name} ${type_text}`);
const entriesOf = (ddl: string, partitionColumns: string[] = []) =>
  columnEntries({ schema: parseDdl(ddl), partitionColumns } as never);

async function run(args: string[], exitCode = 0) {
  const program = korvet(args, { env: server.env, input: "" });
  expect(await program.exited, program.stderr).toBe(exitCode);
  return program.stdout + program.stderr;
}

function tablesInFolder() {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const [reserved, written] = [new MemoryTables().table("reserved"), new MemoryTables().table("written")];
  return new OutsideTables({ api, reserved, written, warehouse: `${folder.path}/a b`, clock });
}

test("a topic lands in an external table, whose columns change in place", async () => {
  const NAME = "shop.web.clicks";
  const client = await wireTo(server.port);
  expect(await client.create("clicks", 1, { "delta.table": NAME, "delta.flush.ms": 50 })).toMatchObject({
    error: "NONE",
  });
  await client.produce("clicks", batchOf(['{"id":1}']));
  const first = await vi.waitFor(() => outside.get("table", NAME), PATIENTLY);
  expect(first).toMatchObject({ table_type: "EXTERNAL", data_source_format: "DELTA" });
  expect(first.storage_location).toMatch(`${warehouse}/shop/web/clicks-`);
  expect(await countRows(first.storage_location, minio.env)).toBe(1);

  const principal = "analyst@example.com";
  await api.call("POST", "/api/1.0/unity-control/scim2/Users", {
    displayName: "analyst",
    emails: [{ value: principal, primary: true }],
  });
  await run(["sql", `GRANT SELECT ON TABLE ${NAME} TO \`${principal}\``]);
  await server.kill();
  await server.start();
  await (await wireTo(server.port)).produce("clicks", batchOf(['{"id":2,"page":{"url":"/"}}']));
  await expect.poll(() => columnsOf(NAME)).toContain("page struct<url:string>");
  expect(await outside.get("table", NAME)).toMatchObject({ table_id: first.table_id });
  expect(await outside.grants({ type: "table", name: NAME })).toContainEqual({ principal, privileges: ["SELECT"] });
  expect(await run(["sql", `SHOW GRANTS ON TABLE ${NAME}; SHOW TABLES IN shop.web`])).toMatch(/SELECT.*clicks/s);
  expect(await run(["sql", "--json", `SELECT sum(id)::INT AS ids FROM ${NAME}`])).toMatch(/"ids": ?3/);

  expect(await run(["sql", `DROP TABLE ${NAME}`], 1)).toContain("Detach it first");
  await (await wireTo(server.port)).configure("clicks", { "delta.table": null });
  await run(["sql", `DROP TABLE ${NAME}`]);
  expect(await outside.list("table", "shop.web")).toEqual([]);
  expect(await countRows(first.storage_location, minio.env)).toBe(2);
});

test("a table in a folder gets every kind of column, and none is sent twice", async () => {
  const [tables, name] = [tablesInFolder(), parseTableName("shop.local.kinds")];
  const { location } = await tables.table(name, "create");
  await tables.noteColumns(name, entriesOf("id BIGINT NOT NULL, day DATE", ["day"]));
  const ddl = `id BIGINT NOT NULL, day DATE, a INT, b SMALLINT, c TINYINT, d DECIMAL(10,2), e TIMESTAMP, f TIMESTAMP_NTZ,
    g BINARY, h BOOLEAN, i FLOAT, j DOUBLE, k ARRAY<STRUCT<\`x y\`: STRING>>, l MAP<STRING, DECIMAL(5,1)>`;
  const columns = entriesOf(ddl, ["day"]);
  await tables.noteColumns(name, columns);
  const entry = await outside.get("table", "shop.local.kinds");
  expect(entry.storage_location).toBe(pathToFileURL(location).href);
  expect(entry.columns).toMatchObject(columns.map(({ name, type_name, nullable }) => ({ name, type_name, nullable })));
  expect(entry.columns[1].partition_index).toBe(0);
  await tables.noteColumns(name, columns);
  expect(await outside.get("table", "shop.local.kinds")).toEqual(entry);
  expect(await tables.table(name, "write")).toEqual({ location });
});

test("others' tables are not dropped, and a managed one is not written", async () => {
  await outside.create("schema", { name: "theirs", catalog_name: "shop" });
  const shared = {
    catalog_name: "shop",
    schema_name: "theirs",
    data_source_format: "DELTA",
    columns: entriesOf("id INT"),
  };
  await outside.create("table", { ...shared, name: "a", table_type: "EXTERNAL", storage_location: `${minio.url}/a` });
  const staged = await api.call("POST", `${CATALOG_API}/staging-tables`, { ...shared, name: "b" });
  const managed = { storage_location: staged.staging_location, properties: { "io.unitycatalog.tableId": staged.id } };
  await outside.create("table", { ...shared, ...managed, name: "b", table_type: "MANAGED" });

  const through = new CatalogClient(await apiOf(server));
  await expect(through.drop("table", "shop.theirs.a")).rejects.toThrow("did not register");
  await expect(through.drop("table", "shop.theirs.b")).rejects.toThrow("did not register");
  await expect(through.drop("schema", "shop.theirs", true)).rejects.toThrow("by force");
  expect(await through.list("table", "shop.theirs")).toHaveLength(2);
  await expect(through.access.table(parseTableName("shop.theirs.b"), "create")).rejects.toThrow("manages");
});

test("a user who is no admin, a wrong token and a missing catalog are refused", async () => {
  const user = new CatalogClient((await addUser(server, "analyst")).api);
  await expect(user.list("catalog")).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  await expect(user.access.path(warehouse, "read")).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
  const stranger = new CatalogClient(new OutsideApi({ url: unity.url, token: undefined }, clock));
  await expect(stranger.list("catalog")).rejects.toMatchObject({
    fix: expect.stringContaining("KORVET_CATALOG_TOKEN"),
  });
  await expect(tablesInFolder().checkWrite(parseTableName("clicks"))).rejects.toThrow("no catalog main");
});
