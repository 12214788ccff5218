// Requests that tests of the wire protocol send again and again.
import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";
import { Connection } from "../../src/client/connection.ts";
import type { Login } from "../../src/client/sasl.ts";
import type { Tls } from "../../src/client/transport.ts";
import { errorNameOf } from "../../src/protocol/error-codes.ts";
import { CreateTopics } from "../../src/protocol/messages/create-topics.ts";
import { DeleteRecords } from "../../src/protocol/messages/delete-records.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { IncrementalAlterConfigs } from "../../src/protocol/messages/incremental-alter-configs.ts";
import { ListOffsets } from "../../src/protocol/messages/list-offsets.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { checked, recordsIn } from "./partitions.ts";
import { until } from "./until.ts";

/** The last versions that name topics rather than give their ids. */
export const BY_NAME = 12;

/** The configs of a topic on a real clock, where retention would take the records of `batchOf`: they date from 1970. */
export const KEPT = { "retention.ms": -1 };

export const batchOf = (...args: Parameters<typeof checked>) => checked(...args).bytes;
export const valuesIn = (records: Buffer) => recordsIn(records).map(({ value }) => String(value));
const named = <T extends { errorCode: number }>(result: T) => ({ ...result, error: errorNameOf(result.errorCode) });

export const produceRequest = (name: string, records: Buffer, { index = 0, acks = -1 } = {}) => ({
  acks,
  topicData: [{ name, partitionData: [{ index, records }] }],
});

export const fetchRequest = (topic: string, fetchOffset: number, request = {}, partition = {}) => ({
  topics: [{ topic, partitions: [{ fetchOffset, partitionMaxBytes: 1 << 20, ...partition }] }],
  ...request,
});

/** A connection with one-partition shorthands. It closes when the test ends. */
export async function wireTo(port: number, login?: Login, tls?: Tls) {
  const connection = await Connection.open({ host: "127.0.0.1", port }, { login, tls });
  onTestFinished(() => connection.close());
  const send = connection.send.bind(connection) as Connection["send"];
  return {
    connection,
    send,
    async create(name: string, numPartitions = 1, configs = {}) {
      const entries = Object.entries(configs).map(([name, value]) => ({ name, value: String(value) }));
      const topics = [{ name, numPartitions, replicationFactor: -1, configs: entries }];
      return named((await send(CreateTopics, { topics })).topics[0]);
    },
    /** Sets configs, and unsets those given as null. */
    async configure(resourceName: string, values: object, validateOnly = false) {
      const configs = Object.entries(values).map(([name, value]) =>
        value === null ? { name, configOperation: 1 } : { name, value: String(value) },
      );
      const resources = [{ resourceType: 2, resourceName, configs }];
      return named((await send(IncrementalAlterConfigs, { resources, validateOnly })).responses[0]);
    },
    async deleteBefore(name: string, offset: number) {
      const { topics } = await send(DeleteRecords, { topics: [{ name, partitions: [{ offset }] }] });
      return named(topics[0].partitions[0]);
    },
    async produce(topic: string, records: Buffer, { version = BY_NAME, index = 0, acks = -1 } = {}) {
      const { responses } = await send(Produce, produceRequest(topic, records, { index, acks }), version);
      return named(responses[0].partitionResponses[0]);
    },
    async fetch(...args: Parameters<typeof fetchRequest>) {
      return named((await send(Fetch, fetchRequest(...args), BY_NAME)).responses[0].partitions[0]);
    },
    async offsetAt(name: string, timestamp: number, partition = {}) {
      const { topics } = await send(ListOffsets, { topics: [{ name, partitions: [{ timestamp, ...partition }] }] });
      return named(topics[0].partitions[0]);
    },
  };
}

/** A bare socket, for bytes that no client would send. It closes when the test ends. */
export async function socketTo(port: number) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  let received = Buffer.alloc(0);
  socket.on("data", (chunk) => (received = Buffer.concat([received, chunk])));
  return {
    socket,
    closed: new Promise((resolve) => socket.once("close", () => resolve(received))),
    write: (...pieces: Buffer[][]) => void socket.write(Buffer.concat(pieces.flat())),
    /** The next reply, without its size. */
    async frame() {
      await until(() => received.length >= 4 && received.length >= 4 + received.readInt32BE());
      const frame = received.subarray(4, 4 + received.readInt32BE());
      received = received.subarray(4 + frame.length);
      return frame;
    },
  };
}
