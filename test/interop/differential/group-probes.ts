import { DeleteGroups } from "../../../src/protocol/messages/delete-groups.ts";
import { DescribeGroups } from "../../../src/protocol/messages/describe-groups.ts";
import { ListGroups } from "../../../src/protocol/messages/list-groups.ts";
import { OffsetCommit } from "../../../src/protocol/messages/offset-commit.ts";
import { OffsetDelete } from "../../../src/protocol/messages/offset-delete.ts";
import { OffsetFetch } from "../../../src/protocol/messages/offset-fetch.ts";
import { somePartitions, type TestTopic, type wander } from "./episode.ts";
import type { Pair } from "./pair.ts";
import type { Random } from "./random.ts";

/** Who a request claims to come from. */
export interface Caller {
  groupId: string;
  memberId: string;
  generationId: number;
  groupInstanceId: string | null;
}

export const LONG_METADATA = "x".repeat(4097);

export function anyOffsets(random: Random, topics: readonly TestTopic[]) {
  return somePartitions(random, topics).map(({ name, topicId, indexes }) => ({
    name,
    topicId,
    partitionIndexes: indexes,
    partitions: indexes.map((partitionIndex) => ({
      partitionIndex,
      committedOffset: random.int(-1, 50),
      committedLeaderEpoch: random.int(-1, 2),
      // A commit that stores nothing would leave a group in Kafka alone, so metadata is too long only beside a good one.
      committedMetadata: random.mostly(
        "note",
        null,
        "",
        partitionIndex > 0 && indexes.includes(0) ? LONG_METADATA : "",
      ),
    })),
  }));
}

export function fetchOffsets(pair: Pair, random: Random, topics: readonly TestTopic[], caller: Partial<Caller>) {
  const version = pair.version(OffsetFetch);
  const wanted = {
    groupId: caller.groupId,
    topics: version >= 2 && random.oneIn(3) ? null : anyOffsets(random, topics),
  };
  const member = random.oneIn(2) ? { memberId: caller.memberId, memberEpoch: caller.generationId } : {};
  const groups = [{ ...wanted, ...member }, ...random.mostly([], [{ ...wanted, groupId: "no-such-group" }])];
  return pair.ask(OffsetFetch, { ...wanted, groups, requireStable: random.oneIn(2) }, version);
}

/** Requests that suit a group of either protocol in any state, and leave its membership as it is. */
export function groupProbes(
  pair: Pair,
  random: Random,
  topics: readonly TestTopic[],
  anyCaller: () => Caller,
): Parameters<typeof wander>[2] {
  const commit = ({ generationId, ...caller } = anyCaller()) =>
    pair.ask(OffsetCommit, { ...caller, generationIdOrMemberEpoch: generationId, topics: anyOffsets(random, topics) });
  const list = () => {
    const statesFilter = random.some(
      ["Stable", "empty", "PreparingRebalance", "CompletingRebalance", "Reconciling", "x"],
      0,
      3,
    );
    return pair.ask(ListGroups, { statesFilter, typesFilter: random.some(["Classic", "consumer", "x"], 0, 2) });
  };
  return [
    [4, () => commit()],
    [4, () => fetchOffsets(pair, random, topics, anyCaller())],
    [
      2,
      () => pair.ask(DescribeGroups, { groups: [anyCaller().groupId], includeAuthorizedOperations: random.oneIn(2) }),
    ],
    [1, () => pair.ask(OffsetDelete, { groupId: anyCaller().groupId, topics: anyOffsets(random, topics) })],
    [1, list],
  ];
}

/** Commits may have made a group of the empty id too. */
export function deleteGroup(pair: Pair, groupId: string) {
  return pair.ask(DeleteGroups, { groupsNames: [groupId, "", "no-such-group"] });
}
