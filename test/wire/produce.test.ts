import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { MIB } from "../../src/base/units.ts";
import { InitProducerId } from "../../src/protocol/messages/init-producer-id.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import { readBatchHeader } from "../../src/records/header.ts";
import { AT, CODECS, writeInt64 } from "../../src/records/layout.ts";
import { edited, withPayload } from "../support/batches.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { recordsIn } from "../support/partitions.ts";
import { batchOf } from "../support/wire.ts";

async function withTopic(configs = {}) {
  const server = await embeddedBroker();
  return { ...server, topic: await server.client.create("t", 1, configs) };
}

test.each(CODECS)("a %s batch comes back as it was sent, but for its offset and leader epoch", async (codec) => {
  const { client } = await withTopic();
  const empty = Buffer.alloc(0);
  const headers = [null, empty, Buffer.of(0, 255)].map((value) => ({ key: "h", value }));
  const records = [
    { timestampMs: 5, key: null, value: empty, headers },
    { timestampMs: 3, key: empty, value: null, headers: [] },
  ];
  // sarama sends a leader epoch of its own.
  const batch = edited(encodeBatch(records, { codec }), (copy) => copy.writeInt32BE(42, AT.leaderEpoch));
  expect([(await client.produce("t", batch)).baseOffset, (await client.produce("t", batch)).baseOffset]).toEqual([
    0, 2,
  ]);

  const fetched = (await client.fetch("t", 3)).records;
  expect(fetched.subarray(AT.magic)).toEqual(batch.subarray(AT.magic));
  expect(readBatchHeader(fetched)).toMatchObject({ baseOffset: 2, leaderEpoch: 0 });
  expect(recordsIn(fetched)).toEqual(records.map((record, at) => ({ ...record, offset: 2 + at })));
});

test.each([
  ["a bad CRC", "CORRUPT_MESSAGE", () => batchOf(["abc"]).fill(0, AT.crc, AT.crc + 4), {}],
  ["no batch", "INVALID_RECORD", () => Buffer.alloc(0), {}],
  ["a batch past max.message.bytes", "MESSAGE_TOO_LARGE", () => batchOf(["x".repeat(MIB + 100)]), {}],
  [
    "a decompression bomb",
    "MESSAGE_TOO_LARGE",
    () => withPayload(batchOf(["a"]), gzipSync(Buffer.alloc(65 * MIB)), "gzip"),
    {},
  ],
  ["a timestamp over an hour ahead", "INVALID_TIMESTAMP", () => batchOf([1_000_000 + 3_600_001]), {}],
  ["zstd before version 7", "UNSUPPORTED_COMPRESSION_TYPE", () => batchOf(["a"], { codec: "zstd" }), { version: 6 }],
  ["version 2", "UNSUPPORTED_VERSION", () => batchOf(["a"]), { version: 2 }],
  ["acks=2", "INVALID_REQUIRED_ACKS", () => batchOf(["a"]), { acks: 2 }],
  ["a partition that does not exist", "UNKNOWN_TOPIC_OR_PARTITION", () => batchOf(["a"]), { index: 1 }],
])("%s gets %s and offset -1, and stores nothing", async (_, error, batch, options) => {
  const { client } = await withTopic();
  expect(await client.produce("t", batch(), options)).toMatchObject({ error, baseOffset: -1 });
  expect((await client.offsetAt("t", -1)).offset).toBe(0);
});

test("one bad partition does not fail the others of its request, and topics may go by id", async () => {
  const { client, topic } = await withTopic();
  const partitionData = [5, 0].map((index) => ({ index, records: batchOf(["a"]) }));
  const topicData = ["AAAAAAAAAAAAAAAAAAAAAg", topic.topicId].map((topicId) => ({ topicId, partitionData }));
  const { responses } = await client.send(Produce, { acks: 1, topicData }, 13);
  const codes = responses.map(({ partitionResponses }) =>
    partitionResponses.map(({ index, errorCode }) => `${index}:${errorCode}`),
  );
  expect(codes).toEqual([
    ["5:100", "0:100"],
    ["5:3", "0:0"],
  ]);
});

test.each(CODECS)(
  "an unset max timestamp is repaired in a %s batch, so that lookups find its records",
  async (codec) => {
    const { client } = await withTopic();
    await client.produce(
      "t",
      edited(batchOf([10, 30, 20], { codec }), (copy) => writeInt64(copy, AT.maxTimestamp, -1)),
    );
    expect(await client.offsetAt("t", 11)).toMatchObject({ offset: 1, timestamp: 30 });
    expect(recordsIn((await client.fetch("t", 0)).records)).toHaveLength(3);
  },
);

test("a topic on LogAppendTime reports the time, and takes any timestamp", async () => {
  const { client, clock } = await withTopic({ "message.timestamp.type": "LogAppendTime" });
  expect(await client.produce("t", batchOf([2 ** 50]))).toMatchObject({
    error: "NONE",
    logAppendTimeMs: clock.nowMs(),
  });
  expect(await client.offsetAt("t", 0)).toMatchObject({ offset: 0, timestamp: clock.nowMs() });
});

test("a full disk gets an error that each version retries, while reads go on", async () => {
  const { client, disk, broker } = await withTopic();
  await client.produce("t", batchOf(["a"]));
  disk.fault = (operation) => (operation === "write" ? "ENOSPC" : undefined);
  disk.freeBytes = 0;
  expect((await client.produce("t", batchOf(["b"]))).error).toBe("KAFKA_STORAGE_ERROR");
  expect((await client.produce("t", batchOf(["b"]), { version: 3 })).error).toBe("NOT_LEADER_OR_FOLLOWER");
  expect(await client.fetch("t", 0)).toMatchObject({ error: "NONE", highWatermark: 1 });
  expect(broker.problems()).toHaveLength(1);
});

test("producer ids are never given twice, across power loss and with a clock that stands still", async () => {
  const { client, disk } = await embeddedBroker();
  const next = async ({ send }) => (await send(InitProducerId, { transactionalId: null })).producerId;
  const ids = [await next(client), await next(client)];
  disk.losePower();
  ids.push(await next((await embeddedBroker({ disk })).client));
  expect(ids[0]).toBeGreaterThanOrEqual(0);
  expect(new Set(ids).size).toBe(3);
});
