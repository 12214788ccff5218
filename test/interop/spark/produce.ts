// A producer with no client logic: the caller chooses each batch's bounds, timestamps and header, and nothing is
// retried. The bytes come from KafkaJS's encoders.
import { connect } from "node:net";
import Encoder from "kafkajs/src/protocol/encoder.js";
import encodeRecord from "kafkajs/src/protocol/recordBatch/record/v0/index.js";
import batchFormat from "kafkajs/src/protocol/recordBatch/v0/index.js";

const TIMEOUT_MS = 30_000;

export interface Batch {
  records: { key?: string; value: string; timestamp?: number }[];
  partition?: number;
  gzip?: boolean;
  /** For the batch's header, in place of the true one. */
  maxTimestamp?: number;
}

async function encodeBatch({ records, gzip, maxTimestamp }: Batch) {
  const now = Date.now();
  const timestamps = records.map(({ timestamp = now }) => timestamp);
  const batch = await batchFormat.RecordBatch({
    compression: gzip ? 1 : 0,
    firstTimestamp: timestamps[0],
    maxTimestamp: maxTimestamp ?? Math.max(...timestamps),
    lastOffsetDelta: records.length - 1,
    firstSequence: -1,
    records: records.map(({ key = null, value }, index) =>
      encodeRecord({ key, value, offsetDelta: index, timestampDelta: timestamps[index] - timestamps[0] }),
    ),
  });
  return batch.buffer;
}

async function exchange(port: number, request: Buffer) {
  const socket = connect({ port, host: "127.0.0.1", signal: AbortSignal.timeout(TIMEOUT_MS) });
  socket.write(new Encoder().writeBytes(request).buffer);
  let reply = Buffer.alloc(0);
  for await (const chunk of socket) {
    reply = Buffer.concat([reply, chunk]);
    if (reply.length >= 4 && reply.length === 4 + reply.readInt32BE()) return reply;
  }
  throw new Error("The broker closed the connection without a reply");
}

/** Sends one batch in a Produce v3 request with acks=all, and returns the offset of its first record. */
export async function produce(port: number, topic: string, batch: Batch) {
  const request = new Encoder();
  request.writeInt16(0).writeInt16(3).writeInt32(1).writeString("spark-suite"); // API, version, correlation, client
  request.writeString(null).writeInt16(-1).writeInt32(TIMEOUT_MS); // Transactional id, acks, timeout
  request.writeInt32(1).writeString(topic);
  request.writeInt32(1).writeInt32(batch.partition ?? 0);
  request.writeBytes(await encodeBatch(batch));
  // The reply ends with the error code (2 bytes), base offset (8), append time (8) and throttle time (4).
  const outcome = (await exchange(port, request.buffer)).subarray(-22);
  if (outcome.readInt16BE() !== 0) throw new Error(`Produce to ${topic} gave error ${outcome.readInt16BE()}`);
  return Number(outcome.readBigInt64BE(2));
}
