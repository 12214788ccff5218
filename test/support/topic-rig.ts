// An embedded broker for tests of the Kafka source and sink, on a clock that runs fast.
import { onTestFinished } from "vitest";
import { Cluster } from "../../src/client/cluster.ts";
import { readTopic } from "../../src/client/reader.ts";
import { Topic } from "../../src/client/topic.ts";
import { deleteRecords, deleteTopic, growTopic } from "../../src/client/topic-admin.ts";
import { embeddedBroker } from "./embedded-broker.ts";
import { recordingLogger } from "./recording-logger.ts";
import { TcpProxy } from "./tcp-proxy.ts";
import { batchOf } from "./wire.ts";

/** Clients reach the broker through `proxy`. */
export async function topicRig(settings = {}) {
  const proxy = await TcpProxy.start();
  const { port, clock, client } = await embeddedBroker({ advertisedPort: proxy.port, settings });
  proxy.targetPort = port;
  const ticker = setInterval(() => void clock.advance(100), 4);
  const admin = new Cluster([{ host: "127.0.0.1", port }], { ignoresAdvertised: true });
  const stopping = new AbortController();
  onTestFinished(async () => {
    clearInterval(ticker);
    stopping.abort();
    await admin.close();
    await proxy.close();
  });
  const topic = (name: string) => Topic.open(admin, name);

  return {
    port,
    proxy,
    client,
    stopping,
    topic,
    context: { clock, logger: recordingLogger(), signal: stopping.signal },
    bootstrap: { "kafka.bootstrap.servers": `127.0.0.1:${proxy.port}` },
    /** One batch. A record is its value, or its timestamp. */
    write: (name: string, index: number, records: (string | number)[]) =>
      client.produce(name, batchOf(records), { index }),
    trim: async (name: string, partition: number, offset: number) =>
      deleteRecords(await topic(name), [{ partition, offset }]),
    grow: async (name: string, count: number) => growTopic(await topic(name), count),
    drop: (name: string) => deleteTopic(admin, name),
    async records(name: string) {
      const all = [];
      for await (const { partition, records } of readTopic(await topic(name), {
        from: { kind: "earliest" },
        follow: false,
      })) {
        all.push(...records.map((record) => ({ ...record, partition })));
      }
      return all;
    },
    /** Makes the broker seem older, by the newest version that it has of each API key. Returns what clients send. */
    capVersions(maxVersions: Record<number, number>) {
      const sent = new Set<string>();
      const greeted = new WeakSet();
      proxy.onRequest = (chunk) => {
        if (chunk.length >= 8) sent.add(`${chunk.readInt16BE(4)} v${chunk.readInt16BE(6)}`);
        return "forward";
      };
      proxy.onReply = (chunk, connection) => {
        for (let at = 14; !greeted.has(connection) && at < chunk.length; at += 6) {
          chunk.writeInt16BE(maxVersions[chunk.readInt16BE(at)] ?? chunk.readInt16BE(at + 4), at + 4);
        }
        greeted.add(connection);
        return "forward";
      };
      return sent;
    },
  };
}

/** Produce, Fetch, ListOffsets, Metadata, InitProducerId and DescribeConfigs, as Kafka 1.0 has them. */
export const KAFKA_1_0 = { 0: 5, 1: 6, 2: 2, 3: 5, 22: 0, 32: 0 };
