// Holds the declarations and error codes against those in Kafka's jars.
import { describe, expect, test } from "vitest";
import { ErrorCode, errorNameOf, isRetriable } from "../../../src/protocol/error-codes.ts";
import { Heartbeat } from "../../../src/protocol/messages/heartbeat.ts";
import { type Fields, int32, int64, string, type WireType } from "../../../src/protocol/schema.ts";
import { isIn, type Message, messages, messagesOf } from "./declarations.ts";
import { currentKafka, kafkaWith, rangeOf, within } from "./kafka-releases.ts";

/** Versions below these are not served. All other APIs start at 0. */
const MIN_VERSIONS = { Fetch: 4, ListOffsets: 1, OffsetCommit: 2, OffsetFetch: 1 };
/** Versions above these pass only between Kafka's brokers. All other APIs go as far as Kafka's. */
const MAX_VERSIONS = { AddPartitionsToTxn: 3 };

// Both sides are brought to one form: a version's fields, in order. A default that is the type's own is left out.

function ourFields(fields: Fields, version: number) {
  const typeOf = (type: WireType) => {
    if (type.kind === "array") return { array: typeOf(type.item) };
    if (type.kind === "struct") return ourFields(type.fields, version);
    return type.kind === "prose" ? "string" : type.kind;
  };
  return Object.entries(fields)
    .filter(([, { spec }]) => isIn(spec, version))
    .map(([name, { spec }]) => ({
      name,
      type: typeOf(spec.type),
      nullable: spec.nullableSince <= version,
      tag: spec.tag,
      default: spec.default,
    }));
}

function kafkaFields(definition, fields, version: number) {
  const typeOf = (type: string, field) => {
    if (type.startsWith("[]")) return { array: typeOf(type.slice(2), field) };
    const struct = field.fields ?? definition.commonStructs?.find(({ name }) => name === type)?.fields;
    return struct ? kafkaFields(definition, struct, version) : type;
  };
  return fields
    .filter((field) => within(field.versions, version))
    .map((field) => ({
      name: field.name[0].toLowerCase() + field.name.slice(1),
      type: typeOf(field.type, field),
      nullable: within(field.nullableVersions, version),
      tag: within(field.taggedVersions, version) ? Number(field.tag) : undefined,
      default: kafkaDefault(field),
      // A field can opt out of compact lengths, which our declarations cannot say.
      flexibleVersions: field.flexibleVersions,
    }));
}

function kafkaDefault(field) {
  const text = String(field.default ?? "");
  if (text === "null") return null;
  if (field.type === "bool") return text === "true" || undefined;
  return (field.type.startsWith("int") ? Number(text) : text) || undefined;
}

function expectAsInKafka(message: Message) {
  const { declaration } = message;
  const current = currentKafka.definitionOf(message.name);
  const isUnstable = currentKafka.definitionOf(`${declaration.name}Request`)?.latestVersionUnstable;
  expect("key" in declaration ? declaration.key : undefined).toBe(current.apiKey);
  expect(declaration.minVersion).toBe(MIN_VERSIONS[declaration.name] ?? 0);
  expect(declaration.maxVersion).toBe(
    MAX_VERSIONS[declaration.name] ?? rangeOf(current.validVersions)[1] - (isUnstable ? 1 : 0),
  );
  for (const version of message.versions) {
    const definition = kafkaWith(message, version).definitionOf(message.name);
    expect(version >= (declaration.flexibleSince ?? Infinity)).toBe(within(definition.flexibleVersions, version));
    expect(ourFields(message.fields, version), `v${version}`).toEqual(
      kafkaFields(definition, definition.fields, version),
    );
  }
}

test.each(messages)("$name is declared as Kafka defines it", expectAsInKafka);

describe("the comparison notices", () => {
  const { groupId, ...rest } = Heartbeat.request;
  const withFields = (fields) => ({ request: { ...Heartbeat.request, ...fields } });
  test.each(
    Object.entries({
      "another key": { key: 13 },
      "a missing version": { maxVersion: 3 },
      "another first flexible version": { flexibleSince: 3 },
      "a missing field": { request: rest },
      "an extra field": withFields({ extra: int32 }),
      "another order": { request: { ...rest, groupId } },
      "another type": withFields({ generationId: int64 }),
      "another default": withFields({ generationId: int32.default(-1) }),
      "another first version": withFields({ groupInstanceId: string.since(2).optional() }),
      "another nullability": withFields({ groupId: string.nullable(4) }),
      "a tag": withFields({ memberId: string.tag(0) }),
    }),
  )("%s", (_what, change) => {
    expect(() => expectAsInKafka(messagesOf({ ...Heartbeat, ...change })[0])).toThrow(/expected/);
  });
});

test("the error codes are those of Kafka's Errors enum", async () => {
  const [theirs] = await currentKafka.ask(["errors"]);
  const ours = Object.values(ErrorCode).map((code) => ({
    name: errorNameOf(code),
    code,
    retriable: isRetriable(code),
  }));
  expect(ours).toEqual(theirs);
});
