// What a user with few rights, or none, can make the server hold.
import { expect, test, vi } from "vitest";
import { MAX_HELD_BYTES } from "../../src/kafka/limits.ts";
import { encodeRequest } from "../../src/protocol/framing.ts";
import { SaslAuthenticate } from "../../src/protocol/messages/sasl-authenticate.ts";
import { SaslHandshake } from "../../src/protocol/messages/sasl-handshake.ts";
import { allow, createAcls } from "../support/acls.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { until } from "../support/until.ts";
import { BY_NAME, batchOf, fetchRequest, socketTo } from "../support/wire.ts";
import { API } from "./rows.ts";

// Half of this is still more than a socket's own buffers take.
vi.mock("../../src/kafka/limits.ts", async (original) => ({ ...(await original()), MAX_HELD_BYTES: 32 * 2 ** 20 }));

const HEADER = { correlationId: 1, clientId: "test" };
const namesOf = (count: number, length: number) =>
  Array.from({ length: count }, (_, at) => `${at}`.padEnd(length, "x"));
const LARGE_NAMES = namesOf(Math.ceil(MAX_HELD_BYTES / 2 / 32_000), 32_000);

async function setUp() {
  const rig = await embeddedBroker({ auth: "sasl" });
  await rig.client.create("t");
  await createAcls(rig.client, allow("analyst", "Read", "Topic", "t"));
  const analyst = await rig.loginAs("analyst");
  const isServed = async (name: string) =>
    (await rig.loginAs(name)).send(API.Metadata, {}).then(
      () => true,
      () => false,
    );
  return { ...rig, analyst, isServed };
}

test("parked requests and unread replies count towards a limit that stops only their user", async () => {
  const { port, client, analyst, tokenOf, watchers, isServed, logger } = await setUp();
  const forgottenTopicsData = LARGE_NAMES.map((topic) => ({ topic, partitions: [] }));
  const parked = analyst.fetch("t", 0, { minBytes: 1, maxWaitMs: 600_000, forgottenTopicsData });
  await until(() => watchers("t") === 1);
  expect(await isServed("analyst")).toBe(true);

  const raw = await socketTo(port);
  raw.socket.pause();
  raw.write(
    encodeRequest(SaslHandshake, 1, HEADER, { mechanism: "PLAIN" }),
    encodeRequest(SaslAuthenticate, 1, HEADER, { authBytes: Buffer.from(`\0analyst\0${await tokenOf("analyst")}`) }),
    encodeRequest(API.Metadata, 9, HEADER, { topics: LARGE_NAMES.map((name) => ({ name })) }),
  );
  await until(async () => !(await isServed("analyst")));
  expect(logger.lines.at(-1).reason).toMatch(/^analyst holds too much memory/);
  expect(await isServed("other")).toBe(true);

  await client.produce("t", batchOf(["a"]));
  await parked;
  expect(await isServed("analyst")).toBe(true);
});

test("a fetch session is kept only for partitions that the user can read", async () => {
  const { analyst } = await setUp();
  const opens = async (topic: string, partition: number) =>
    (await analyst.send(API.Fetch, fetchRequest(topic, 0, { sessionEpoch: 0 }, { partition }), BY_NAME)).sessionId > 0;
  expect([await opens("t", 0), await opens("t", 1), await opens("secret", 0)]).toEqual([true, false, false]);
});

test("only a request's first denials are audited", async () => {
  const { analyst, events } = await setUp();
  const { topics } = await analyst.send(API.Metadata, { topics: namesOf(100, 3).map((name) => ({ name })) });
  expect(topics.filter(({ errorCode }) => errorCode === 29)).toHaveLength(100);
  expect(events.filter(({ outcome }) => outcome === "denied")).toHaveLength(20);
});
