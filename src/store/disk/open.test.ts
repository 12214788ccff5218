import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { recordingLogger } from "../../../test/support/recording-logger.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { openDiskStore } from "./open.ts";

const open = (path: string) => openDiskStore(path, { durability: "strict", logger: recordingLogger(), onFailure() {} });

async function usedFolder() {
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  await (await open(path)).close();
  return path;
}

test("a folder in use is refused until its store closes", async () => {
  const path = await usedFolder();
  const store = await open(path);
  await expect(open(path)).rejects.toThrow(/Another Korvet server is using/);
  await store.close();
  await (await open(path)).close();
});

test("a newer format is refused", async () => {
  const path = await usedFolder();
  writeFileSync(join(path, "format"), "2\n");
  await expect(open(path)).rejects.toThrow(/has format 2, and this Korvet reads format 1/);
});

test.each(["missing", "empty"])("a folder whose tables are %s is refused, not taken for a new one", async (state) => {
  const path = await usedFolder();
  rmSync(join(path, "tables.mdb"));
  if (state === "empty") writeFileSync(join(path, "tables.mdb"), "");
  await expect(open(path)).rejects.toThrow(/has lost tables.mdb/);
});

test("a path that cannot be a folder is refused with the setting to change", async () => {
  const refusal = open(join(await usedFolder(), "format", "data"));
  await expect(refusal).rejects.toMatchObject({
    message: expect.stringContaining("ENOTDIR"),
    fix: expect.stringContaining("KORVET_DATA_DIR"),
  });
});
