import { api, array, bytes, int16, int32, string } from "../schema.ts";

export const SyncGroup = api({
  key: 14,
  name: "SyncGroup",
  minVersion: 0,
  maxVersion: 5,
  flexibleSince: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(3).optional(),
    protocolType: string.since(5).optional(),
    protocolName: string.since(5).optional(),
    assignments: array({
      memberId: string,
      assignment: bytes,
    }),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
    protocolType: string.since(5).optional(),
    protocolName: string.since(5).optional(),
    assignment: bytes,
  },
});
