import { LRUCache } from "lru-cache";
import { MIB } from "../../base/units.ts";
import { type ParsedSchema, parseSchema } from "../../schemas/parsing.ts";
import { InvalidSchema } from "../../schemas/schema.ts";
import type { Schemas } from "../source.ts";

const MAX_SCHEMAS = 1000;
const MAX_TEXT_BYTES = 16 * MIB;
/** Registries count their ids up from 1 or 100,001, while text after a zero byte reads as an id far above this. */
const MAX_LIKELY_ID = 2 ** 24;

/** Why a schema cannot be had, and what that makes of its records. */
export class Lack {
  readonly reason: string;
  /** `foreign` ones were surely not written with this registry: they are garbage, or meant for another. */
  readonly records: "good" | "foreign" | "garbage";

  constructor(reason: string, records: Lack["records"]) {
    this.reason = reason;
    this.records = records;
  }
}

/** What was made of the schemas that were met lately. In place of one that cannot be had, it holds a Lack. */
export class KnownSchemas<Made extends object> {
  readonly #lookup: Schemas;
  readonly #make: (schema: ParsedSchema) => Made | Promise<Made>;
  readonly #made = new LRUCache<number, Made | Lack>({ max: MAX_SCHEMAS, maxSize: MAX_TEXT_BYTES });

  constructor(lookup: Schemas, make: (schema: ParsedSchema) => Made | Promise<Made>) {
    this.#lookup = lookup;
    this.#make = make;
  }

  get(id: number): Made | Lack | undefined {
    return this.#made.get(id);
  }

  /** So that the registry is asked again for the schemas that it did not give. */
  forgetLacks(): void {
    for (const [id, made] of Array.from(this.#made)) if (made instanceof Lack) this.#made.delete(id);
  }

  /** Asks the registry. Rejects if that cannot say. */
  async fetch(id: number): Promise<Made | Lack> {
    const [made, size] = await this.#fetch(id);
    this.#made.set(id, made, { size });
    return made;
  }

  async #fetch(id: number): Promise<[Made | Lack, number]> {
    const source = await this.#lookup.byId(id);
    if (!source) return [await this.#absenceOf(id), 1];
    try {
      const schema = await parseSchema(source, this.#lookup);
      return [await this.#make(schema), schema.textBytes + 1];
    } catch (error) {
      if (error instanceof InvalidSchema) return [new Lack(`Schema ${id} cannot be used. ${error.message}`, "good"), 1];
      throw error;
    }
  }

  async #absenceOf(id: number): Promise<Lack> {
    const isGiven = await this.#lookup.hasGiven?.(id);
    if (isGiven) return new Lack(`Schema ${id} has been deleted, or the owner lacks Describe on its topic.`, "good");
    const records = id > MAX_LIKELY_ID ? "garbage" : isGiven === false ? "foreign" : "good";
    return new Lack(`The registry has no schema ${id}.`, records);
  }
}
