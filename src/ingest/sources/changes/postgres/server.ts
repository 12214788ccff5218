// What logical replication needs of the server and the login.
import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import { messageOf } from "../../../../base/errors.ts";
import { UserError } from "../../../../base/user-error.ts";
import { connect, type Origin, using } from "./origin.ts";
import { jsonRows } from "./table-facts.ts";

/** The first to publish a partitioned table under its own name, and to say that a slot is lost. */
const MIN_VERSION = 130_000;

interface Server {
  readonly version: number;
  readonly walLevel: string;
  readonly walLimit: string;
  readonly maxSenders: number;
  readonly user: string;
  readonly mayReplicate: boolean;
}

export async function checkServer(client: Client): Promise<Server> {
  const [found] = await jsonRows<Server>(
    client,
    `SELECT json_build_object('version', current_setting('server_version_num')::int, 'walLevel', current_setting('wal_level'),
      'walLimit', current_setting('max_slot_wal_keep_size', true), 'maxSenders', current_setting('max_wal_senders')::int,
      'user', quote_ident(rolname), 'mayReplicate', rolsuper OR rolreplication)
    FROM pg_roles WHERE rolname = session_user`,
  );
  const server = present(found, "the session's user");
  if (server.version < MIN_VERSION) {
    throw new UserError(
      "format: postgres needs PostgreSQL 13 or later.",
      "Upgrade, or use Debezium with format: kafka.",
    );
  }
  await refuseStandby(client);
  if (server.walLevel !== "logical") {
    throw new UserError(
      `PostgreSQL runs with wal_level = ${server.walLevel}, so its log does not have the changes.`,
      "Run ALTER SYSTEM SET wal_level = logical, and restart it. On Amazon RDS, set rds.logical_replication to 1.",
    );
  }
  if (server.maxSenders === 0) {
    throw new UserError("PostgreSQL allows no replication connections.", "Raise max_wal_senders, and restart it.");
  }
  return server;
}

export async function refuseStandby(client: Client): Promise<void> {
  const [isStandby] = await jsonRows<boolean>(client, "SELECT to_json(pg_is_in_recovery())");
  if (!isStandby) return;
  const problem = "This PostgreSQL server is a standby, whose rows may be older than the start of the changes.";
  throw new UserError(problem, "Give the URL of the primary.");
}

/** Hosted services grant replication in ways of their own, so the login is tried first and explained afterwards. */
export async function connectReplication(origin: Origin): Promise<Client> {
  try {
    return await connect(origin, true);
  } catch (cause) {
    const { user, mayReplicate } = await using(connect(origin), checkServer);
    if (mayReplicate || !(cause instanceof UserError)) throw cause;
    const fix = `Run ALTER ROLE ${user} REPLICATION. On Amazon RDS, run GRANT rds_replication TO ${user}.`;
    throw new UserError(`The user ${user} may not replicate. ${messageOf(cause)}`, fix, { cause });
  }
}
