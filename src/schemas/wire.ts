// Confluent's wire format: a zero byte, the schema's id in four, and then the value.

export const HEADER_BYTES = 5;

/** `undefined` for bytes in any other format. No registry gives an id below 1, and small numbers in eight bytes look like id 0. */
export function schemaIdOf(bytes: Buffer | null): number | undefined {
  const id = bytes && bytes.length >= HEADER_BYTES && bytes[0] === 0 ? bytes.readInt32BE(1) : 0;
  return id > 0 ? id : undefined;
}
