import { randomUUID } from "node:crypto";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { present } from "../base/assert.ts";
import { codeOf, messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import { SETTINGS } from "./settings.ts";

/** The secret in a private file of the data folder, which is made on the first start. `variable` can replace it. */
export async function keptSecret(path: string, variable: string, make: () => string): Promise<string> {
  const text = await readOrCreate(path, make).catch((cause: unknown) => {
    const fix = `Make the data folder writable, choose another with KORVET_DATA_DIR, or set ${variable}.`;
    throw new UserError(`Cannot keep a secret in ${path}: ${messageOf(cause)}`, fix, { cause });
  });
  return secretIn(text, path, variable);
}

/** People write these files too, so one must hold what its variable could. */
export function secretIn(text: string, path: string, variable: string): string {
  const { type } = present(
    SETTINGS.find((setting) => setting.variable === variable),
    variable,
  );
  const issue = type.safeParse(text.trim()).error?.issues[0];
  if (issue === undefined) return text.trim();
  throw new UserError(`${path} does not hold a valid secret.`, `It must be ${issue.message}, saved as UTF-8.`);
}

async function readOrCreate(path: string, make: () => string): Promise<string> {
  const kept = await readFile(path, "utf8").catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
  });
  if (kept?.trim()) return kept;

  // An empty file is replaced rather than filled, so that the mode is ours.
  if (kept !== undefined) await rm(path, { force: true });
  // The file appears whole, and of two brokers that start from one folder, both take the first one's secret.
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, `${make()}\n`, { mode: 0o600, flush: true });
    await link(draft, path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
  return readFile(path, "utf8");
}
