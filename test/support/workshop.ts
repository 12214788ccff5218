// What tests of tables, sources and sinks work with.
import { tmpdir } from "node:os";
import { afterAll } from "vitest";
import { MIB } from "../../src/base/units.ts";
import { Duck } from "../../src/delta/duck.ts";
import { Options } from "../../src/ingest/options.ts";

/** A DuckDB for the whole test file. Call it at the top level. */
export async function testDuck() {
  const duck = await Duck.open({ scratchDir: tmpdir(), memoryBytes: 256 * MIB });
  afterAll(() => duck.close());
  return duck;
}

/** One section of a pipeline file, from an object. */
export function optionsOf(object: object): Options {
  const convert = (value) =>
    Array.isArray(value) ? value.map(convert) : typeof value === "object" ? optionsOf(value) : String(value);
  const entries = Object.entries(object).filter(([, value]) => value !== undefined);
  return new Options(
    "test.yaml:1",
    entries.map(([name, value], index) => ({ name, value: convert(value), place: `test.yaml:${index + 2}` })),
  );
}
