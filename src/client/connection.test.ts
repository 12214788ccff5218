import { setImmediate as turn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { FakeBroker, listen } from "../../test/cli/fake-broker.ts";
import { Serial } from "../base/serial.ts";
import { ListGroups } from "../protocol/messages/list-groups.ts";
import { Metadata } from "../protocol/messages/metadata.ts";
import { Connection } from "./connection.ts";

async function connect(broker, options?) {
  const connection = await Connection.open(broker.address, options);
  onTestFinished(() => connection.close());
  return connection;
}

test.each([1, 7, 1000])("overlapping requests get their own replies, which arrive %i bytes at a time", async (size) => {
  const broker = (await FakeBroker.start()).on(Metadata, ({ topics }) => ({ clusterId: topics[0].name }));
  const serial = new Serial();
  broker.write = (socket, bytes) =>
    void serial.run(async () => {
      for (let at = 0; at < bytes.length; at += size) {
        socket.write(bytes.subarray(at, at + size));
        if (size < bytes.length) await turn();
      }
    });
  const connection = await connect(broker);
  const names = ["a", "bb", "ccc"];
  const replies = await Promise.all(names.map((name) => connection.send(Metadata, { topics: [{ name }] })));
  expect(replies.map(({ clusterId }) => clusterId)).toEqual(names);
});

test("the version is the newest that both sides have, unless one is given", async () => {
  const broker = await FakeBroker.start();
  broker.on({ ...Metadata, maxVersion: 5 }, (_, version) => ({ controllerId: version }));
  broker.on({ ...ListGroups, minVersion: 90, maxVersion: 91 }, () => ({}));
  const connection = await connect(broker);
  expect((await connection.send(Metadata, {})).controllerId).toBe(5);
  expect((await connection.send(Metadata, {}, 2)).controllerId).toBe(2);
  await expect(connection.send(ListGroups, {})).rejects.toThrow("UNSUPPORTED_VERSION");
});

test("a timeout fails every request under way, and closes the connection", async () => {
  const broker = (await FakeBroker.start()).on(Metadata, () => undefined);
  const connection = await connect(broker, { requestTimeoutMs: 20 });
  const outcomes = await Promise.allSettled([connection.send(Metadata, {}), connection.send(Metadata, {})]);
  const failure = { reason: { message: expect.stringContaining("Metadata timed out after 20 ms") } };
  expect(outcomes).toMatchObject([failure, failure]);
  expect(connection.isOpen).toBe(false);
});

test.each([
  ["HTTP/1.1 400 Bad Request\r\n\r\n", "not Kafka's plaintext protocol"],
  ["\x15\x03\x03\x00\x02\x02\x50", "not Kafka's plaintext protocol"],
  ["\0\0\0\x04\0\0\0\x09", "out of turn"],
  ["\0\0\0\x40", "closed the connection"],
])("a server that answers %j is refused", async (reply, reason) => {
  const address = await listen((socket) => socket.once("data", () => socket.end(reply, "latin1")));
  await expect(Connection.open(address)).rejects.toThrow(reason);
});
