import { Shards, type TableStore } from "../store/shards.ts";
import {
  deleteGroup,
  describeGroup,
  describeRefused,
  type GroupDescription,
  type GroupFilter,
  type GroupListing,
  listGroups,
} from "./admin.ts";
import { checkJoin, type JoinRequest, join } from "./classic/join.ts";
import { heartbeat, type LeaveOutcome, type LeaveRequest, leave, type MemberClaim } from "./classic/membership.ts";
import { type JoinOutcome, joinRefused, type SyncOutcome, syncRefused } from "./classic/outcomes.ts";
import { type SyncRequest, sync } from "./classic/sync.ts";
import type { GroupContext } from "./context.ts";
import type { GroupError, Status } from "./decision.ts";
import { MAX_GROUP_ID_BYTES, MAX_GROUPS_PER_SHARD } from "./limits.ts";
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
import { type Command, Shard } from "./shard.ts";
import {
  commitPendingOffsets,
  endTransaction,
  type PendingCommitRequest,
  type TransactionEnd,
} from "./transactional-offsets.ts";

interface Operation<Reply> {
  readonly command: Command<Reply>;
  readonly refuse: (error: GroupError) => Reply;
  /** Kafka lets the empty group id commit and fetch offsets, and be described and deleted, but have no members. */
  readonly allowsEmptyId?: boolean;
  readonly mayCreateGroup?: boolean;
  /** Set where an answer from a broker that has lost the group would do harm. */
  readonly confirmsOwnership?: boolean;
}

/** Consumer groups and their offsets. A request that cannot be served resolves too, with Kafka's name for the error. */
export class GroupCoordinator {
  readonly #context: GroupContext;
  readonly #shards: Shards<Shard>;

  constructor({ store, ...context }: GroupContext & { readonly store: TableStore }) {
    this.#context = context;
    this.#shards = new Shards(store, "groups", context.logger, (table, stored) => new Shard(table, stored, context));
  }

