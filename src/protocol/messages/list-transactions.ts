import { api, array, int16, int32, int64, string } from "../schema.ts";

export const ListTransactions = api({
  key: 66,
  name: "ListTransactions",
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 0,
  request: {
    stateFilters: array(string),
    producerIdFilters: array(int64),
    durationFilter: int64.since(1).default(-1),
    transactionalIdPattern: string.since(2).optional(),
  },
  response: {
    throttleTimeMs: int32,
    errorCode: int16,
    unknownStateFilters: array(string),
    transactionStates: array({
      transactionalId: string,
      producerId: int64,
      transactionState: string,
    }),
  },
});
