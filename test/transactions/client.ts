// Raw requests for one topic, one group and one transactional id, with errors given by name.
import { randomUUID } from "node:crypto";
import { vi } from "vitest";
import { Connection } from "../../src/client/connection.ts";
import { errorNameOf } from "../../src/protocol/error-codes.ts";
import { AddOffsetsToTxn } from "../../src/protocol/messages/add-offsets-to-txn.ts";
import { AddPartitionsToTxn } from "../../src/protocol/messages/add-partitions-to-txn.ts";
import { CreateTopics } from "../../src/protocol/messages/create-topics.ts";
import { DescribeTransactions } from "../../src/protocol/messages/describe-transactions.ts";
import { EndTxn } from "../../src/protocol/messages/end-txn.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { InitProducerId } from "../../src/protocol/messages/init-producer-id.ts";
import { ListOffsets } from "../../src/protocol/messages/list-offsets.ts";
import { OffsetFetch } from "../../src/protocol/messages/offset-fetch.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { TxnOffsetCommit } from "../../src/protocol/messages/txn-offset-commit.ts";
import { decodeBatches } from "../../src/records/decode.ts";
import { type BatchOptions, encodeBatch } from "../../src/records/encode.ts";

export interface Producer {
  producerId: number;
  producerEpoch: number;
}

export const eventually = <T>(check: () => Promise<T>) => vi.waitFor(check, { timeout: 20_000, interval: 20 });
export const bumped = (producer: Producer, by = 1) => ({ ...producer, producerEpoch: producer.producerEpoch + by });

function batchOf(value: string, options: BatchOptions) {
  return encodeBatch([{ timestampMs: Date.now(), value: Buffer.from(value) }], { baseSequence: 0, ...options });
}

export class Client {
  readonly topic = `topic-${randomUUID()}`;
  readonly groupId = `group-${randomUUID()}`;
  transactionalId: string | null = `id-${randomUUID()}`;
  connection: Connection;
  readonly #port: number;

  /** Creates the topic, with two partitions. */
  static async open(port: number, configs: { name: string; value: string }[] = []) {
    const client = new Client(port);
    await client.connect();
    const topics = [{ name: client.topic, numPartitions: 2, replicationFactor: 1, configs }];
    await client.connection.send(CreateTopics, { topics, timeoutMs: 10_000 });
    await eventually(() => Promise.all([client.ends(0), client.ends(1)]));
    return client;
  }

  constructor(port: number) {
    this.#port = port;
  }

