// Aggregates as the Kinesis Producer Library writes them.
import { createHash } from "node:crypto";

const varint = (value: number) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(value >>> 7)]);
const sized = (field: number, bytes: Buffer) => Buffer.from([field * 8 + 2, ...varint(bytes.length), ...bytes]);

export function aggregate(records: [partitionKey: string, data: string][]) {
  const keys = [...new Set(records.map(([key]) => key))];
  const message = Buffer.concat([
    ...keys.map((key) => sized(1, Buffer.from(key))),
    ...records.map(([key, data]) =>
      sized(3, Buffer.from([8, ...varint(keys.indexOf(key)), ...sized(3, Buffer.from(data))])),
    ),
  ]);
  return Buffer.concat([Buffer.from("f3899ac2", "hex"), message, createHash("md5").update(message).digest()]);
}
