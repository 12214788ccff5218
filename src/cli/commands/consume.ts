import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import type { Position } from "../../client/offsets.ts";
import { readTopic } from "../../client/reader.ts";
import { Topic } from "../../client/topic.ts";
import type { KafkaRecord } from "../../records/decode.ts";
import { jsonLine } from "../output.ts";
import { printable } from "../printable.ts";
import { type ClientOptions, selectPartitions, withCluster } from "./client-command.ts";

interface ConsumeOptions extends ClientOptions {
  readonly from?: Position;
  readonly follow?: boolean;
  readonly maxRecords?: number;
  readonly partition?: number;
  readonly keySeparator?: Buffer;
}

const NOTHING = Buffer.alloc(0);
const NEWLINE = Buffer.from("\n");

export function consume(name: string, options: ConsumeOptions): Promise<void> {
  const { from = { kind: "earliest" }, follow = false, json, keySeparator } = options;
  return withCluster(options, async (cluster) => {
    const topic = await Topic.open(cluster, name);
    selectPartitions(topic, options.partition, from);
    let wanted = options.maxRecords ?? Infinity;
    for await (const { partition, records } of readTopic(topic, { from, follow, partition: options.partition })) {
      const shown = records.slice(0, wanted);
      const output = json
        ? shown.map((record) => asJson(name, partition, record)).join("")
        : Buffer.concat(shown.flatMap((record) => asLine(record, keySeparator)));
      if (!process.stdout.write(output)) await once(process.stdout, "drain");
      wanted -= shown.length;
      if (wanted === 0) return;
    }
  });
}

/** A pipe or file gets the bytes as stored; a terminal gets them with control characters spelled out. */
function asLine({ key, value }: KafkaRecord, keySeparator: Buffer | undefined): Buffer[] {
  const show = (bytes: Buffer | null): Buffer =>
    bytes !== null && process.stdout.isTTY
      ? Buffer.from(bytes.toString().split("\t").map(printable).join("\t"))
      : (bytes ?? NOTHING);
  return keySeparator === undefined ? [show(value), NEWLINE] : [show(key), keySeparator, show(value), NEWLINE];
}

function asJson(topic: string, partition: number, { offset, timestampMs, key, value, headers }: KafkaRecord): string {
  return jsonLine({
    topic,
    partition,
    offset,
    timestampMs,
    key: lossless(key),
    value: lossless(value),
    headers: headers.map((header) => ({ key: header.key, value: lossless(header.value) })),
  });
}

function lossless(bytes: Buffer | null): string | { base64: string } | null {
  if (bytes === null) return null;
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}
