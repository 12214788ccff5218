// Kafka's generated classes read what we write as the same values, and write the same bytes for them.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import type { Fields, WireType } from "../../../src/protocol/schema.ts";
import { FULL } from "../tools/tier.ts";
import { HEADER, isIn, mapFields, messages, valuesOf } from "./declarations.ts";
import { currentKafka, kafkaWith, oldKafka } from "./kafka-releases.ts";

const samples = messages.flatMap((message) =>
  message.versions.flatMap((version) =>
    fc.sample(valuesOf(message.fields, version), FULL ? 100 : 20).map((body) => {
      const hex = message.encode(version, body).toString("hex");
      return { message, version, body, hex, answer: undefined };
    }),
  ),
);

beforeAll(async () => {
  for (const kafka of [currentKafka, oldKafka]) {
    const own = samples.filter(({ message, version }) => kafkaWith(message, version) === kafka);
    const answers = await kafka.ask(own.map(({ message, version, hex }) => `parse ${message.name} ${version} ${hex}`));
    for (const [index, sample] of own.entries()) sample.answer = answers[index];
  }
});

/** The fields that a version has, with bytes as hex. Java's classes have more fields than ours, or fewer. */
function comparable(fields: Fields, version: number, struct) {
  const plain = (type: WireType, value) => {
    if (value === null) return null;
    if (type.kind === "array") return value.map((item) => plain(type.item, item));
    if (type.kind === "struct") return comparable(type.fields, version, value);
    return Buffer.isBuffer(value) ? value.toString("hex") : value;
  };
  return mapFields(fields, (spec, name) => (isIn(spec, version) ? plain(spec.type, struct[name]) : undefined));
}

function headerOf({ name, declaration }, version: number) {
  if (name.endsWith("Request")) return { ...HEADER, requestApiKey: declaration.key, requestApiVersion: version };
  return name.endsWith("Response") ? { correlationId: HEADER.correlationId } : undefined;
}

test.each(messages)("$name has Java's bytes in every version", (message) => {
  const own = samples.filter((sample) => sample.message === message);
  expect([...new Set(own.map(({ version }) => version))]).toEqual(message.versions);
  for (const { version, body, hex, answer } of own) {
    const at = `v${version}`;
    expect(answer.failure, at).toBeUndefined();
    expect(answer.header, at).toEqual(headerOf(message, version));
    expect(comparable(message.fields, version, answer.body), at).toEqual(comparable(message.fields, version, body));
    expect(answer.hex, at).toBe(hex);
    expect(message.decode(version, Buffer.from(answer.hex, "hex")), at).toEqual(body);
  }
});

test("Java refuses a frame of another version", async () => {
  const { hex } = samples.find(({ message, version }) => message.name === "HeartbeatResponse" && version === 0);
  const [answer] = await currentKafka.ask([`parse HeartbeatResponse 4 ${hex}`]);
  expect(answer.failure).toMatch(/Exception/);
});
