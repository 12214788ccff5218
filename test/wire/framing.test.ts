import { describe, expect, test } from "vitest";
import { ADVERTISED_APIS } from "../../src/kafka/api-versions.ts";
import { HANDLERS } from "../../src/kafka/handlers/index.ts";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { decodeResponse, encodeRequest } from "../../src/protocol/framing.ts";
import { ApiVersions } from "../../src/protocol/messages/api-versions.ts";
import { DeleteRecords } from "../../src/protocol/messages/delete-records.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { JoinGroup } from "../../src/protocol/messages/join-group.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { until } from "../support/until.ts";
import { batchOf, fetchRequest, produceRequest, socketTo, valuesIn, wireTo } from "../support/wire.ts";

const request = (api, version, body, correlationId = 1, clientId: string | null = "test") =>
  encodeRequest(api, version, { correlationId, clientId }, body);

describe("the advertised versions", () => {
  // biome-ignore format: a table
  const NEEDS = {
    "librdkafka before 2.11.1": { Produce: [0, 3, 7], Fetch: [4, 10], ListOffsets: [1], InitProducerId: [0], FindCoordinator: [0], OffsetCommit: [2], OffsetFetch: [1], JoinGroup: [0], SyncGroup: [0], Heartbeat: [0], LeaveGroup: [0] },
    "KafkaJS, which ignores the minimum": { Metadata: [6], ListOffsets: [3], Produce: [7], Fetch: [11] },
    "@platformatic/kafka, which has only flexible versions": { Metadata: [9], Fetch: [12], OffsetFetch: [8], FindCoordinator: [4], CreateTopics: [7], DeleteTopics: [6] },
    "static membership": { JoinGroup: [5], SyncGroup: [3], Heartbeat: [3], OffsetCommit: [7] },
  };

  test.each(Object.entries(NEEDS))("hold those of %s", async (_, needs) => {
    const { client } = await embeddedBroker();
    const { apiKeys } = await client.send(ApiVersions, {}, 0);
    const served = apiKeys.flatMap(({ apiKey, minVersion, maxVersion }) =>
      Array.from(
        { length: maxVersion - minVersion + 1 },
        (_, at) => `${ADVERTISED_APIS.find(({ key }) => key === apiKey).name} ${minVersion + at}`,
      ),
    );
    const needed = Object.entries(needs).flatMap(([name, versions]) => versions.map((version) => `${name} ${version}`));
    expect(served).toEqual(expect.arrayContaining(needed));
  });

  test("are all answered, for clients that do not negotiate", async () => {
    const { client, logger } = await embeddedBroker();
    for (const { api } of HANDLERS.values()) {
      for (let version = api.minVersion; version <= api.maxVersion; version++) {
        await client.send(api, api === Produce ? { acks: 1 } : {}, version);
      }
    }
    expect(logger.lines.filter(({ level }) => level === "error")).toEqual([]);
  });
});

test("an unknown version of ApiVersions is answered in version 0, and the connection stays", async () => {
  const raw = await socketTo((await embeddedBroker()).port);
  const bytes = Buffer.concat(request(ApiVersions, 3, {}));
  bytes.writeInt16BE(99, 6);
  raw.write([bytes], request(Metadata, 1, {}, 2));
  expect((await raw.frame()).toString("hex")).toBe(
    `00000001 0023 00000001 0012 0000 000${ApiVersions.maxVersion}`.replaceAll(" ", ""),
  );
  expect((await raw.frame()).readInt32BE()).toBe(2);
});

test.each([null, ""])("the client id may be %j", async (clientId) => {
  const raw = await socketTo((await embeddedBroker()).port);
  raw.write(request(Metadata, 12, {}, 1, clientId));
  expect(decodeResponse(Metadata, 12, await raw.frame()).brokers).toHaveLength(1);
});

test("pipelined requests take effect, and are answered, in order", async () => {
  const { client } = await embeddedBroker();
  const [, first, second, end, read, deleted, third, start] = await Promise.all([
    client.create("t"),
    client.produce("t", batchOf(["a".repeat(300_000)])),
    client.produce("t", batchOf(["b"])),
    client.offsetAt("t", -1),
    client.fetch("t", 1),
    client.send(DeleteRecords, { topics: [{ name: "t", partitions: [{ offset: -1 }] }] }),
    client.produce("t", batchOf(["c"])),
    client.offsetAt("t", -2),
  ]);
  expect([first.baseOffset, second.baseOffset, end.offset, third.baseOffset, start.offset]).toEqual([0, 1, 2, 2, 2]);
  expect(valuesIn(read.records)).toEqual(["b"]);
  expect(deleted.topics[0].partitions[0].lowWatermark).toBe(2);
});

