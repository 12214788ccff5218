import { api, array, int16, int32, int64, string } from "../schema.ts";

export const AddPartitionsToTxn = api({
  key: 24,
  name: "AddPartitionsToTxn",
  minVersion: 0,
  // Later versions are for Kafka's brokers to send to each other.
  maxVersion: 3,
  flexibleSince: 3,
  request: {
    v3AndBelowTransactionalId: string,
    v3AndBelowProducerId: int64,
    v3AndBelowProducerEpoch: int16,
    v3AndBelowTopics: array({
      name: string,
      partitions: array(int32),
    }),
  },
  response: {
    throttleTimeMs: int32,
    resultsByTopicV3AndBelow: array({
      name: string,
      resultsByPartition: array({
        partitionIndex: int32,
        partitionErrorCode: int16,
      }),
    }),
  },
});
