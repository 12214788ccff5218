// The Kinesis Producer Library packs many records into one: a magic number, a protobuf message, and the message's MD5.
import { createHash } from "node:crypto";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

export interface UserRecord {
  readonly partitionKey: string;
  readonly data: Buffer;
}

const MAGIC = Buffer.from("f3899ac2", "hex");
const MD5_BYTES = 16;
const AGGREGATE = { partitionKey: 1, record: 3 };
const RECORD = { partitionKeyIndex: 1, data: 3 };

/** The records inside an aggregate. Anything else, a damaged aggregate too, is one record as it came. */
export function unpacked(record: UserRecord): readonly UserRecord[] {
  const { data } = record;
  if (data.length <= MAGIC.length + MD5_BYTES || MAGIC.compare(data, 0, MAGIC.length) !== 0) return [record];
  const message = data.subarray(MAGIC.length, -MD5_BYTES);
  if (!createHash("md5").update(message).digest().equals(data.subarray(-MD5_BYTES))) return [record];
  try {
    const fields = fieldsOf(message);
    const keys = fields.filter(([number]) => number === AGGREGATE.partitionKey).map(([, key]) => key.toString());
    const inner = fields.filter(([number]) => number === AGGREGATE.record).map(([, bytes]) => recordOf(bytes, keys));
    return inner.length > 0 ? inner : [record];
  } catch {
    return [record];
  }
}

function recordOf(message: Buffer | number, keys: readonly string[]): UserRecord {
  const fields = new Map(typeof message === "number" ? [] : fieldsOf(message));
  const [partitionKey, data] = [keys[Number(fields.get(RECORD.partitionKeyIndex))], fields.get(RECORD.data)];
  if (partitionKey === undefined || !Buffer.isBuffer(data)) throw new RangeError("A record lacks its key or data.");
  return { partitionKey, data };
}

/** The format has only varints and fields with a length. */
function fieldsOf(message: Buffer): [number, Buffer | number][] {
  const fields: [number, Buffer | number][] = [];
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const [number, wireType] = reader.tag();
    if (wireType !== WireType.Varint && wireType !== WireType.LengthDelimited) throw new RangeError("A field is odd.");
    // The bytes are a view of the message, and so a Buffer too.
    fields.push([number, wireType === WireType.Varint ? reader.uint32() : (reader.bytes() as Buffer)]);
  }
  return fields;
}
