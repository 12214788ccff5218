import { existsSync, mkdirSync, readdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { catalogRig, refusalOf } from "../../test/support/catalog-rig.ts";
import { until } from "../../test/support/until.ts";
import { THE_ADMIN } from "../base/caller.ts";
import { parseTableName } from "../base/table-name.ts";
import { CATALOG_API } from "./entries.ts";

const clicks = parseTableName("Clicks");
const namesOf = (entries) => entries.map(({ name }) => name);

function fill(folder: string) {
  mkdirSync(join(folder, "_delta_log"), { recursive: true });
  writeFileSync(join(folder, "_delta_log/0.json"), "{}");
  return () => existsSync(join(folder, "_delta_log/0.json"));
}

describe("names", () => {
  test.each([
    ["clicks", "main.default.clicks"],
    [" Sales.`Order-Lines` ", "main.sales.order-lines"],
    ["a.b.c", "a.b.c"],
  ])("%s names %s", (text, expected) => {
    expect(Object.values(parseTableName(text)).join(".")).toBe(expected);
  });

  test.each(["", "a..b", "a.b.c.d", "../x", "s3://b/t", "/tmp/t", "_delta_log", "a b", "x".repeat(256)])(
    "%j names no table",
    (text) => {
      expect(() => parseTableName(text)).toThrow(/not the name of a table|not given by its path/);
    },
  );

  test("a new entry's name is one part, in any letter case, and is used once", async () => {
    const { admin } = await catalogRig();
    for (const name of ["", "a.b", "../up", "a/b"]) {
      await expect(admin.create("schema", { catalog_name: "main", name })).rejects.toThrow("missing or not valid");
    }
    expect(await admin.create("schema", { catalog_name: "MAIN", name: "Sales" })).toMatchObject({
      full_name: "main.sales",
    });
    const again = admin.create("schema", { catalog_name: "main", name: "sales" });
    await expect(again).rejects.toMatchObject({ code: "SCHEMA_ALREADY_EXISTS" });
    await expect(admin.update("schema", "main.sales", { new_name: "other" })).rejects.toThrow("cannot rename");
  });
});

describe("entries", () => {
  test("it starts with main.default, and an admin's new table brings its schema and catalog", async () => {
    const { admin } = await catalogRig();
    expect(await admin.list("table", "main.default")).toEqual([]);
    await expect(admin.list("schema", "shop")).rejects.toMatchObject({ code: "CATALOG_NOT_FOUND" });
    const orders = parseTableName("shop.sales.orders");
    await admin.access.checkWrite(orders);
    expect(await admin.access.table(orders, "write")).toBeUndefined();
    const [passage, again] = await Promise.all([1, 2].map(() => admin.access.table(orders, "create")));
    expect(again).toEqual(passage);
    expect(namesOf(await admin.list("table", "shop.sales"))).toEqual(["orders"]);
    expect(namesOf(await admin.list("catalog"))).toEqual(["main", "shop"]);
  });

  test("a writer learns that its table has been dropped or replaced", async () => {
    const { admin } = await catalogRig();
    const orders = parseTableName("orders");
    const { location } = await admin.access.table(orders, "create");
    await admin.access.checkWrite(orders, location);
    await expect(admin.access.checkWrite(orders, `${location}.old`)).rejects.toThrow("has left the catalog");
    await admin.drop("table", "main.default.orders");
    await expect(admin.access.checkWrite(orders, location)).rejects.toThrow("has left the catalog");
  });

  test("a dropped main stays dropped", async () => {
    const { admin, restart } = await catalogRig();
    await admin.drop("catalog", "main", true);
    await restart();
    expect(await admin.list("catalog")).toEqual([]);
  });

  test("a list comes in pages, which a drop between them does not shift", async () => {
    const { admin, apiAs } = await catalogRig();
    for (const name of ["c", "a", "b"]) await admin.create("catalog", { name });
    const page = (query) => apiAs(THE_ADMIN).call("GET", `${CATALOG_API}/catalogs?${query}`);
    const first = await page("max_results=2");
    await admin.drop("catalog", "a");
    const last = await page(`max_results=0&page_token=${first.next_page_token}`);
    expect(namesOf([...first.catalogs, ...last.catalogs])).toEqual(["a", "b", "c", "main"]);
    expect(last.next_page_token).toBeUndefined();
    await expect(page("max_results=-1")).rejects.toThrow("max_results");
  });

  test("columns are noted once, and an entry past its limit is refused", async () => {
    const { admin, table, tables } = await catalogRig();
    await table("clicks");
    const column = { name: "id", type_text: "int", type_json: "{}", type_name: "INT", position: 0, nullable: true };
    await admin.access.noteColumns(clicks, [column]);
    const commits = tables.commits.length;
    await admin.access.noteColumns(clicks, [column]);
    await expect(admin.access.noteColumns(clicks, [{ ...column, type_json: " ".repeat(2 ** 20) }])).rejects.toThrow(
      "1 MiB",
    );
    expect(tables.commits).toHaveLength(commits);
    expect((await admin.get("table", "main.default.clicks")).columns).toEqual([column]);
  });

  test("a commit whose outcome was unknown is read back before the next change", async () => {
    const { admin, tables } = await catalogRig();
    tables.failNext("commit", "unknown", { lands: true });
    await expect(admin.create("catalog", { name: "shop" })).rejects.toThrow("The request failed");
    await expect(admin.create("catalog", { name: "shop" })).rejects.toMatchObject({ code: "CATALOG_ALREADY_EXISTS" });
  });

  test("a table moves with the data folder, and stays where it is when the warehouse changes", async () => {
    const { admin, table, restart, folder } = await catalogRig();
    await table("clicks");
    await restart(join(folder, "data"), join(folder, "older"));
    await table("views");
    await restart(join(folder, "new"), "s3://lake");
    expect((await admin.list("table", "main.default")).map((entry) => entry.storage_location)).toEqual([
      `file://${folder}/new/warehouse/main/default/clicks`,
      `file://${folder}/older/main/default/views`,
    ]);
  });

  test("the operator may move the warehouse and leave a link", async () => {
    const { admin, restart, folder } = await catalogRig();
    fill((await admin.access.table(clicks, "create")).location);
    renameSync(join(folder, "data/warehouse"), join(folder, "disk"));
    symlinkSync(join(folder, "disk"), join(folder, "data/warehouse"));
    await restart();
    expect(await admin.access.table(clicks, "read")).toEqual({ location: join(folder, "disk/main/default/clicks") });
  });
});

describe("drops", () => {
  test("a managed table's files go, and not its neighbour's or an external table's", async () => {
    const { admin, table, folder } = await catalogRig();
    const made = async (name) => fill((await admin.access.table(parseTableName(name), "create")).location);
    await table("outer", join(folder, "outer"));
    const present = [await made("clicks"), await made("clicks2"), await made("outer")];
    await admin.drop("table", "main.default.clicks");
    await admin.drop("table", "main.default.outer");
    expect(present.map((has) => has())).toEqual([false, true, true]);
    await expect(admin.drop("table", "main.default.clicks")).rejects.toMatchObject({ code: "TABLE_NOT_FOUND" });
    expect((await table("clicks")).storage_location).toMatch(/\/main\/default\/clicks$/);
  });

  test.each([
    ["data/warehouse", undefined],
    ["buckets/lake", "s3://lake"],
  ])("a new table leaves alone the files that lie under its name in %s", async (root, warehouse) => {
    const { admin, table, folder } = await catalogRig({ warehouse });
    const has = fill(join(folder, root, "main/default/clicks"));
    fill(join(folder, root, "main/default/views"));
    expect((await table("clicks")).storage_location).toMatch(/\/clicks\.\w{8}$/);
    expect((await admin.access.table(parseTableName("views"), "create")).location).toMatch(/\/views\.\w{8}$/);
    expect((await table("click")).storage_location).toMatch(/\/click$/);
    await admin.drop("table", "main.default.clicks");
    expect(has()).toBe(true);
  });

  test("a folder that cannot be listed is not taken for empty", async () => {
    const { table, buckets } = await catalogRig({ warehouse: "s3://lake" });
    buckets.isDown = true;
    expect((await table("clicks")).storage_location).toMatch(/\/clicks\.\w{8}$/);
  });

  test("a schema goes only by force, and then whole, unless one of its tables is fed", async () => {
    const rig = await catalogRig();
    const { admin } = rig;
    const has = fill((await admin.access.table(clicks, "create")).location);
    await rig.table("fed");
    await expect(admin.drop("schema", "main.default")).rejects.toThrow("not empty");
    rig.feederOf = async (name) => (name === "main.default.fed" ? "Detach it." : undefined);
    await expect(admin.drop("catalog", "main", true)).rejects.toMatchObject({ fix: "Detach it." });
    expect(has()).toBe(true);
    rig.feederOf = async () => undefined;
    await admin.drop("catalog", "main", true);
    expect([has(), rig.tables.keys()]).toEqual([false, ["#revision", "metastore/metastore"]]);
  });

  test("a table that is opened for writing while its feeders are asked stays", async () => {
    const rig = await catalogRig();
    await rig.table("clicks");
    rig.feederOf = async () => rig.admin.access.table(clicks, "create").then(() => undefined);
    await expect(rig.admin.drop("table", "main.default.clicks")).rejects.toThrow("just been opened");
  });

  test.each(["main/default/clicks/_delta_log", "main/default/clicks", "main/default"])(
    "nothing is deleted through a link at %s",
    async (path) => {
      const { admin, table, folder } = await catalogRig();
      await table("clicks");
      const kept = [fill(join(folder, "outside")), fill(join(folder, "outside/clicks"))];
      const link = join(folder, "data/warehouse", path);
      mkdirSync(join(link, ".."), { recursive: true });
      symlinkSync(join(folder, "outside"), link);
      const dropped = admin.drop("table", "main.default.clicks");
      await (path === "main/default" ? expect(dropped).rejects.toThrow("symbolic link") : dropped);
      expect(kept.map((has) => has())).toEqual([true, true]);
    },
  );

  test("in a bucket, a later table of the same name is out of the reach of old keys", async () => {
    const { admin, table, folder } = await catalogRig({ warehouse: "s3://lake" });
    expect((await table("clicks")).storage_location).toBe("s3://lake/main/default/clicks");
    const present = ["clicks", "clicks2"].map((name) => fill(join(folder, "buckets/lake/main/default", name)));
    await admin.drop("table", "main.default.clicks");
    expect(present.map((has) => has())).toEqual([false, true]);
    expect((await table("clicks")).storage_location).toMatch(/^s3:\/\/lake\/main\/default\/clicks\.\w{8}$/);
  });

  test("a folder that a starting broker helps to empty is not used again, as the other may be slower", async () => {
    const { admin, table, restart, tables } = await catalogRig();
    await table("clicks");
    const { id, name, place } = JSON.parse(tables.records("catalog").get("table/main.default.clicks"));
    await admin.drop("table", name);
    tables.records("catalog").set(`remains/${id}`, JSON.stringify({ type: "remains", name: id, table: name, place }));
    await restart();
    await until(() => !tables.keys().some((key) => key.startsWith("remains/")));
    expect((await table("clicks")).storage_location).toMatch(/clicks\.\w{8}$/);
  });

  test("files that a drop left are closed to paths, and deleted at the next start", async () => {
    const { admin, table, folder, buckets, restart, tables } = await catalogRig({ warehouse: "s3://lake" });
    await table("clicks");
    const place = join(folder, "buckets/lake/main/default/clicks");
    fill(place);
    buckets.isDown = true;
    expect((await refusalOf(admin.drop("table", "main.default.clicks"))).message).toMatch(/files remain.*Injected/);
    await restart(undefined, "s3://other");
    await expect(table("heir", "s3://lake/main/default/clicks")).rejects.toThrow("managed tables");
    buckets.isDown = false;
    await restart();
    await until(() => !tables.keys().some((key) => key.startsWith("remains/")));
    expect(readdirSync(join(place, "_delta_log"))).toEqual([]);
  });
});
