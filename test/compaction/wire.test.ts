import { afterAll, beforeAll, expect, test } from "vitest";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { DeleteRecords } from "../../src/protocol/messages/delete-records.ts";
import { KorvetServer } from "../support/korvet-server.ts";
import { EAGER, wireTopic } from "./wire-topic.ts";

let server: KorvetServer;
beforeAll(async () => {
  server = await KorvetServer.start({ KORVET_TOPICS_RETENTION_CHECK_MS: "20" });
});
afterAll(() => server.remove());

test("a batch with a keyless record is refused whole, and an empty key is a key", async () => {
  const topic = await wireTopic(server.port, { "cleanup.policy": "compact,delete" });
  expect(await topic.produce(["a", null], "gzip")).toBe(ErrorCode.INVALID_RECORD);
  expect(await topic.produce([""])).toBe(0);
  expect(await topic.batches()).toEqual([[0]]);
});

test.for([
  ["compact", ErrorCode.POLICY_VIOLATION],
  ["compact,delete", 0],
] as const)("DeleteRecords under %s gives the error code %i", async ([policy, errorCode]) => {
  const { name, connection, produce } = await wireTopic(server.port, { "cleanup.policy": policy });
  await produce(["a"]);
  const topics = [{ name, partitions: [{ partitionIndex: 0, offset: 1 }] }];
  const reply = await connection.send(DeleteRecords, { topics, timeoutMs: 1000 });
  expect(reply.topics[0].partitions[0].errorCode).toBe(errorCode);
});

test("a min lag above the max lag is refused", async () => {
  const topic = await wireTopic(server.port, { "min.compaction.lag.ms": "2", "max.compaction.lag.ms": "1" });
  expect(topic.errorCode).toBe(ErrorCode.INVALID_CONFIG);
});

test("the server compacts by itself, a fetch in a gap gets the next batch, and it shuts down cleanly", async () => {
  const plain = await wireTopic(server.port, { ...EAGER, "cleanup.policy": "delete" });
  await plain.produce(["a", "a"]);
  const topic = await wireTopic(server.port, EAGER);
  for (const keys of [["a", "b"], ["c"], ["c", "b", "d"], ["-d"]]) await topic.produce(keys, "lz4");
  await expect.poll(() => topic.batches()).toEqual([[0], [3, 4], []]);
  expect(await topic.batches(2)).toEqual([[3, 4], []]);
  expect(await plain.batches()).toEqual([[0, 1]]);
  expect(await server.program.stop()).toBe(0);
});
