import { MIB } from "../base/units.ts";
import { InvalidRecord, MAX_DEPTH } from "./schema.ts";

const MAX_SHOWN_VALUES = 200_000;
const MAX_SHOWN_CHARACTERS = 16 * MIB;

export type JsonOutput = Pick<JsonWriter, "raw" | "string" | "nest">;

/** Builds a record's JSON, and refuses it as soon as it is too large or too deep: a few bytes can claim any size. */
export class JsonWriter {
  text = "";
  #values = 0;
  #depth = 0;

  raw(json: string): void {
    this.text += json;
    if (this.text.length > MAX_SHOWN_CHARACTERS)
      throw new InvalidRecord(`Decoded, it is over ${MAX_SHOWN_CHARACTERS / MIB} MiB.`);
  }

  string(text: string): void {
    this.raw(JSON.stringify(text));
  }

  /** `fill` calls `next` before each member, with its key if this is an object. */
  nest(brackets: "[]" | "{}", fill: (next: (key?: string) => void) => void): void {
    if (++this.#depth > MAX_DEPTH) throw new InvalidRecord(`It is nested more than ${MAX_DEPTH} deep.`);
    this.raw(brackets.charAt(0));
    let separator = "";
    fill((key) => {
      if (++this.#values > MAX_SHOWN_VALUES) throw new InvalidRecord(`It holds over ${MAX_SHOWN_VALUES} values.`);
      this.raw(key === undefined ? separator : `${separator}${JSON.stringify(key)}:`);
      separator = ",";
    });
    this.raw(brackets.charAt(1));
    this.#depth--;
  }
}
