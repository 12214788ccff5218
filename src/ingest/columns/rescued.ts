import { field } from "../../delta/schema.ts";

export const RESCUED = field("_rescued_data", "string");

const PLAIN_NAME = /^[\p{L}\p{N}_$@-]+$/u;

/** A step of a path such as `items[2].price`. A name that could be misread goes in brackets: `["a.b"]`. */
export function pathStep(step: string | number, isFirst: boolean): string {
  if (typeof step === "number" || !PLAIN_NAME.test(step)) return `[${JSON.stringify(step)}]`;
  return isFirst ? step : `.${step}`;
}

/** One row's `_rescued_data`: a JSON object that has, by path, each value that is in no column, as it was written. */
export class Rescued {
  /** The length of all paths. */
  pathChars = 0;
  readonly #entries: { readonly path: string; readonly json: string; readonly isMisfit: boolean }[] = [];

  get count(): number {
    return this.#entries.length;
  }

  /** Whether it has more than empty values, such as `[]`, that only await a type. */
  get hasMisfit(): boolean {
    return this.#entries.some(({ isMisfit }) => isMisfit);
  }

  add(path: string, json: string, isMisfit = true): void {
    this.#entries.push({ path, json, isMisfit });
    this.pathChars += path.length;
  }

  /** Adds a word of our own. No path starts with `#`. */
  note(name: string, json: string): void {
    this.add(`#${name}`, json);
  }

  truncate(count: number): void {
    while (this.#entries.length > count) this.pathChars -= this.#entries.pop()?.path.length ?? 0;
  }

  json(): string {
    return `{${this.#entries.map(({ path, json }) => `${JSON.stringify(path)}:${json}`).join(",")}}`;
  }
}
