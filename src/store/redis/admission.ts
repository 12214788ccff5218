import { type Clock, sleep } from "../../base/clock.ts";
import type { Logger } from "../../base/logger.ts";
import { UserError } from "../../base/user-error.ts";
import type { Durability } from "../store.ts";
import { type Connection, replyOf } from "./connection.ts";
import { isRewriting, readInfo } from "./info.ts";
import { type Keys, randomId } from "./keys.ts";
import { readConfig, requireUsable, riskOf } from "./requirements.ts";
import { requireRights } from "./rights.ts";
import { scripts } from "./scripts.ts";
import type { Session } from "./session.ts";

const FORMAT = 1;
const POLL_MS = 20;

export interface Context {
  readonly keys: Keys;
  readonly durability: Durability;
  readonly clock: Clock;
  readonly logger: Logger;
}

/**
 * Opens a session, makes the server fit for writes, and returns the store's id. `knownId` is that of a running store:
 * it is never created anew, and goes on serving reads under settings that would stop a start.
 */
export async function admit(session: Session, context: Context, knownId: string | undefined): Promise<string> {
  const { keys, durability, clock, logger } = context;
  const { control } = session;
  let info = await session.openControl();
  requireUsable(info);
  if (info.loading === "1") logger.info({}, "Waiting for Redis to load its data");
  while (info.loading === "1") {
    await sleep(clock, POLL_MS);
    info = await readInfo(control);
  }

  const config = await readConfig(control);
  const risk = riskOf(info, config, durability);
  if (risk && knownId === undefined) throw risk;
  const isDurable = durability === "strict" && info.aof_enabled === "1";
  const mayBeTorn = isDurable && config.get("aof-load-truncated") !== "no";
  if (knownId === undefined) await requireRights(control, keys, mayBeTorn);

  const [format, id, fitRunId] = await control.read<(string | null)[]>(["HMGET", keys.store, "format", "id", "run"]);
  if (knownId !== undefined && id !== knownId) throw storeGone(keys);
  if (format !== null && format !== String(FORMAT)) {
    throw new UserError(
      `The namespace ${keys.namespace} is in format ${format}, and this Korvet reads only format ${FORMAT}.`,
      "Upgrade Korvet, or set KORVET_NAMESPACE to another name.",
    );
  }
  if (isDurable && fitRunId !== session.runId) {
    if (mayBeTorn) await startRewrite(control, logger);
    // An AOF that was just switched on, as our own refusal advises, holds nothing until its first rewrite ends.
    if (mayBeTorn || isRewriting(info)) await finishRewrite(control, clock);
  }
  await session.openRest();
  return control.write(scripts.enter([keys.store], [FORMAT, randomId(), isDurable ? session.runId : ""]));
}

export function storeGone(keys: Keys): UserError {
  return new UserError(
    `Redis has lost Korvet's data: ${keys.store} is gone or belongs to another store.`,
    "Restore Redis from its files or a backup. To begin again with no data, restart Korvet.",
  );
}

/**
 * Redis loads an AOF that a crash tore inside MULTI, but can leave the MULTI open in the file. Its next restart then
 * drops or replaces what was written since. A rewrite leaves that file behind.
 */
async function startRewrite(control: Connection, logger: Logger): Promise<void> {
  logger.info({}, "Waiting for Redis to rewrite its append-only file, as it must once after each of its starts");
  try {
    await control.read(["BGREWRITEAOF"]);
  } catch (error) {
    // One under way began in this run of Redis, and serves as well.
    if (!replyOf(error)?.includes("already in progress")) throw error;
  }
}

async function finishRewrite(control: Connection, clock: Clock): Promise<void> {
  for (;;) {
    const info = await readInfo(control, "persistence");
    if (!isRewriting(info)) {
      if (info.aof_last_bgrewrite_status === "ok") return;
      throw new UserError(
        "Redis could not rewrite its append-only file, which strict durability needs after each of its starts.",
        "Redis's log gives the cause, which is most often a lack of disk space or memory.",
      );
    }
    await sleep(clock, POLL_MS);
  }
}
