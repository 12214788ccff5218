import { api, array, bool, int16, int32, string, struct, uuid } from "../schema.ts";

const cursor = struct({
  topicName: string,
  partitionIndex: int32,
}).optional();

export const DescribeTopicPartitions = api({
  key: 75,
  name: "DescribeTopicPartitions",
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: {
    topics: array({
      name: string,
    }),
    responsePartitionLimit: int32.default(2000),
    cursor,
  },
  response: {
    throttleTimeMs: int32,
    topics: array({
      errorCode: int16,
      name: string.nullable(),
      topicId: uuid,
      isInternal: bool,
      partitions: array({
        errorCode: int16,
        partitionIndex: int32,
        leaderId: int32,
        leaderEpoch: int32.default(-1),
        replicaNodes: array(int32),
        isrNodes: array(int32),
        eligibleLeaderReplicas: array(int32).optional(),
        lastKnownElr: array(int32).optional(),
        offlineReplicas: array(int32),
      }),
      topicAuthorizedOperations: int32.default(-(2 ** 31)),
    }),
    nextCursor: cursor,
  },
});
