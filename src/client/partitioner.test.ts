import { expect, test } from "vitest";
import { partitionForKey } from "./partitioner.ts";

// From Utils.murmur2 in Apache Kafka's Java client, for 1,000 partitions.
test.each([
  ["", 681],
  ["a", 524],
  ["ab", 434],
  ["abc", 107],
  ["abcd", 100],
  ["order-1042", 638],
  ["Zürich ✓", 896],
  ["ÿÿÿÿÿÿÿ", 57],
])("the key %j goes to partition %i", (key, partition) => {
  expect(partitionForKey(Buffer.from(key), 1000)).toBe(partition);
});
