import { api, bool, int16, int32, int64, string } from "../schema.ts";

export const EndTxn = api({
  key: 26,
  name: "EndTxn",
  minVersion: 0,
  maxVersion: 5,
  flexibleSince: 3,
  request: {
    transactionalId: string,
    producerId: int64,
    producerEpoch: int16,
    committed: bool,
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    producerId: int64.since(5).default(-1),
    producerEpoch: int16.since(5).default(-1),
  },
});
