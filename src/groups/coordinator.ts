import { type Refusal, refuse as refusal } from "../base/refusal.ts";
import type { ShardHome } from "../store/shards.ts";
import {
  deleteGroup,
  describeGroup,
  describeRefused,
  type GroupDescription,
  type GroupFilter,
  type GroupListing,
  listGroups,
} from "./admin.ts";
import { checkJoin, type JoinRequest } from "./classic/join.ts";
import { heartbeat, type LeaveOutcome, type LeaveRequest, leave, type MemberClaim } from "./classic/membership.ts";
import { type JoinOutcome, joinRefused, type SyncOutcome, syncRefused } from "./classic/outcomes.ts";
import { type SyncRequest, sync } from "./classic/sync.ts";
import { Catalog } from "./consumer/catalog.ts";
import { evict } from "./consumer/departures.ts";
import { type ConsumerGroupDescription, describe as describeConsumers } from "./consumer/description.ts";
import { checkHeartbeat, type HeartbeatOutcome, type HeartbeatRequest } from "./consumer/request.ts";
import type { GroupContext } from "./context.ts";
import type { GroupError, Status } from "./decision.ts";
import { type ByUser, Dispatcher } from "./dispatcher.ts";
import { addedByCommit, addedByHeartbeat, addedByJoin, addedByPendingCommit, addedBySync } from "./footprint.ts";
import type { Group } from "./group.ts";
import { MAX_ALL_GROUPS_BYTES, MAX_GROUP_ID_BYTES } from "./limits.ts";
import {
  type CommitOutcome,
  type CommitRequest,
  commitOffsets,
  commitRefused,
  type DeleteOffsetsRequest,
  deleteOffsets,
  type FetchOutcome,
  type FetchRequest,
  fetchOffsets,
  forgetOffsets,
  type OffsetsOutcome,
  type PartitionStatus,
} from "./offsets.ts";
import { heartbeatAsConsumer, joinClassic, notAConsumerGroup } from "./protocol-choice.ts";
import { Room } from "./room.ts";
import {
  Admissions,
  commitPendingOffsets,
  endTransaction,
  type PendingCommitRequest,
  type TransactionEnd,
} from "./transactional-offsets.ts";

type CoordinatorOptions = Omit<GroupContext, "catalog" | "room"> & ShardHome & { readonly maxBytes?: number };

function explained(error: GroupError): Refusal<GroupError> {
  if (error === "INVALID_GROUP_ID") return refusal(error, `A group id has 1 to ${MAX_GROUP_ID_BYTES} bytes.`);
  if (error === "POLICY_VIOLATION")
    return refusal(error, "This user's groups have no room to grow. Delete unused ones.");
  return refusal(error, "The group's coordinator cannot serve it just now.");
}

/** Groups of both protocols, and their offsets. A request that cannot be served resolves too, with Kafka's name for the error. */
export class GroupCoordinator {
  readonly #context: GroupContext;
  readonly #dispatcher: Dispatcher;
  readonly #admissions = new Admissions();

  constructor({ store, placement, maxBytes = MAX_ALL_GROUPS_BYTES, ...shared }: CoordinatorOptions) {
    const room = new Room(maxBytes, shared.clock, shared.logger);
    this.#context = { ...shared, room, catalog: new Catalog(shared.topics, shared.clock) };
    this.#dispatcher = new Dispatcher({ store, placement }, this.#context);
  }

