// Turns a record's bytes into text to show.
import { isUtf8 } from "node:buffer";
import type { Clock } from "../../base/clock.ts";
import { KIB, MIB } from "../../base/units.ts";
import type { Datum, ShownRecord } from "../shapes/records.ts";
import type { Effort, ReadRecord } from "./walk.ts";

export type Reading = Pick<Datum, "format" | "text" | "schemaId"> | Pick<Datum, "problem" | "schemaId">;

/** Decodes bytes that are in the schema registry's wire format, and gives nothing for any others. */
export type Decode = (bytes: Buffer) => Promise<Reading | undefined>;

/** Where a record is cut. */
export interface Cuts {
  readonly bytes: number;
  readonly headerBytes: number;
  readonly headers: number;
}

const MAX_JSON_BYTES = 2 * MIB;
// Decoding by a schema is that much slower than reading.
const DECODING_WEIGHT = 10;
// Four bytes can take long to decode and give no text, as can a schema that must be parsed anew. So time counts too.
const BYTES_PER_MS = 32 * KIB;
/** So that one wait, as for the store, does not end a page. */
const MAX_COUNTED_MS = 250;
const CONTROL = /[^\P{Cc}\t\n\r]/u;

export class Display {
  readonly #cuts: Cuts;
  readonly #decode: Decode;
  readonly #clock: Clock;

  constructor(cuts: Cuts, decode: Decode, clock: Clock) {
    this.#clock = clock;
    this.#cuts = cuts;
    this.#decode = decode;
  }

  /** Gives nothing if the record lacks the filter's text, which is sought in what is cut off too. */
  async show(partition: number, record: ReadRecord, effort: Effort, filter = ""): Promise<ShownRecord | undefined> {
    const startMs = this.#clock.nowMs();
    const keyReading = record.key?.[0] === 0 ? await this.#decode(record.key) : undefined;
    const valueReading = record.value?.[0] === 0 ? await this.#decode(record.value) : undefined;
    const shown = this.#shown(partition, record, filter, keyReading, valueReading);
    const tookMs = Math.min(this.#clock.nowMs() - startMs, MAX_COUNTED_MS);
    const decodedLength = lengthOf(keyReading) + lengthOf(valueReading);
    await effort.spend(Math.max(DECODING_WEIGHT * decodedLength, BYTES_PER_MS * tookMs));
    return shown;
  }

  #shown(
    partition: number,
    { offset, timestampMs, key, value, headers, headerCount }: ReadRecord,
    filter: string,
    keyReading?: Reading,
    valueReading?: Reading,
  ): ShownRecord | undefined {
    if (filter !== "") {
      const wanted = filter.toLowerCase();
      const has = (bytes: Buffer | string | null, reading?: Reading): boolean =>
        (reading && "text" in reading ? reading.text : String(bytes ?? "")).toLowerCase().includes(wanted);
      const isInHeaders = (): boolean => headers.some((header) => has(header.key) || has(header.value));
      if (!has(key, keyReading) && !has(value, valueReading) && !isInHeaders()) return undefined;
    }
    const { bytes, headerBytes } = this.#cuts;
    return {
      partition,
      offset,
      timestampMs,
      key: key && datumOf(key, bytes, keyReading),
      value: value && datumOf(value, bytes, valueReading),
      headers: headers.slice(0, this.#cuts.headers).map((header) => ({
        key: beginningOf(Buffer.from(header.key.slice(0, headerBytes + 1)), headerBytes),
        value: header.value && datumOf(header.value, headerBytes),
      })),
      headerCount,
    };
  }
}

const lengthOf = (reading?: Reading): number => (reading && "text" in reading ? reading.text.length : 0);

function datumOf(stored: Buffer, maxBytes: number, reading?: Reading): Datum {
  const bytes = stored.length;
  if (reading && "text" in reading) {
    const decoded = Buffer.from(reading.text);
    return { ...reading, text: beginningOf(decoded, maxBytes), bytes, isCut: decoded.length > maxBytes };
  }
  const isCut = bytes > maxBytes;
  const text = isUtf8(stored) ? beginningOf(stored, maxBytes) : undefined;
  if (text === undefined || CONTROL.test(text)) {
    return { ...reading, format: "binary", text: stored.toString("base64", 0, maxBytes), bytes, isCut };
  }
  return { format: /^\s*[[{]/.test(text) && isJson(stored) ? "json" : "text", text, bytes, isCut };
}

/** Never ends in half a character. */
const beginningOf = (utf8: Buffer, maxBytes: number): string =>
  utf8.length <= maxBytes
    ? utf8.toString()
    : new TextDecoder("utf8", { ignoreBOM: true }).decode(utf8.subarray(0, maxBytes), { stream: true });

/** What is parsed is thrown away, as its numbers may be rounded. */
function isJson(bytes: Buffer): boolean {
  try {
    return bytes.length <= MAX_JSON_BYTES && Boolean(JSON.parse(bytes.toString()));
  } catch {
    return false;
  }
}
