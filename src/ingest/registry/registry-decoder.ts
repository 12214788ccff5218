import { present } from "../../base/assert.ts";
import { UserError } from "../../base/user-error.ts";
import { type DataType, field, type StructType, struct } from "../../delta/schema.ts";
import { InvalidRecord } from "../../schemas/schema.ts";
import { HEADER_BYTES, schemaIdOf } from "../../schemas/wire.ts";
import type { Decoded, Decoder, Lay } from "../columns/gatherer.ts";
import type { Schemas } from "../source.ts";
import { type Codec, codecOf } from "./codec.ts";
import { KnownSchemas, Lack } from "./known-schemas.ts";
import { ValueWriter } from "./value-writer.ts";

const MAX_ASKED_AGAIN = 100;

/**
 * Decodes records in the registry's wire format.
 *
 * A committed record is never read again, so a batch is held back while one that may be good lacks its schema. Foreign
 * records hold it only while no more have been decoded: that is a producer with another registry, and not a stray.
 */
export class RegistryDecoder implements Decoder {
  readonly #codecs: KnownSchemas<Codec>;
  /** For each codec, by the type of a value: its row's type. */
  readonly #rowTypes = new WeakMap<Codec, Map<DataType, StructType>>();
  readonly #waiver: string | undefined;
  /** These four are of the batch. */
  readonly #lackingIds = new Set<number>();
  #reasons: Partial<Record<Lack["records"], string>> = {};
  #foreignCount = 0;
  #decodedCount = 0;

  /** `waiver` names the setting that lets records land without their schemas. With none, they do. */
  constructor(lookup: Schemas, waiver: string | undefined) {
    this.#codecs = new KnownSchemas(lookup, codecOf);
    this.#waiver = waiver;
  }

  /** Must come, and settle, just before the bytes are decoded. Gives nothing if there is no need to wait. */
  prepare(bytes: Buffer | null): Promise<unknown> | undefined {
    const id = schemaIdOf(bytes);
    return id === undefined || this.#codecs.get(id) !== undefined ? undefined : this.#codecs.fetch(id);
  }

  value(bytes: Buffer, lay: Lay): Decoded {
    const out = new ValueWriter(bytes.length);
    const problem = this.#decode(bytes, (codec, payload) => {
      const { type, isJsonObject = false, write } = codec(payload);
      const isRow = typeof type === "object" && type.type === "struct";
      if (isRow || isJsonObject) return write(isRow ? lay(type, !isJsonObject) : undefined, out);
      const column = present(lay(this.#rowType(codec, type), true).fields[0], "the one column");
      out.nest("{}", (next) => {
        next(column.name);
        write(column.type, out);
      });
    });
    if (problem !== undefined) return { json: null, exact: [], problem };
    const partial = out.isPartial ? "It has fields that its schema lacks, or text that is not UTF-8." : undefined;
    // An Avro record may be in a union with null.
    return { json: Buffer.from(out.text === "null" ? "{}" : out.text), exact: out.exact, problem: partial };
  }

  key(bytes: Buffer): Buffer {
    const out = new ValueWriter(bytes.length);
    const problem = this.#decode(bytes, (codec, payload) => codec(payload).write(undefined, out));
    return problem === undefined ? Buffer.from(out.text) : bytes;
  }

  /** Ends the batch, or gives the reason why it may not be committed yet. Rejects if it must be read again. */
  async settle(): Promise<UserError | undefined> {
    for (const id of this.#lackingIds) {
      if ((await this.#codecs.fetch(id)) instanceof Lack) continue;
      throw new Error(`Schema ${id} has reached the registry, so its records are read again.`);
    }
    const { good, foreign } = this.#reasons;
    const reason = good ?? (this.#foreignCount >= this.#decodedCount ? foreign : undefined);
    if (reason !== undefined && this.#waiver !== undefined) {
      return new UserError(
        reason,
        `Import the schema under that id or grant the right to it, and check that the producer uses this registry. Nothing is lost meanwhile. To land such records in _raw_value, set ${this.#waiver} to false.`,
      );
    }
    this.#codecs.forgetLacks();
    this.#lackingIds.clear();
    this.#reasons = {};
    this.#foreignCount = 0;
    this.#decodedCount = 0;
    return undefined;
  }

  /** Gives the problem, if there is one. */
  #decode(bytes: Buffer, read: (codec: Codec, payload: Buffer) => void): string | undefined {
    const id = schemaIdOf(bytes);
    if (id === undefined) return "It is not in the registry's wire format.";
    const codec = present(this.#codecs.get(id), "a prepared schema");
    if (codec instanceof Lack) {
      this.#reasons[codec.records] ??= codec.reason;
      if (codec.records === "foreign") this.#foreignCount++;
      if (codec.records !== "garbage" && this.#lackingIds.size < MAX_ASKED_AGAIN) this.#lackingIds.add(id);
      return codec.reason;
    }
    try {
      read(codec, bytes.subarray(HEADER_BYTES));
      this.#decodedCount++;
      return undefined;
    } catch (error) {
      if (error instanceof InvalidRecord) return `It cannot be read with schema ${id}. ${error.message}`;
      throw error;
    }
  }

  #rowType(codec: Codec, type: DataType): StructType {
    const types = this.#rowTypes.get(codec) ?? new Map<DataType, StructType>();
    const row = types.get(type) ?? struct([field("value", type)]);
    this.#rowTypes.set(codec, types.set(type, row));
    return row;
  }
}
