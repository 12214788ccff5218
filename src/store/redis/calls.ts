// How a command is run on one shard, so that its answer holds whichever replica is promoted next.
import { messageOf } from "../../base/errors.ts";
import { StoreError } from "../store-error.ts";
import type { Connection } from "./connection.ts";
import type { Command } from "./resp.ts";
import { withPulse } from "./scripts.ts";
import type { Shard } from "./shard.ts";

export type Kind = "read" | "write";

/** Where a command goes. */
export interface Hop {
  readonly shard: Shard;
  /** Whether the slot is still on its way to this shard. */
  readonly isAsking: boolean;
}

/**
 * Runs a command on tables or the records of logs. The store's id is read right behind it, since a Redis that was
 * flushed a moment ago would otherwise pass for one whose tables are empty.
 *
 * WAIT covers only what its connection wrote. So a read, a conflict or an "already done" carries a pulse: the barrier
 * then covers all that the command saw, and shows that no replica has been promoted since the call.
 */
export async function onRecords<Reply>({ shard, isAsking }: Hop, kind: Kind, command: Command): Promise<Reply> {
  const { session, replicas } = shard;
  requireReplicas(shard);
  const reply = session.records.asking(isAsking)[kind]<Reply>(replicas.areAwaited ? withPulse(command) : command);
  return backedBy(kind, reply, Promise.all([shard.requireStore(session), barrier(shard, session.records)]));
}

/** Sends an append of `bytes`. The caller has made sure of the room. */
export async function append<Reply>({ shard, isAsking }: Hop, command: Command, bytes: number): Promise<Reply> {
  const connection = shard.session.appends;
  requireReplicas(shard);
  const reply = shard.headroom.spend(bytes, () => connection.asking(isAsking).write<Reply>(command));
  return shard.replicas.areAwaited ? backedBy("write", reply, barrier(shard, connection)) : reply;
}

function requireReplicas({ replicas }: Shard): void {
  const { shortage } = replicas;
  if (shortage !== undefined) throw new StoreError("unavailable", shortage);
}

/** Judged by what was needed when the command was sent: a failover that the topology learns of later lowers that. */
async function barrier({ replicas, replicationId }: Shard, connection: Connection): Promise<void> {
  if (!replicas.areAwaited) return;
  const { needed } = replicas;
  const passage = await replicas.barrier(connection);
  const redis = `Redis at ${replicas.primary.address.shown}`;
  if (passage.replicationId !== replicationId) throw new Error(`${redis} has a new replication id.`);
  if (passage.count === undefined || passage.count < needed) {
    throw new Error(`A replica of ${redis} that could be promoted did not acknowledge in time.`);
  }
}

async function backedBy<Reply>(kind: Kind, reply: Promise<Reply>, proof: Promise<unknown>): Promise<Reply> {
  proof.catch(() => {});
  const value = await reply;
  await proof.catch((cause: unknown) => {
    throw new StoreError(kind === "read" ? "unavailable" : "unknown", messageOf(cause));
  });
  return value;
}
