import { api, array, bool, int8, int16, int32, prose, string } from "../schema.ts";

export const DescribeCluster = api({
  key: 60,
  name: "DescribeCluster",
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 0,
  request: {
    includeClusterAuthorizedOperations: bool,
    endpointType: int8.since(1).default(1),
    includeFencedBrokers: bool.since(2),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: prose.optional(),
    endpointType: int8.since(1).default(1),
    clusterId: string,
    controllerId: int32.default(-1),
    brokers: array({
      brokerId: int32,
      host: string,
      port: int32,
      rack: string.optional(),
      isFenced: bool.since(2),
    }),
    clusterAuthorizedOperations: int32.default(-(2 ** 31)),
  },
});