  /** Stays parked until the rebalance has gathered its members. */
  async join(request: JoinRequest): Promise<JoinOutcome> {
    const refuse = (error: GroupError): JoinOutcome => joinRefused(error, request.memberId);
    const error = request.groupId === "" ? "INVALID_GROUP_ID" : checkJoin(request);
    if (error) return refuse(error);
    return this.#run(request.groupId, {
      command: ({ membership }) => join(membership, request),
      refuse,
      mayCreateGroup: request.memberId === "",
    });
  }

  /** Stays parked until the leader's assignment is stored. */
  sync(request: SyncRequest): Promise<SyncOutcome> {
    return this.#run(request.groupId, { command: ({ membership }) => sync(membership, request), refuse: syncRefused });
  }

  heartbeat(request: MemberClaim & { readonly groupId: string }): Promise<Status> {
    return this.#run<Status>(request.groupId, {
      command: ({ membership }) => ({ reply: heartbeat(membership, request) }),
      refuse: (error) => error,
    });
  }

  leave(request: LeaveRequest): Promise<LeaveOutcome> {
    return this.#run<LeaveOutcome>(request.groupId, {
      command: ({ membership }) => leave(membership, request),
      refuse: (error) => ({ error, members: [] }),
    });
  }

  commitOffsets(request: CommitRequest): Promise<CommitOutcome> {
    return this.#run(request.groupId, {
      command: (group) => commitOffsets(group, request),
      refuse: (error) => commitRefused(this.#context.topics, request, error),
      allowsEmptyId: true,
      mayCreateGroup: request.generation < 0,
    });
  }

  /** Stores offsets that take effect if the producer's transaction commits. */
  commitPendingOffsets(request: PendingCommitRequest): Promise<CommitOutcome> {
    return this.#run(request.groupId, {
      command: (group) => commitPendingOffsets(group, request),
      refuse: (error) => commitRefused(this.#context.topics, request, error),
      allowsEmptyId: true,
      mayCreateGroup: request.generation < 0,
    });
  }

  /** Commits or drops all of a producer's pending offsets at once. Any error is worth a retry, and a repeat is harmless. */
  endTransaction(groupId: string, end: TransactionEnd): Promise<Status> {
    return this.#run<Status>(groupId, {
      command: (group) => endTransaction(group, end),
      // Nothing can be pending under an id that is not valid.
      refuse: (error) => (error === "INVALID_GROUP_ID" ? "NONE" : error),
      allowsEmptyId: true,
      confirmsOwnership: true,
    });
  }

  fetchOffsets(request: FetchRequest): Promise<FetchOutcome> {
    return this.#run<FetchOutcome>(request.groupId, {
      command: (group) => ({ reply: fetchOffsets(group, request) }),
      refuse: (error) => ({ error, topics: [] }),
      allowsEmptyId: true,
      confirmsOwnership: true,
    });
  }

  deleteOffsets(request: DeleteOffsetsRequest): Promise<OffsetsOutcome<PartitionStatus>> {
    return this.#run<OffsetsOutcome<PartitionStatus>>(request.groupId, {
      command: (group) => deleteOffsets(group, request),
      refuse: (error) => ({ error, topics: [] }),
    });
  }

  describe(groupId: string): Promise<GroupDescription> {
    return this.#run(groupId, {
      command: (group) => ({ reply: describeGroup(group) }),
      refuse: describeRefused,
      allowsEmptyId: true,
    });
  }

  delete(groupId: string): Promise<Status> {
    return this.#run<Status>(groupId, { command: deleteGroup, refuse: (error) => error, allowsEmptyId: true });
  }

  /** Fails whole if any shard cannot be had, as a partial list would pass for a complete one. */
  async list(filter: GroupFilter = {}): Promise<{ error: Status; groups: GroupListing[] }> {
    const shards = await this.#shards.all();
    const loaded = shards.filter((shard) => typeof shard !== "string");
    if (loaded.length < shards.length) return { error: "COORDINATOR_NOT_AVAILABLE", groups: [] };
    return {
      error: "NONE",
      groups: listGroups(
        loaded.flatMap((shard) => shard.groups()),
        filter,
      ),
    };
  }

  /** Frees the offsets of a deleted topic. Never rejects: any that a failure leaves behind can no longer be fetched. */
  async forgetTopic(topicId: string): Promise<void> {
    const shards = (await this.#shards.all()).filter((shard) => typeof shard !== "string");
    for (const shard of shards) {
      // A commit under way may be a group's first for this topic.
      await shard.drained();
      const groups = shard.groups().filter(({ offsets }) => offsets.ofTopic(topicId).size > 0);
      await Promise.all(groups.map(({ id }) => shard.maintain(id, (group) => forgetOffsets(group, topicId))));
    }
  }

  /** Cancels timers, answers parked joins and syncs with NOT_COORDINATOR, and waits for writes under way. */
  close(): Promise<void> {
    return this.#shards.close();
  }

  async #run<Reply>(groupId: string, operation: Operation<Reply>): Promise<Reply> {
    const { command, refuse } = operation;
    const isValidId = groupId === "" ? operation.allowsEmptyId : Buffer.byteLength(groupId) <= MAX_GROUP_ID_BYTES;
    if (!isValidId) return refuse("INVALID_GROUP_ID");
    const shard = await this.#shards.of(groupId);
    if (typeof shard === "string") return refuse(shard);
    const failure = operation.confirmsOwnership && (await shard.confirm());
    if (failure) return refuse(failure);

    const withinLimit: Command<Reply> = (group) => {
      if (!operation.mayCreateGroup || shard.hasRoomFor(group)) return command(group);
      this.#context.logger.warn({ groupId, limit: MAX_GROUPS_PER_SHARD }, "Too many groups: delete unused ones");
      return { reply: refuse("POLICY_VIOLATION") };
    };
    return shard.run(groupId, withinLimit, refuse);
  }
}
