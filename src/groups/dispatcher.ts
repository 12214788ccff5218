import { type ShardHome, Shards } from "../store/shards.ts";
import type { GroupContext } from "./context.ts";
import type { GroupError } from "./decision.ts";
import type { Group } from "./group.ts";
import { MAX_GROUP_ID_BYTES } from "./limits.ts";
import { type Command, Shard } from "./shard.ts";

/** Whose share of the memory for groups a request draws on. */
export interface ByUser {
  readonly user: string;
}

interface Operation<Reply> {
  readonly command: Command<Reply>;
  readonly refuse: (error: GroupError) => Reply;
  /** Kafka lets the empty group id commit and fetch offsets, and be described and deleted, but have no members. */
  readonly allowsEmptyId?: boolean;
  /** Set where the command may make the group take more memory. */
  readonly growth?: ByUser & { addedBytes(group: Group): number };
  /** Set where an answer from a broker that has lost the group would do harm. */
  readonly confirmsOwnership?: boolean;
}

/** Takes an operation to its group, if the id is valid, the group is this broker's and its user has room. */
export class Dispatcher {
  readonly #shards: Shards<Shard>;

  constructor(home: ShardHome, context: GroupContext) {
    this.#shards = new Shards(home, "groups", context.logger, (table, stored) => new Shard(table, stored, context));
  }

  async shardOf(groupId: string, { allowsEmptyId = false }): Promise<Shard | GroupError> {
    const isValidId = groupId === "" ? allowsEmptyId : Buffer.byteLength(groupId) <= MAX_GROUP_ID_BYTES;
    return isValidId ? this.#shards.of(groupId) : "INVALID_GROUP_ID";
  }

  /** Those of this broker's shards that can be had. */
  async mine(): Promise<{ shards: Shard[]; isComplete: boolean }> {
    const all = await this.#shards.mine();
    const shards = all.filter((shard) => typeof shard !== "string");
    return { shards, isComplete: shards.length === all.length };
  }

  async run<Reply>(groupId: string, operation: Operation<Reply>): Promise<Reply> {
    const shard = await this.shardOf(groupId, operation);
    if (typeof shard === "string") return operation.refuse(shard);
    const failure = operation.confirmsOwnership && (await shard.confirm());
    return failure ? operation.refuse(failure) : this.runIn(shard, groupId, operation);
  }

  runIn<Reply>(shard: Shard, groupId: string, { command, refuse, growth }: Operation<Reply>): Promise<Reply> {
    const withinLimit: Command<Reply> = (group) =>
      !growth || shard.makeRoom(group, growth.user, growth.addedBytes(group))
        ? command(group)
        : { reply: refuse("POLICY_VIOLATION") };
    return shard.run(groupId, withinLimit, refuse);
  }

  close(): Promise<void> {
    return this.#shards.close();
  }
}
