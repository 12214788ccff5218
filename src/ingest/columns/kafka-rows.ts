import type { KafkaRecord } from "../../records/decode.ts";
import type { Envelope, EnvelopeColumn } from "./envelope.ts";
import type { Gatherer, GathererParts, ValueFormat } from "./gatherer.ts";
import { recordRows } from "./record-rows.ts";

export interface KafkaItem {
  readonly topic: string;
  readonly partition: number;
  readonly isLogAppendTime: boolean;
  readonly record: KafkaRecord;
}

type Column = EnvelopeColumn<KafkaItem>;

const topic: Column = { name: "topic", type: "string", read: (item) => item.topic };
const partition: Column = { name: "partition", type: "integer", read: (item) => item.partition };
const offset: Column = { name: "offset", type: "long", read: ({ record }) => record.offset };
const timestamp: Column = { name: "timestamp", type: "timestamp", read: ({ record }) => record.timestampMs };
const headers: Column = {
  name: "headers",
  type: "headers",
  read: ({ record }) => (record.headers.length > 0 ? record.headers : null),
};

/** Those of Spark's Kafka source with `includeHeaders`. */
const RAW_COLUMNS: readonly Column[] = [
  { name: "key", type: "binary", read: ({ record }) => record.key },
  { name: "value", type: "binary", read: ({ record }) => record.value },
  topic,
  partition,
  offset,
  timestamp,
  { name: "timestampType", type: "integer", read: (item) => (item.isLogAppendTime ? 1 : 0) },
  headers,
];

function besideJson(namesTopic: boolean): Column[] {
  const key: Column = { name: "key", type: "string", read: ({ record }) => record.key };
  const columns = [key, partition, offset, timestamp, headers, ...(namesTopic ? [topic] : [])];
  return columns.map((column) => ({ ...column, name: `_${column.name}` }));
}

/** Kafka records as rows. With `namesTopic`, JSON rows have a `_topic`. */
export function kafkaRows(
  format: ValueFormat,
  parts: GathererParts & { readonly namesTopic: boolean },
): Gatherer<KafkaItem> {
  const envelope: Envelope<KafkaItem> = {
    columns: format.format === "raw" ? RAW_COLUMNS : besideJson(parts.namesTopic),
    value: ({ record }) => record.value,
    key: ({ record }) => record.key,
    place: (item) => `offset ${item.record.offset} of ${item.topic}-${item.partition}`,
  };
  return recordRows(format, envelope, parts);
}
