import { api, array, int16, int32, int64, prose, records, string, struct, uuid } from "../schema.ts";

export const Produce = api({
  key: 0,
  name: "Produce",
  // Versions 0 to 2 carry message sets, which the broker refuses. They are declared because librdkafka before 2.11.1
  // turns compression off unless version 0 is advertised.
  minVersion: 0,
  maxVersion: 13,
  flexibleSince: 9,
  request: {
    transactionalId: string.since(3).optional(),
    acks: int16,
    timeoutMs: int32,
    topicData: array({
      name: string.until(12),
      topicId: uuid.since(13),
      partitionData: array({
        index: int32,
        records,
      }),
    }),
  },
  response: {
    responses: array({
      name: string.until(12),
      topicId: uuid.since(13),
      partitionResponses: array({
        index: int32,
        errorCode: int16,
        baseOffset: int64,
        logAppendTimeMs: int64.since(2).default(-1),
        logStartOffset: int64.since(5).default(-1),
        recordErrors: array({
          batchIndex: int32,
          batchIndexErrorMessage: prose.optional(),
        }).since(8),
        errorMessage: prose.since(8).optional(),
        currentLeader: struct({
          leaderId: int32.default(-1),
          leaderEpoch: int32.default(-1),
        })
          .since(10)
          .tag(0),
      }),
    }),
    throttleTimeMs: int32.since(1),
    nodeEndpoints: array({
      nodeId: int32,
      host: string,
      port: int32,
      rack: string.optional(),
    })
      .since(10)
      .tag(0),
  },
});
