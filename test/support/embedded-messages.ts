// What a consumer puts inside its group requests. Korvet itself never writes these.
import { Codecs } from "../../src/protocol/codec.ts";
import { array, bytes, type Embedded, embedded, int32, string } from "../../src/protocol/schema.ts";
import { Writer } from "../../src/protocol/writer.ts";

export const ConsumerProtocolSubscription = embedded({
  name: "ConsumerProtocolSubscription",
  minVersion: 0,
  maxVersion: 3,
  fields: {
    topics: array(string),
    userData: bytes.optional(),
    ownedPartitions: array({
      topic: string,
      partitions: array(int32),
    }).since(1),
    generationId: int32.since(2).default(-1),
    rackId: string.since(3).optional(),
  },
});

const codecs = new Codecs("");

export function encodeEmbedded(message: Embedded, version: number, body) {
  const writer = new Writer();
  writer.int16(version);
  codecs.of(message, message.fields, version).write(writer, body);
  return writer.toBuffer();
}
