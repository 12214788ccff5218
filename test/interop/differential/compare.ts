// Compares two replies field by field, led by the API's declaration.
import { isDeepStrictEqual } from "node:util";
import type { Api, WireType } from "../../../src/protocol/schema.ts";
import { decodeBatches } from "../../../src/records/decode.ts";
import { AT } from "../../../src/records/layout.ts";
import { Aliases } from "./aliases.ts";

/** One field that differs. An item that only one broker lists is `undefined` on the other side. */
export interface Mismatch {
  /** Such as `topics[].partitions[].errorCode`. */
  field: string;
  kafka: unknown;
  korvet: unknown;
  /** The structs that hold the field on each side, from the nearest out to the reply. */
  inKafka: Record<string, unknown>[];
  inKorvet: Record<string, unknown>[];
}

/** Records that episodes write are older than this, so a later time can only be a reading of a broker's clock. */
export const START_MS = Date.now();
const TIMES = [
  "logAppendTimeMs",
  "timestamp",
  "timestampMs",
  "maxTimestampMs",
  "lastTimestamp",
  "transactionStartTimeMs",
];

/** The bit of a batch's attributes that says when its tombstones expire (KIP-534). */
const DELETE_HORIZON = 0x40;

/** Kafka lists most things in the order of a hash table. In these lists, order has a meaning. */
const ORDERED = ["synonyms", "records", "headers", "DescribeTopicPartitions topics"];
/** What tells the items of a list apart. */
// biome-ignore format: names, then numbers, then ids
const KEYS = [
  "name", "topic", "topicName", "resourceType", "resourceName", "key", "apiKey", "groupId", "transactionalId",
  "index", "partition", "partitionIndex", "partitionId", "batchIndex", "firstOffset",
  "topicId", "memberId", "producerId",
];

export function compareReplies(api: Api, kafkaReply, korvetReply, aliases: Aliases) {
  const mismatches: Mismatch[] = [];

  function compare(name: string, type: WireType | undefined, at: Mismatch) {
    const { field, kafka, korvet, inKafka, inKorvet } = at;
    if (type?.kind === "records" && kafka && korvet) {
      compare(name, undefined, { ...at, kafka: batchesOf(kafka), korvet: batchesOf(korvet) });
    } else if (Array.isArray(kafka) && Array.isArray(korvet)) {
      const isOrdered = ORDERED.includes(name) || ORDERED.includes(`${api.name} ${field}`);
      const [left, right] = [keyed(kafka, "kafka", isOrdered), keyed(korvet, "korvet", isOrdered)];
      for (const key of new Set([...left.keys(), ...right.keys()])) {
        const item = { ...at, field: `${field}[]`, kafka: left.get(key), korvet: right.get(key) };
        compare(name, type?.kind === "array" ? type.item : undefined, item);
      }
    } else if (isStruct(kafka) && isStruct(korvet)) {
      for (const key of Object.keys(kafka)) {
        compare(key, type?.kind === "struct" ? type.fields[key].spec.type : undefined, {
          field: field ? `${field}.${key}` : key,
          kafka: kafka[key],
          korvet: korvet[key],
          inKafka: [kafka, ...inKafka],
          inKorvet: [korvet, ...inKorvet],
        });
      }
    } else if (!isSame(name, type, at)) {
      mismatches.push(at);
    }
  }

  function isSame(name: string, type: WireType | undefined, { kafka, korvet, inKafka, inKorvet }: Mismatch) {
    if (Aliases.holdsId(name)) return aliases.match(name, kafka, korvet);
    if (TIMES.includes(name) && isClockReading(kafka) && isClockReading(korvet)) return true;
    // The words that explain an error are each broker's own, and so is the choice to give any.
    if (type?.kind === "prose" && [...inKafka, ...inKorvet].some(({ errorCode }) => errorCode)) return true;
    return isDeepStrictEqual(kafka, korvet);
  }

  /** The items by a key that is the same on both sides. Items with equal keys pair up in their order. */
  function keyed(items: unknown[], side: "kafka" | "korvet", isOrdered: boolean) {
    const byKey = new Map<string, unknown>();
    for (const item of items) {
      const idOf = (key: string) => (Aliases.holdsId(key) ? aliases.known(key, side, item[key]) : item[key]);
      // A name is enough, and leaves an id that differs to be reported as such.
      const keys = isStruct(item) && KEYS.filter((key) => key !== "topicId" || !item["name"]).map(idOf);
      const key = isOrdered ? "" : JSON.stringify(keys || item);
      let count = 0;
      while (byKey.has(`${key} ${count}`)) count++;
      byKey.set(`${key} ${count}`, item);
    }
    return byKey;
  }

  const whole = {
    field: "",
    kafka: regrouped(api, kafkaReply),
    korvet: regrouped(api, korvetReply),
    inKafka: [],
    inKorvet: [],
  };
  compare("", { kind: "struct", fields: api.response }, whole);
  return mismatches;
}

/** A reply to Fetch may name a topic more than once, each time with some of its partitions. */
function regrouped(api: Api, reply) {
  if (api.name !== "Fetch" || !isStruct(reply)) return reply;
  const topics = new Map();
  for (const response of reply.responses) {
    const key = response.topic + response.topicId;
    topics.set(key, { ...response, partitions: [...(topics.get(key)?.partitions ?? []), ...response.partitions] });
  }
  return { ...reply, responses: [...topics.values()] };
}

const isStruct = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !Buffer.isBuffer(value);
const isClockReading = (timeMs) => START_MS <= timeMs && timeMs <= Date.now();

/** Kafka may end a reply with part of a batch, which clients drop, as this does. */
function batchesOf(bytes: Buffer) {
  let start = 0;
  return [...decodeBatches(bytes)].map(({ header, records }) => {
    const hasDeleteHorizon = (bytes.readUInt16BE(start + AT.attributes) & DELETE_HORIZON) !== 0;
    start += header.sizeBytes;
    return { ...header, hasDeleteHorizon, records };
  });
}
