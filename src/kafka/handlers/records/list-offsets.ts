import { listOffset, type OffsetQuery } from "../../../broker/offsets.ts";
import { ErrorCode } from "../../../protocol/error-codes.ts";
import { ListOffsets } from "../../../protocol/messages/list-offsets.ts";
import { handler } from "../../handler.ts";
import { distinctBy, repeatedKeys } from "../repeats.ts";
import { byPartition } from "./by-partition.ts";
import { isolationOf } from "./isolation-level.ts";

/** The negative timestamps that have a meaning, and the version that gave it. The last three ask about the cold tier. */
const SPECIAL = new Map<number, { query: OffsetQuery; since: number }>([
  [-1, { query: "latest", since: 0 }],
  [-2, { query: "earliest", since: 0 }],
  [-3, { query: "latestByTime", since: 7 }],
  [-4, { query: "earliestLocal", since: 8 }],
  [-5, { query: "latestTiered", since: 9 }],
  [-6, { query: "earliestUncopied", since: 11 }],
]);

export const listOffsets = handler(ListOffsets, async (request, { broker, version, rights }) => {
  const keys = request.topics.flatMap(({ name, partitions }) =>
    partitions.map(({ partitionIndex }) => `${partitionIndex} ${name}`),
  );
  const repeated = repeatedKeys(keys, (key) => key);

  const topics = await byPartition(
    request.topics.map(({ name, partitions }) => {
      return { name, partitions: distinctBy(partitions, ({ partitionIndex }) => String(partitionIndex)) };
    }),
    async ({ name }, { partitionIndex, currentLeaderEpoch, timestamp }) => {
      const denial = rights.denial("Describe", "Topic", name);
      if (denial) return { partitionIndex, errorCode: ErrorCode[denial.error] };
      if (repeated.has(`${partitionIndex} ${name}`)) return { partitionIndex, errorCode: ErrorCode.INVALID_REQUEST };
      const { query, since } = SPECIAL.get(timestamp) ?? {
        query: { timestampMs: timestamp },
        since: timestamp < 0 ? Infinity : 0,
      };
      if (version < since) return { partitionIndex, errorCode: ErrorCode.UNSUPPORTED_VERSION };
      const outcome = await listOffset(
        broker.cluster,
        broker.topics.byName(name)?.partition(partitionIndex),
        currentLeaderEpoch,
        query,
        isolationOf(request.isolationLevel),
      );
      if (outcome.kind === "refused") return { partitionIndex, errorCode: ErrorCode[outcome.error] };
      return {
        partitionIndex,
        offset: outcome.offset,
        timestamp: outcome.timestampMs,
        leaderEpoch: outcome.leaderEpoch,
      };
    },
  );
  return { topics };
});
