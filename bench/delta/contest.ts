// What the benchmarks that write Delta tables have in common.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Option } from "commander";
import { startDeltalake } from "../../test/interop/tools/python-session.ts";
import { atLeast } from "../options.ts";

export const onlyOption = () => new Option("--only <contender>", "leave the peers out").choices(["korvet"]);

export const scaleOption = () =>
  new Option("--scale <times>", "one more turn for Korvet, at this many times the rows; 1 for none")
    .argParser(atLeast(1))
    .default(10);

export const COSTS = {
  seconds: "Time, s",
  cpuSeconds: "CPU, s",
  peakMb: "Peak memory, MB",
  tableMb: "Table's folder, MB",
};

/** A query over `t` that gives one row of whole numbers, and that row. */
export interface Expected {
  sql: string;
  sums: Record<string, string | number>;
}

export const CHECK_METHOD =
  "- After every turn, Python deltalake reads the table, whose count and sums must equal the source's.";

const asTexts = (sums: Expected["sums"]) => Object.entries(sums).map(([name, value]) => `${name}=${value}`);

/** Fails unless Python deltalake finds the expected sums in the table. Returns the size of its folder. */
export async function checkTable(path: string, { sql, sums }: Expected) {
  const reader = await startDeltalake();
  const query = `pa.table(QueryBuilder().register("t", DeltaTable(path)).execute(sql).read_all()).to_pylist()[0]`;
  const found = await reader.eval(query, { path, sql }).finally(() => reader.stop());
  if (!isDeepStrictEqual(asTexts(found), asTexts(sums))) {
    throw new Error(`The table ${path} has ${asTexts(found).join(" ")}, not ${asTexts(sums).join(" ")}.`);
  }
  const files = readdirSync(path, { recursive: true, encoding: "utf8" });
  return { tableMb: files.reduce((bytes, file) => bytes + statSync(join(path, file)).size, 0) / 1e6 };
}
