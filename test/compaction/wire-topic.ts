import { randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { Connection } from "../../src/client/connection.ts";
import { CreateTopics } from "../../src/protocol/messages/create-topics.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { decodeBatches } from "../../src/records/decode.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import type { Codec } from "../../src/records/header.ts";

/** Each batch gets a segment of its own, and is cleaned at the next check. */
export const EAGER = {
  "cleanup.policy": "compact",
  "segment.ms": "1",
  "min.cleanable.dirty.ratio": "0",
  "delete.retention.ms": "0",
};

/** A new topic of one partition, reached through our own client. */
export async function wireTopic(port: number, settings: Record<string, string>) {
  const connection = await Connection.open({ host: "127.0.0.1", port });
  onTestFinished(() => connection.close());
  const name = `topic-${randomUUID()}`;
  const configs = Object.entries(settings).map(([name, value]) => ({ name, value }));
  const topics = [{ name, numPartitions: 1, replicationFactor: 1, assignments: [], configs }];
  const [{ errorCode }] = (await connection.send(CreateTopics, { topics })).topics;

  /** Sends one batch, and gives the error code. `-k` is a tombstone for `k`. */
  const produce = async (keys: (string | null)[], codec: Codec = "none") => {
    const records = keys.map((key) => ({
      timestampMs: Date.now(),
      key: key === null ? null : Buffer.from(key.replace(/^-/, "")),
      value: key?.startsWith("-") ? null : Buffer.from(`value of ${key}`),
    }));
    const topicData = [{ name, partitionData: [{ index: 0, records: [encodeBatch(records, { codec })] }] }];
    const { responses } = await connection.send(Produce, { acks: -1, timeoutMs: 10_000, topicData }, 9);
    return responses[0].partitionResponses[0].errorCode;
  };

  /** The batches from `offset` to the end, each as the offsets of its records. */
  const batches = async (offset = 0) => {
    const found: number[][] = [];
    for (let endOffset = Infinity; offset < endOffset; ) {
      const partitions = [{ partition: 0, fetchOffset: offset, partitionMaxBytes: 1 << 20 }];
      const request = { maxWaitMs: 0, minBytes: 0, isolationLevel: 0, topics: [{ topic: name, partitions }] };
      const [reply] = (await connection.send(Fetch, request, 12)).responses[0].partitions;
      expect(reply.errorCode).toBe(0);
      endOffset = reply.highWatermark;
      for (const { header, records } of decodeBatches(Buffer.concat([reply.records].flat()))) {
        found.push(records.map((record) => record.offset));
        offset = header.endOffset;
      }
    }
    return found;
  };

  return { name, errorCode, connection, produce, batches };
}