  async connect() {
    this.connection?.close();
    this.connection = await Connection.open({ host: "127.0.0.1", port: this.#port });
  }

  /** Gives the producer, or the error. */
  async init({ timeoutMs = 60_000, producer = {}, version = 5 } = {}) {
    const request = { transactionalId: this.transactionalId, transactionTimeoutMs: timeoutMs, ...producer };
    const { errorCode, producerId, producerEpoch } = await this.connection.send(InitProducerId, request, version);
    return (errorCode ? errorNameOf(errorCode) : { producerId, producerEpoch }) as Producer;
  }

  async addPartitions(producer: Producer, partitions: number[], version = 3) {
    const request = {
      v3AndBelowTransactionalId: this.transactionalId,
      v3AndBelowProducerId: producer.producerId,
      v3AndBelowProducerEpoch: producer.producerEpoch,
      v3AndBelowTopics: [{ name: this.topic, partitions }],
    };
    const [{ resultsByPartition }] = (await this.connection.send(AddPartitionsToTxn, request, version))
      .resultsByTopicV3AndBelow;
    const codes = new Map(resultsByPartition.map((result) => [result.partitionIndex, result.partitionErrorCode]));
    return partitions.map((index) => errorNameOf(codes.get(index)));
  }

  async addOffsets(producer: Producer, version = 4) {
    const request = { transactionalId: this.transactionalId, groupId: this.groupId, ...producer };
    return errorNameOf((await this.connection.send(AddOffsetsToTxn, request, version)).errorCode);
  }

  /** Gives the record's offset, or the error. */
  produce(
    producer: Producer,
    value: string,
    { index = 0, version = 12, ...options }: BatchOptions & { index?: number; version?: number } = {},
  ) {
    return this.produceBytes(batchOf(value, { ...producer, isTransactional: true, ...options }), index, version);
  }

  async produceBytes(records: Buffer, index = 0, version = 12) {
    const topicData = [{ name: this.topic, partitionData: [{ index, records }] }];
    const request = { transactionalId: this.transactionalId, acks: -1, timeoutMs: 10_000, topicData };
    const [{ errorCode, baseOffset }] = (await this.connection.send(Produce, request, version)).responses[0]
      .partitionResponses;
    return errorCode ? errorNameOf(errorCode) : baseOffset;
  }

  async commitOffset(producer: Producer, committedOffset: number, { version = 5, partitionIndex = 0, ...member } = {}) {
    const topics = [{ name: this.topic, partitions: [{ partitionIndex, committedOffset }] }];
    const request = { transactionalId: this.transactionalId, groupId: this.groupId, ...producer, ...member, topics };
    return errorNameOf(
      (await this.connection.send(TxnOffsetCommit, request, version)).topics[0].partitions[0].errorCode,
    );
  }

  /** Gives the next producer from version 5 on, else the error. Kafka replies ahead of the markers, so this waits. */
  async end(producer: Producer, outcome: "commit" | "abort", version = 5) {
    const request = { transactionalId: this.transactionalId, ...producer, committed: outcome === "commit" };
    const { errorCode, producerId, producerEpoch } = await this.connection.send(EndTxn, request, version);
    await this.settled();
    return (errorCode || version < 5 ? errorNameOf(errorCode) : { producerId, producerEpoch }) as Producer;
  }

  async describe() {
    const request = { transactionalIds: [this.transactionalId] };
    return (await this.connection.send(DescribeTransactions, request)).transactionStates[0];
  }

  settled() {
    return eventually(async () => {
      if ((await this.describe()).transactionState.startsWith("Prepare")) throw new Error("It is still ending");
    });
  }

  /** Gives the group's offset in partition 0, or the error. */
  async committed({ requireStable = true } = {}) {
    const request = { groupId: this.groupId, topics: [{ name: this.topic, partitionIndexes: [0] }], requireStable };
    const [{ errorCode, committedOffset }] = (await this.connection.send(OffsetFetch, request, 7)).topics[0].partitions;
    return errorCode ? errorNameOf(errorCode) : committedOffset;
  }

  async ends(partitionIndex = 0) {
    const latest = async (isolationLevel: number) => {
      const topics = [{ name: this.topic, partitions: [{ partitionIndex, timestamp: -1 }] }];
      const reply = await this.connection.send(ListOffsets, { replicaId: -1, isolationLevel, topics }, 7);
      const [{ errorCode, offset }] = reply.topics[0].partitions;
      if (errorCode) throw new Error(errorNameOf(errorCode));
      return offset;
    };
    return { stable: await latest(1), end: await latest(0) };
  }

  /** `log` has each record's value, and each marker as COMMIT or ABORT. */
  async fetch({ partition = 0, fetchOffset = 0, isolationLevel = 1, maxWaitMs = 0, partitionMaxBytes = 2 ** 20 } = {}) {
    const topics = [{ topic: this.topic, partitions: [{ partition, fetchOffset, partitionMaxBytes }] }];
    const reply = await this.connection.send(Fetch, { maxWaitMs, minBytes: 1, isolationLevel, topics }, 12);
    const [{ records, abortedTransactions, lastStableOffset }] = reply.responses[0].partitions;
    const log = [...decodeBatches(records)].map(({ header, records: [{ key, value }] }) =>
      header.isControl ? ["ABORT", "COMMIT"][key.readInt16BE(2)] : String(value),
    );
    return { log, aborted: abortedTransactions, stable: lastStableOffset };
  }

  /** As `fetch`, up to the stable offset: one fetch ends with its segment. */
  async fetchAll() {
    const all = await this.fetch();
    while (all.log.length < all.stable) {
      const { log, aborted } = await this.fetch({ fetchOffset: all.log.length });
      all.log.push(...log);
      all.aborted.push(...aborted.filter(({ firstOffset }) => firstOffset >= all.log.length - log.length));
    }
    return all;
  }
}
