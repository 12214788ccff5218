import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { newToken } from "../auth/tokens.ts";
import { messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import { keptSecret, secretIn } from "./kept-secret.ts";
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
  return secretIn(kept, pathOf(settings), "KORVET_ADMIN_TOKEN");
}

/** The configured token, or else the one in the data folder, which is made on the first start. */
export async function adminToken(settings: Settings): Promise<AdminToken> {
  if (settings.adminToken !== undefined) return { secret: settings.adminToken, place: "as set in your settings" };
  const path = pathOf(settings);
  return { secret: await keptSecret(path, "KORVET_ADMIN_TOKEN", newToken), place: `in ${path}` };
}
