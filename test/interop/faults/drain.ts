import { expect } from "vitest";
import { DeleteRecords } from "../../../src/protocol/messages/delete-records.ts";
import { DeleteTopics } from "../../../src/protocol/messages/delete-topics.ts";
import { OffsetCommit } from "../../../src/protocol/messages/offset-commit.ts";
import type { KorvetServer } from "../../support/korvet-server.ts";
import { until } from "../../support/until.ts";
import { batchOf, KEPT, valuesIn, wireTo } from "../../support/wire.ts";

/** Fills a small store, then reads, commits and deletes, after which writes must resume. `whenFull` may add trouble. */
export async function expectToDrain(server: KorvetServer, whenFull = async () => {}) {
  let client = await wireTo(server.port);
  for (const name of ["t", "spare"]) await client.create(name, 1, KEPT);
  const batch = batchOf(["x".repeat(500_000)]);
  let count = 0;
  let last = await client.produce("t", batch);
  for (; last.error === "NONE" && count < 1000; count++) last = await client.produce("t", batch);
  expect(last).toMatchObject({ error: "KAFKA_STORAGE_ERROR", baseOffset: -1 });
  expect(count).toBeGreaterThan(10);

  await whenFull();
  client = await wireTo(server.port);
  const { records, highWatermark } = await client.fetch("t", count - 1);
  expect([valuesIn(records).length, highWatermark]).toEqual([1, count]);
  const commit = { groupId: "g", topics: [{ name: "t", partitions: [{ committedOffset: count }] }] };
  expect((await client.send(OffsetCommit, commit, 8)).topics[0].partitions[0].errorCode).toBe(0);
  expect((await client.send(DeleteTopics, { topics: [{ name: "spare" }] })).responses[0].errorCode).toBe(0);
  const deleted = await client.send(DeleteRecords, { topics: [{ name: "t", partitions: [{ offset: -1 }] }] });
  expect(deleted.topics[0].partitions[0]).toMatchObject({ errorCode: 0, lowWatermark: count });
  await until(async () => (await client.produce("t", batch)).baseOffset === count);
}
