import { api, array, int16, int32, prose, string } from "../schema.ts";

export const ListPartitionReassignments = api({
  key: 46,
  name: "ListPartitionReassignments",
  minVersion: 0,
  maxVersion: 0,
  flexibleSince: 0,
  request: {
    timeoutMs: int32.default(60_000),
    topics: array({
      name: string,
      partitionIndexes: array(int32),
    }).optional(),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: prose.nullable(),
    topics: array({
      name: string,
      partitions: array({
        partitionIndex: int32,
        replicas: array(int32),
        addingReplicas: array(int32),
        removingReplicas: array(int32),
      }),
    }),
  },
});