  /** Stays parked until the rebalance has gathered its members. */
  async join(request: JoinRequest & ByUser): Promise<JoinOutcome> {
    const refuse = (error: GroupError): JoinOutcome => joinRefused(error, request.memberId);
    const error = request.groupId === "" ? "INVALID_GROUP_ID" : checkJoin(request);
    if (error) return refuse(error);
    return this.#dispatcher.run(request.groupId, {
      command: (group) => joinClassic(group, request),
      refuse,
      growth: { user: request.user, addedBytes: (group) => addedByJoin(group, request) },
    });
  }

  /** Stays parked until the leader's assignment is stored. */
  sync(request: SyncRequest & ByUser): Promise<SyncOutcome> {
    return this.#dispatcher.run(request.groupId, {
      command: ({ membership }) =>
        membership.kind === "classic" ? sync(membership, request) : { reply: syncRefused("UNKNOWN_MEMBER_ID") },
      refuse: syncRefused,
      growth: { user: request.user, addedBytes: (group) => addedBySync(group, request) },
    });
  }

  heartbeat(request: MemberClaim & { readonly groupId: string }): Promise<Status> {
    return this.#dispatcher.run<Status>(request.groupId, {
      command: ({ membership }) => ({
        reply: membership.kind === "classic" ? heartbeat(membership, request) : "UNKNOWN_MEMBER_ID",
      }),
      refuse: (error) => error,
    });
  }

  leave(request: LeaveRequest): Promise<LeaveOutcome> {
    return this.#dispatcher.run<LeaveOutcome>(request.groupId, {
      command: ({ membership }) =>
        membership.kind === "classic" ? leave(membership, request) : evict(membership, request),
      refuse: (error) => ({ error, members: [] }),
    });
  }

  /** The one request by which a member of a consumer group joins, is assigned its work, stays and leaves (KIP-848). */
  async consumerHeartbeat(request: HeartbeatRequest & ByUser): Promise<HeartbeatOutcome> {
    return (
      checkHeartbeat(request) ??
      this.#dispatcher.run<HeartbeatOutcome>(request.groupId, {
        command: (group) => heartbeatAsConsumer(group, request),
        refuse: explained,
        growth: { user: request.user, addedBytes: (group) => addedByHeartbeat(group, request) },
      })
    );
  }

  commitOffsets(request: CommitRequest & ByUser): Promise<CommitOutcome> {
    return this.#dispatcher.run(request.groupId, {
      command: (group) => commitOffsets(group, request),
      refuse: (error) => commitRefused(this.#context.topics, request, error),
      allowsEmptyId: true,
      growth: { user: request.user, addedBytes: (group) => addedByCommit(group, request) },
    });
  }

  /**
   * Stores offsets that take effect if the producer's transaction commits. `admit` asks that transaction's coordinator
   * for its serial. An error that it gives instead is the reply.
   */
  async commitPendingOffsets<Refused extends string>(
    request: PendingCommitRequest & ByUser,
    admit: () => Promise<{ readonly serial: number } | Refused>,
  ): Promise<CommitOutcome | Refused> {
    const { groupId } = request;
    const refuse = (error: GroupError): CommitOutcome => commitRefused(this.#context.topics, request, error);
    // Held from before the question: if the group moves meanwhile, its end may go unseen here, but this claim is spent.
    const shard = await this.#dispatcher.shardOf(groupId, { allowsEmptyId: true });
    if (typeof shard === "string") return refuse(shard);
    return this.#admissions.during(request, async (hasLapsed) => {
      const admission = await admit();
      if (typeof admission === "string") return admission;
      return this.#dispatcher.runIn(shard, groupId, {
        // The client's retry learns what became of its transaction.
        command: (group) =>
          hasLapsed()
            ? { reply: refuse("COORDINATOR_NOT_AVAILABLE") }
            : commitPendingOffsets(group, request, admission.serial),
        refuse,
        growth: { user: request.user, addedBytes: () => addedByPendingCommit(request) },
      });
    });
  }

  /** Commits or drops all of a producer's pending offsets at once. Any error is worth a retry, and a repeat is harmless. */
  endTransaction(groupId: string, end: TransactionEnd): Promise<Status> {
    return this.#dispatcher.run<Status>(groupId, {
      command: (group) => {
        this.#admissions.lapse(groupId, end.producerId);
        return endTransaction(group, end);
      },
      // Nothing can be pending under an id that is not valid.
      refuse: (error) => (error === "INVALID_GROUP_ID" ? "NONE" : error),
      allowsEmptyId: true,
      confirmsOwnership: true,
    });
  }

  fetchOffsets(request: FetchRequest): Promise<FetchOutcome> {
    return this.#dispatcher.run<FetchOutcome>(request.groupId, {
      command: (group) => ({ reply: fetchOffsets(group, request) }),
      refuse: (error) => ({ error, topics: [] }),
      allowsEmptyId: true,
      confirmsOwnership: true,
    });
  }

  deleteOffsets(request: DeleteOffsetsRequest): Promise<OffsetsOutcome<PartitionStatus>> {
    return this.#dispatcher.run<OffsetsOutcome<PartitionStatus>>(request.groupId, {
      command: (group) => deleteOffsets(group, request),
      refuse: (error) => ({ error, topics: [] }),
    });
  }

  describe(groupId: string): Promise<GroupDescription> {
    return this.#dispatcher.run(groupId, {
      command: (group) => ({ reply: describeGroup(group) }),
      refuse: describeRefused,
      allowsEmptyId: true,
    });
  }

  describeConsumers(groupId: string): Promise<ConsumerGroupDescription | Refusal<GroupError>> {
    return this.#dispatcher.run<ConsumerGroupDescription | Refusal<GroupError>>(groupId, {
      command: (group) => ({
        reply: group.membership.kind === "consumer" ? describeConsumers(group.membership) : notAConsumerGroup(group),
      }),
      refuse: explained,
    });
  }

  delete(groupId: string): Promise<Status> {
    return this.#dispatcher.run<Status>(groupId, {
      command: deleteGroup,
      refuse: (error) => error,
      allowsEmptyId: true,
    });
  }

  /** Lists this broker's shards. Fails whole if one cannot be had, as a partial list would pass for a complete one. */
  async list(filter: GroupFilter = {}): Promise<{ error: Status; groups: GroupListing[] }> {
    const { shards, isComplete } = await this.#dispatcher.mine();
    if (!isComplete) return { error: "COORDINATOR_NOT_AVAILABLE", groups: [] };
    const groups = shards.flatMap((shard) => shard.groups());
    return { error: "NONE", groups: listGroups(groups, filter) };
  }

  /** The groups in those of this broker's shards that can be had, to be read and not changed. */
  async here(): Promise<Group[]> {
    const { shards } = await this.#dispatcher.mine();
    return shards.flatMap((shard) => shard.groups()).filter(({ exists }) => exists);
  }

  /** Frees a deleted topic's offsets in this broker's shards. Never rejects: any that a failure leaves behind can no longer be fetched. */
  async forgetTopic(topicId: string): Promise<void> {
    const { shards } = await this.#dispatcher.mine();
    for (const shard of shards) {
      // A commit under way may be a group's first for this topic.
      await shard.drained();
      const groups = shard.groups().filter(({ offsets }) => offsets.ofTopic(topicId).size > 0);
      await Promise.all(groups.map(({ id }) => shard.maintain(id, (group) => forgetOffsets(group, topicId))));
    }
  }

  /** Cancels timers, answers parked joins and syncs with NOT_COORDINATOR, and waits for writes under way. */
  close(): Promise<void> {
    return this.#dispatcher.close();
  }
}
