import { api, int16, int32, string } from "../schema.ts";

export const Heartbeat = api({
  key: 12,
  name: "Heartbeat",
  minVersion: 0,
  maxVersion: 4,
  flexibleSince: 4,
  request: {
    groupId: string,
    generationId: int32,
    memberId: string,
    groupInstanceId: string.since(3).optional(),
  },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
  },
});
