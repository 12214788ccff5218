// npm run test:faults. docs/fault-test.md gives the options.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { groupBy } from "../../../src/base/group-by.ts";
import type { RedisBuild } from "../tools/redis-server.ts";
import { tally } from "./checker/coverage.ts";
import { FaultRun } from "./fault-run.ts";
import { nowMs, only } from "./history.ts";
import { KINDS, kindsOn } from "./schedule.ts";
import { SETUPS, type Setup } from "./site.ts";

const { values } = parseArgs({
  options: {
    faults: { type: "string", default: "500" },
    setups: { type: "string", default: "disk,redis,sentinel,cluster" },
    kind: { type: "string", multiple: true, default: Object.keys(KINDS) },
    build: { type: "string", default: "redis-8" },
    "at-once": { type: "string", default: "4" },
    verbose: { type: "boolean" },
  },
});
const setups = values.setups.split(",") as Setup[];
const kindsOf = (setup: Setup) => kindsOn(setup).filter((name) => values.kind.includes(name));
const count = Math.ceil(Number(values.faults) / setups.length);
if (!(count > 0) || values.kind.some((name) => !KINDS[name]) || setups.some((setup) => kindsOf(setup).length === 0)) {
  console.error("Give a count of faults, and set-ups with kinds that apply to them. These are the choices:");
  console.error(Object.fromEntries(SETUPS.map((setup) => [setup, kindsOn(setup)])));
  process.exit(2);
}

const seed = process.env.SEED ?? String(randomInt(1e6));
console.log(`SEED=${seed}`);
const [struck, operations] = [{}, {}];

await pLimit(Number(values["at-once"])).map(setups, async (setup) => {
  const [run, startMs] = [new FaultRun(setup, { build: values.build as RedisBuild }), nowMs()];
  run.workload.onNote = ({ type, client, outcome, endMs }) => {
    const what = type === "fault" ? `${client}${outcome === "ok" ? "" : " (missed)"}` : type;
    if (values.verbose) console.log(`${setup}, at ${((endMs - startMs) / 1000).toFixed(1)} s: ${what}`);
  };
  const { problems, keptIn } = await run.judge(() => run.strike(seed, kindsOf(setup), count));
  const faults = only(run.history, "fault", "ok");
  for (const [name, { length }] of groupBy(faults, ({ client }) => client)) (struck[name] ??= {})[setup] = length;
  const counts = { ...tally(run.history), "stuck librdkafka clients replaced": only(run.history, "stuck").length };
  for (const [name, each] of Object.entries(counts)) (operations[name] ??= {})[setup] = each;

  const verdict = keptIn ? `FAILED; see ${keptIn}` : "no anomaly";
  console.log(`${setup}: ${faults.length} faults in ${Math.round((nowMs() - startMs) / 1000)} s: ${verdict}`);
  for (const [kind, all] of Object.entries(problems)) console.log(`  ${kind}: ${all.length}, such as ${all[0]}`);
  if (keptIn) process.exitCode = 1;
});

console.table(
  Object.fromEntries(Object.keys(KINDS).flatMap((name) => (struck[name] ? [[name, struck[name]]] : []))),
  setups,
);
console.table(operations, setups);
