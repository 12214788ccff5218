import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FaultyObjects } from "../../test/support/faulty-objects.ts";
import { MemoryTables } from "../../test/support/memory-tables.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { systemClock as clock } from "../base/clock.ts";
import { parseTableName } from "../base/table-name.ts";
import { fileStore } from "../objects/file-store.ts";
import { Catalog } from "./catalog.ts";

const clicks = parseTableName("Clicks");
const unfed = () => undefined;

function rig() {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const faulty = new FaultyObjects(fileStore(folder.path));
  const records = new MemoryTables().table("catalog");
  const openObjects = async (location) => faulty.store.within(location.slice(folder.path.length + 1));
  const open = (dataDir = folder.path, warehouse = join(dataDir, "warehouse")) =>
    Catalog.open({ records, warehouse, dataDir, openObjects, clock });
  const fill = async (catalog, name) => {
    const { storage_location } = await catalog.ensureTable(name);
    await fileStore(storage_location).put("_delta_log/0.json", Buffer.from("{}"));
    return () => existsSync(join(storage_location, "_delta_log/0.json"));
  };
  return { faulty, open, fill };
}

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

test("starts with main.default, and makes a table's schema and catalog with it", async () => {
  const catalog = await rig().open();
  expect(await catalog.tables("main", "default")).toEqual([]);
  await expect(catalog.schemas("shop")).rejects.toMatchObject({ code: "CATALOG_NOT_FOUND" });
  const [entry, again] = await Promise.all([1, 2].map(() => catalog.ensureTable(parseTableName("shop.sales.orders"))));
  expect([await catalog.tables("shop", "sales"), again]).toEqual([[entry], entry]);
  expect((await catalog.catalogs()).map(({ name }) => name)).toEqual(["main", "shop"]);
});

test("a table moves with the data folder, and stays where it is when the warehouse changes", async () => {
  const { open } = rig();
  await (await open("/old")).ensureTable(clicks);
  await (await open("/old", "/older")).ensureTable(parseTableName("views"));
  const locations = (await (await open("/new", "s3://lake")).tables("main", "default")).map(
    (entry) => entry.storage_location,
  );
  expect(locations).toEqual(["/new/warehouse/main/default/clicks", "/older/main/default/views"]);
});

test("a drop deletes the table's files and not its neighbour's, unless the table is fed", async () => {
  const { open, fill } = rig();
  const catalog = await open();
  const [has, neighbourHas] = [await fill(catalog, clicks), await fill(catalog, parseTableName("clicks2"))];
  await expect(catalog.dropTable(clicks, () => "Detach it.")).rejects.toMatchObject({ fix: "Detach it." });
  expect(has()).toBe(true);
  await catalog.dropTable(clicks, unfed);
  expect([has(), neighbourHas(), await catalog.table(clicks)]).toEqual([false, true, undefined]);
  await expect(catalog.dropTable(clicks, unfed)).rejects.toMatchObject({ code: "TABLE_NOT_FOUND" });
});

test("a drop that failed is finished before the name is used again", async () => {
  const { faulty, open, fill } = rig();
  const catalog = await open();
  const has = await fill(catalog, clicks);
  faulty.once("fail", "delete");
  await expect(catalog.dropTable(clicks, unfed)).rejects.toThrow("Injected");
  expect([has(), await catalog.tables("main", "default")]).toEqual([true, []]);
  await (await open()).ensureTable(clicks);
  expect(has()).toBe(false);
});
