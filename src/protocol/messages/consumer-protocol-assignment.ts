import { array, bytes, embedded, int32, string } from "../schema.ts";

export const ConsumerProtocolAssignment = embedded({
  name: "ConsumerProtocolAssignment",
  minVersion: 0,
  maxVersion: 3,
  fields: {
    assignedPartitions: array({
      topic: string,
      partitions: array(int32),
    }),
    userData: bytes.optional(),
  },
});
