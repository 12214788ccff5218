import { expect, test } from "vitest";
import { MAX_CONNECTION_SESSIONS, MAX_SESSION_PARTITIONS } from "../../src/kafka/fetch-sessions.ts";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { DeleteRecords } from "../../src/protocol/messages/delete-records.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { until } from "../support/until.ts";
import { BY_NAME, valuesIn, wireTo } from "../support/wire.ts";

const batch = (value: string) => encodeBatch([{ timestampMs: 1, value: Buffer.from(value) }]);
const from = (fetchOffset: number, indexes: number[], topic = "t") => [
  { topic, partitions: indexes.map((partition) => ({ partition, fetchOffset, partitionMaxBytes: 1000 })) },
];
const newsIn = ({ responses }) =>
  responses.flatMap(({ partitions }) =>
    partitions.map(({ partitionIndex, records }) => [partitionIndex, ...valuesIn(records)]),
  );

async function openSession(client, topics) {
  const opening = await client.send(Fetch, { sessionEpoch: 0, topics }, BY_NAME);
  const { sessionId } = opening;
  let sessionEpoch = 1;
  return {
    opening,
    sessionId,
    next: (request = {}) => client.send(Fetch, { sessionId, sessionEpoch: sessionEpoch++, ...request }, BY_NAME),
  };
}

test("a session tells only of partitions with news, and forgets those it is told to", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 3);
  const { opening, next } = await openSession(client, from(0, [0, 1, 2]));
  expect(newsIn(opening)).toEqual([[0], [1], [2]]);
  expect(newsIn(await next())).toEqual([]);

  await client.produce("t", batch("a"), { index: 1 });
  await client.produce("t", batch("b"), { index: 2 });
  expect(newsIn(await next({ forgottenTopicsData: [{ topic: "t", partitions: [2] }] }))).toEqual([[1, "a"]]);
  expect(newsIn(await next({ topics: from(1, [1]) }))).toEqual([]);
});

test("a fetch that names no partition waits on those of its session", async () => {
  const { client, port, watchers } = await embeddedBroker();
  await client.create("t");
  const { next } = await openSession(client, from(0, [0]));
  const waiting = next({ minBytes: 1, maxWaitMs: 60_000 });
  await until(() => watchers("t") === 1);
  await (await wireTo(port)).produce("t", batch("a"));
  expect(newsIn(await waiting)).toEqual([[0, "a"]]);
});

test("a full reply still tells of a new end, a new start and an offset past the end", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 4);
  for (const index of [0, 3, 3]) await client.produce("t", batch("a"), { index });
  const { next } = await openSession(client, [...from(0, [0, 1, 2]), ...from(2, [3])]);
  await client.produce("t", batch("b"), { index: 1 });
  await client.send(DeleteRecords, { topics: [{ name: "t", partitions: [{ partitionIndex: 3, offset: 1 }] }] });
  const placesIn = ({ responses }) =>
    responses[0].partitions.map((one) => [one.partitionIndex, one.errorCode, one.logStartOffset, one.highWatermark]);
  expect(placesIn(await next({ maxBytes: 1, topics: from(9, [2]) }))).toEqual([
    [0, 0, 0, 1],
    [1, 0, 0, 1],
    [2, ErrorCode.OFFSET_OUT_OF_RANGE, -1, -1],
    [3, 0, 1, 2],
  ]);
});

test("partitions take turns when a reply has room for only one", async () => {
  const { client } = await embeddedBroker();
  await client.create("t", 3);
  const { next } = await openSession(client, from(0, [0, 1, 2]));
  for (const index of [0, 1, 2]) await client.produce("t", batch("a"), { index });
  const served = [];
  for (let turn = 0; turn < 4; turn++)
    served.push(newsIn(await next({ maxBytes: 1 })).find((news) => news.length > 1)[0]);
  expect(served).toEqual([0, 1, 2, 0]);
});

test("an epoch out of turn is refused, and so is another connection", async () => {
  const { client, port } = await embeddedBroker();
  const { sessionId, next } = await openSession(client, from(0, [0]));
  const outOfTurn = await client.send(Fetch, { sessionId, sessionEpoch: 2 }, BY_NAME);
  expect(outOfTurn.errorCode).toBe(ErrorCode.INVALID_FETCH_SESSION_EPOCH);
  const elsewhere = await (await wireTo(port)).send(Fetch, { sessionId, sessionEpoch: 1 }, BY_NAME);
  expect(elsewhere.errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
  expect(await next()).toMatchObject({ errorCode: ErrorCode.NONE, sessionId });
});

test("the least recently used session of a connection gives way to a new one", async () => {
  const { client } = await embeddedBroker();
  const sessions = [];
  while (sessions.length < MAX_CONNECTION_SESSIONS) sessions.push(await openSession(client, from(0, [0])));
  await sessions[0].next();
  await openSession(client, from(0, [0]));
  expect((await sessions[0].next()).errorCode).toBe(ErrorCode.NONE);
  expect((await sessions[1].next()).errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
});

test("with no room left a fetch is served without a session, until a connection closes", async () => {
  const { client, port } = await embeddedBroker();
  await client.create("t");
  const small = await openSession(client, from(0, [0]));
  const greedy = await wireTo(port);
  await openSession(greedy, from(0, [...Array(MAX_SESSION_PARTITIONS - 1).keys()]));

  const declined = await openSession(client, from(0, [0, 1]));
  expect([declined.sessionId, newsIn(declined.opening)]).toEqual([0, [[0], [1]]]);
  expect((await small.next({ topics: from(0, [1]) })).errorCode).toBe(ErrorCode.FETCH_SESSION_ID_NOT_FOUND);
  greedy.connection.close();
  await until(async () => (await openSession(client, from(0, [0, 1]))).sessionId !== 0);
});

test("no session keeps a name too long to be a topic's", async () => {
  const { client } = await embeddedBroker();
  expect((await openSession(client, from(0, [0], "x".repeat(250)))).sessionId).toBe(0);
});
