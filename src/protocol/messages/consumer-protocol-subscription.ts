import { array, bytes, embedded, int32, string } from "../schema.ts";

export const ConsumerProtocolSubscription = embedded({
  name: "ConsumerProtocolSubscription",
  minVersion: 0,
  maxVersion: 3,
  fields: {
    topics: array(string),
    userData: bytes.optional(),
    ownedPartitions: array({
      topic: string,
      partitions: array(int32),
    }).since(1),
    generationId: int32.since(2).default(-1),
    rackId: string.since(3).optional(),
  },
});
