import { api, array, int16, int32, prose, string, uuid } from "../schema.ts";

export const DeleteTopics = api({
  key: 20,
  name: "DeleteTopics",
  minVersion: 0,
  maxVersion: 6,
  flexibleSince: 4,
  request: {
    topics: array({
      name: string.optional(),
      topicId: uuid,
    }).since(6),
    topicNames: array(string).until(5),
    timeoutMs: int32,
  },
  response: {
    throttleTimeMs: int32.since(1),
    responses: array({
      name: string.nullable(6),
      topicId: uuid.since(6),
      errorCode: int16,
      errorMessage: prose.since(5).optional(),
    }),
  },
});
