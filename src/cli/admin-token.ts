import { randomBytes } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { codeOf, messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import type { Settings } from "./settings.ts";

export interface AdminToken {
  readonly secret: string;
  /** Where the operator finds it. */
  readonly place: string;
}

const pathOf = ({ dataDir }: Settings): string => resolve(dataDir, "admin-token");

/** The token that a server with these settings expects, for a command that talks to it. */
export async function knownAdminToken(settings: Settings): Promise<string> {
  if (settings.adminToken !== undefined) return settings.adminToken;
  const kept = await readFile(pathOf(settings), "utf8").catch((cause: unknown) => {
    throw new UserError(
      `This needs the server, and its admin token cannot be read: ${messageOf(cause)}`,
      "Start it with `korvet serve`. Then run this in the same folder, or set KORVET_DATA_DIR or KORVET_ADMIN_TOKEN as it has them.",
    );
  });
  return kept.trim();
}

/** The configured token, or else the one in the data folder, which is made on the first start. */
export async function adminToken(settings: Settings): Promise<AdminToken> {
  if (settings.adminToken !== undefined) return { secret: settings.adminToken, place: "as set in your settings" };
  const path = pathOf(settings);
  const fix = "Make the data folder writable, choose another with KORVET_DATA_DIR, or set KORVET_ADMIN_TOKEN.";
  const secret = await readOrCreate(path).catch((cause: unknown) => {
    throw new UserError(`Cannot keep the admin token in ${path}: ${messageOf(cause)}`, fix, { cause });
  });
  return { secret, place: `in ${path}` };
}

async function readOrCreate(path: string): Promise<string> {
  const kept = await readFile(path, "utf8").catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
    return "";
  });
  if (kept.trim() !== "") return kept.trim();

  // An empty file, as a crash can leave, is replaced rather than filled, so that the mode is ours.
  const secret = randomBytes(32).toString("base64url");
  await mkdir(dirname(path), { recursive: true });
  await rm(path, { force: true });
  await writeFile(path, `${secret}\n`, { mode: 0o600, flag: "wx", flush: true });
  return secret;
}
