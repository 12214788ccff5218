import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { adminToken, knownAdminToken } from "./admin-token.ts";
import { loadSettings } from "./load-settings.ts";

const TOKEN = "a-token-of-my-own-choice";
const folder = scratchFolder();
afterAll(folder.remove);
const { settings } = await loadSettings({ KORVET_DATA_DIR: folder.path });
const save = (content: string | Buffer) => writeFileSync(join(folder.path, "admin-token"), content);

test("the file's BOM and line ends are not part of the token, for the server or a command", async () => {
  save(`\uFEFF${TOKEN} \r\n\r\n`);
  expect([(await adminToken(settings)).secret, await knownAdminToken(settings)]).toEqual([TOKEN, TOKEN]);
});

test.each([
  ["is too short", "admin\n"],
  ["is UTF-16", Buffer.from(`\uFEFF${TOKEN}\r\n`, "utf16le")],
  ["has a second line", `${TOKEN}\n${TOKEN}\n`],
])("a file that %s is refused, as the variable would be", async (_, content) => {
  save(content);
  for (const read of [adminToken, knownAdminToken]) {
    await expect(read(settings)).rejects.toThrow("admin-token does not hold a valid secret");
  }
});
