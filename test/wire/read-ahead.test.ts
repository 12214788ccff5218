import { expect, test } from "vitest";
import { KIB } from "../../src/base/units.ts";
import { errorNameOf } from "../../src/protocol/error-codes.ts";
import { DeleteRecords } from "../../src/protocol/messages/delete-records.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { recordsIn } from "../support/partitions.ts";
import { until } from "../support/until.ts";
import { BY_NAME, batchOf, valuesIn } from "../support/wire.ts";

const valueAt = (offset: number) => `${offset}`.padEnd(600 * KIB, `${offset}`);
const offsetsIn = ({ records }) => recordsIn(records).map(({ offset }) => offset);

/** A fetch without a session, from these offsets of the first partitions. */
async function fetchFrom(client, offsets: number[], maxKib = 700, partitionKibs = offsets.map(() => 700)) {
  const partitions = offsets.map((fetchOffset, partition) => {
    return { partition, fetchOffset, partitionMaxBytes: partitionKibs[partition] * KIB };
  });
  const request = { maxBytes: maxKib * KIB, topics: [{ topic: "t", partitions }] };
  return (await client.send(Fetch, request, BY_NAME)).responses[0].partitions;
}

/** A consumer has fetched the first of three batches, each of which fills a reply, and the second has been read ahead. */
async function afterFirstFetch() {
  const server = await embeddedBroker();
  const { client, broker, disk } = server;
  await client.create("t");
  for (const offset of [0, 1, 2]) await client.produce("t", batchOf([valueAt(offset)]));
  const { freeBytes } = broker.memory.replies;
  const reads = disk.holdReads();
  reads.release();
  await client.fetch("t", 0);
  await until(() => reads.count === 2);
  return { ...server, reads, allFreed: () => until(() => broker.memory.replies.freeBytes === freeBytes) };
}

test("the next fetch of a backlog needs no read of its own, and has the watermarks of its moment", async () => {
  const { client, reads } = await afterFirstFetch();
  await client.produce("t", batchOf(["late"]));
  const { records, highWatermark } = await client.fetch("t", 1);
  expect([valuesIn(records).join() === valueAt(1), highWatermark]).toEqual([true, 4]);
  expect(offsetsIn(await client.fetch("t", 2))).toEqual([2, 3]);
  expect(reads.count).toBe(3);
});

test("a fetch from elsewhere, or with another limit, gets what it asks for", async () => {
  expect(offsetsIn(await (await afterFirstFetch()).client.fetch("t", 2))).toEqual([2]);
  const { client, allFreed } = await afterFirstFetch();
  expect(offsetsIn(await client.fetch("t", 1, {}, { partitionMaxBytes: 2000 * KIB }))).toEqual([1, 2]);
  await allFreed();
});

test("records that were read ahead and then deleted are not served", async () => {
  const { client } = await afterFirstFetch();
  await client.send(DeleteRecords, { topics: [{ name: "t", partitions: [{ offset: 2 }] }] });
  expect((await client.fetch("t", 1)).error).toBe("OFFSET_OUT_OF_RANGE");
});

test.each(["waits", "hangs up"])("the memory is given back if the consumer %s", async (what) => {
  const { client, clock, allFreed } = await afterFirstFetch();
  if (what === "waits") await clock.advance(1000);
  else client.connection.close();
  await allFreed();
});

test("partitions take turns when a reply has room for one", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 3);
  for (const index of [0, 0, 0, 1, 1, 1, 2, 2]) await client.produce("t", batchOf([valueAt(index)]), { index });
  const positions = [0, 0, 0];
  const served = [];
  while (served.length < 8) {
    const { partitionIndex } = (await fetchFrom(client, positions)).find(({ records }) => records.length > 0);
    served.push(partitionIndex);
    positions[partitionIndex]++;
  }
  expect(served).toEqual([0, 1, 2, 0, 1, 2, 0, 1]);
});

test("a partition that was not read ahead is answered as of the fetch, and has the next turn", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 3);
  for (const offset of [0, 1, 2]) await client.produce("t", batchOf([valueAt(offset)]));
  const fetch = async (...offsets: number[]) => {
    return (await fetchFrom(client, offsets)).map((one) =>
      one.errorCode ? errorNameOf(one.errorCode) : [one.highWatermark, offsetsIn(one)],
    );
  };
  await fetch(0, 0);
  await client.produce("t", batchOf([valueAt(0)]), { index: 1 });
  expect(await fetch(1, 0)).toEqual([
    [3, [1]],
    [1, []],
  ]);
  expect(await fetch(2, 0, 7)).toEqual([[3, []], [1, [0]], "OFFSET_OUT_OF_RANGE"]);
});

test("a session's backlogs are read ahead in turn, each batch once", async () => {
  const { client, disk } = await embeddedBroker();
  await client.create("t", 4);
  for (const index of [0, 0, 1, 1, 3, 3]) await client.produce("t", batchOf([valueAt(index)]), { index });
  const reads = disk.holdReads();
  reads.release();
  const from = (partition: number, fetchOffset = 0) => ({ partition, fetchOffset, partitionMaxBytes: 600 * KIB });
  const served = [];
  let [sessionId, partitions] = [0, [0, 1, 2, 3].map((index) => from(index))];
  for (let sessionEpoch = 0; sessionEpoch < 6; sessionEpoch++) {
    const request = { sessionId, sessionEpoch, maxBytes: 600 * KIB, topics: [{ topic: "t", partitions }] };
    const reply = await client.send(Fetch, request, BY_NAME);
    const given = reply.responses[0].partitions.find(({ records }) => records.length > 0);
    served.push(`${given.partitionIndex}@${offsetsIn(given).join()}`);
    [sessionId, partitions] = [reply.sessionId, [from(given.partitionIndex, offsetsIn(given)[0] + 1)]];
    await until(() => reads.count === Math.min(sessionEpoch + 2, 6));
  }
  expect(served).toEqual(["0@0", "1@0", "3@0", "0@1", "1@1", "3@1"]);
});

test("a partition whose batch is over its limit gets to be first, though the client always names it last", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 5);
  for (const index of [0, 0, 0, 1, 1, 1, 2, 2, 3, 4]) await client.produce("t", batchOf([valueAt(index)]), { index });
  const positions = [0, 0, 0, 0, 0];
  for (let turn = 0; turn < 3; turn++) {
    const answers = await fetchFrom(client, positions, 1900, [700, 700, 700, 700, 1]);
    for (const answer of answers) positions[answer.partitionIndex] += offsetsIn(answer).length;
  }
  expect(positions[4]).toBe(1);
});
