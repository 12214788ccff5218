import { api, array, int16, int32, prose, string, struct, uuid } from "../schema.ts";

const topicPartitions = array({ topicId: uuid, partitions: array(int32) });

export const ConsumerGroupHeartbeat = api({
  key: 68,
  name: "ConsumerGroupHeartbeat",
  minVersion: 0,
  maxVersion: 1,
  flexibleSince: 0,
  request: {
    groupId: string,
    memberId: string,
    memberEpoch: int32,
    instanceId: string.optional(),
    rackId: string.optional(),
    rebalanceTimeoutMs: int32.default(-1),
    subscribedTopicNames: array(string).optional(),
    subscribedTopicRegex: string.since(1).optional(),
    serverAssignor: string.optional(),
    topicPartitions: topicPartitions.optional(),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: prose.optional(),
    memberId: string.optional(),
    memberEpoch: int32,
    heartbeatIntervalMs: int32,
    assignment: struct({ topicPartitions }).optional(),
  },
});