test("a quick refusal does not overtake the slower write before it", async () => {
  const { client, port } = await embeddedBroker();
  await client.create("t");
  const raw = await socketTo(port);
  raw.write(
    request(Produce, 9, produceRequest("t", batchOf(["a"])), 1),
    request(Produce, 9, produceRequest("none", batchOf(["a"])), 2),
  );
  expect([(await raw.frame()).readInt32BE(), (await raw.frame()).readInt32BE()]).toEqual([1, 2]);
});

test("a request may arrive a byte at a time", async () => {
  const raw = await socketTo((await embeddedBroker()).port);
  raw.socket.setNoDelay();
  for (const byte of Buffer.concat(request(Metadata, 12, {}, 7))) {
    await new Promise((resolve) => raw.socket.write(Buffer.of(byte), () => setImmediate(resolve)));
  }
  expect((await raw.frame()).readInt32BE()).toBe(7);
});

describe("acks=0", () => {
  const unacknowledged = (topic) => request(Produce, 9, produceRequest(topic, batchOf(["a"]), { acks: 0 }));

  test("gets no reply, and is stored even if the producer hangs up at once", async () => {
    const { client, port } = await embeddedBroker();
    await client.create("t");
    const raw = await socketTo(port);
    raw.socket.end(Buffer.concat(Array.from({ length: 3000 }, () => unacknowledged("t")).flat()));
    expect(await raw.closed).toHaveLength(0);
    expect((await client.offsetAt("t", -1)).offset).toBe(3000);
  });

  test("loses its connection on an error", async () => {
    const raw = await socketTo((await embeddedBroker()).port);
    raw.write(unacknowledged("none"));
    expect(await raw.closed).toHaveLength(0);
  });
});

describe("bad bytes close their connection, with the reason in the log, and other clients carry on", () => {
  const patched = (at, hex) => {
    const bytes = Buffer.concat(request(Metadata, 1, { topics: [{ name: "t" }] }));
    bytes.write(hex, at, "hex");
    return bytes;
  };
  test.each([
    ["a size past the limit", patched(0, "00002001"), /8193 bytes, and KORVET_SERVER_MAX_REQUEST_BYTES is 8192/],
    ["a negative size", patched(0, "ffffffff"), /has -1 bytes/],
    ["a size below a header's", patched(0, "00000003"), /malformed/],
    ["an unknown API", patched(4, "03e7"), /API key 999/],
    ["an unknown version", patched(6, "0063"), /Metadata has versions 0 to/],
    ["an array longer than the request", patched(18, "7fffffff"), /malformed.*topics/],
    ["a TLS hello", Buffer.from("16030100f4010000", "hex"), /speaks TLS/],
    ["HTTP", Buffer.from("GET / HTTP/1.1\r\n\r\n"), /speaks HTTP/],
  ])("%s", async (_, bytes, reason) => {
    const { client, port, logger, broker } = await embeddedBroker({ maxRequestBytes: 8192 });
    const freeBytes = broker.memory.requests.freeBytes;
    const raw = await socketTo(port);
    raw.write([bytes]);
    expect(await raw.closed).toHaveLength(0);
    expect(logger.lines.at(-1)).toMatchObject({ level: "warn", reason: expect.stringMatching(reason) });
    expect((await client.create("t")).error).toBe("NONE");
    await until(() => broker.memory.requests.freeBytes === freeBytes);
  });
});

test("a stop answers a parked fetch, then closes", async () => {
  const { client, port, listener, watchers } = await embeddedBroker();
  await client.create("t");
  const raw = await socketTo(port);
  raw.write(request(Fetch, 12, fetchRequest("t", 0, { minBytes: 1, maxWaitMs: 60_000 })));
  await until(() => watchers("t") === 1);
  await listener.stop();
  await raw.closed;
  expect(decodeResponse(Fetch, 12, await raw.frame()).responses[0].partitions[0].errorCode).toBe(ErrorCode.NONE);
});

test("a stop answers a join that is waiting for a silent member", async () => {
  const { client, port, listener, broker } = await embeddedBroker();
  const join = {
    groupId: "g",
    sessionTimeoutMs: 60_000,
    rebalanceTimeoutMs: 60_000,
    protocolType: "t",
    protocols: [{ name: "p" }],
  };
  await client.send(JoinGroup, join, 3);
  const second = (await wireTo(port)).send(JoinGroup, join, 3);
  await until(async () => (await broker.groups.describe("g")).members.length === 2);
  await listener.stop();
  expect((await second).errorCode).toBe(ErrorCode.NOT_COORDINATOR);
});

test("a client that never reaches the advertised address is reported, and one that does is not", async () => {
  for (const arrives of [false, true]) {
    const { client, clock, logger } = await embeddedBroker({ advertisedPort: 1 });
    await client.send(Metadata, {});
    if (arrives) await client.offsetAt("t", -1);
    await clock.advance(10_000);
    const warnings = logger.lines.filter(({ message }) => message.includes("advertised address 127.0.0.1:1 "));
    expect(warnings).toHaveLength(arrives ? 0 : 1);
  }
});
