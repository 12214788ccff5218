import { Acls } from "../../src/auth/acls.ts";
import { Users } from "../../src/auth/users.ts";
import type { AuditEvent } from "../../src/base/audit.ts";
import { THE_ADMIN } from "../../src/base/caller.ts";
import type { Clock } from "../../src/base/clock.ts";
import { loneCluster } from "../../src/cluster/lone.ts";
import { ManualClock } from "./manual-clock.ts";
import { MemoryTables } from "./memory-tables.ts";

export const ADMIN_TOKEN = "the-admin-token-of-tests";

/** Users on a table in memory, with the events that they audit. */
export async function memoryUsers({
  clock = new ManualClock() as Clock,
  tables = new MemoryTables(),
  cluster = loneCluster(),
} = {}) {
  const events: AuditEvent[] = [];
  const audit = (event: AuditEvent) => void events.push(event);
  const records = await cluster.follow("users", tables.table("users"));
  const users = await Users.open({ records, adminToken: ADMIN_TOKEN, clock, audit });
  return {
    users,
    audit,
    events,
    /** A user with no password, in groups that are made if need be. */
    add: async (name: string, ...groups: string[]) => {
      for (const group of groups) if (!users.knows(group)) await users.createGroup(THE_ADMIN, group);
      return users.create(THE_ADMIN, name, { groups });
    },
    /** The ACLs of these users, on the same tables. */
    openAcls: async (isEnforced: boolean) =>
      new Acls({ records: await cluster.follow("acls", tables.table("acls")), directory: users, isEnforced, audit }),
    tokenOf: async (name: string) => (await users.createToken(THE_ADMIN, name)).token,
  };
}
