import { Option } from "commander";
import { benchmark } from "../benchmark.ts";
import { type Defer, withCleanUp } from "../clean-up.ts";
import { atLeast } from "../options.ts";
import { inRounds, type Sample, turnsOf, warmUp } from "../rounds.ts";
import { type Contender, enter, type Fsync, startKafka, startKorvet } from "./contenders.ts";
import { type DuelPlan, describeDuel, modesOf, QUICK_DUEL, withDuelOptions } from "./duel.ts";
import type { Job } from "./load.ts";
import {
  inNewTopic,
  LATENCY_RECORDS_PER_SECOND,
  largeTransactionsTurn,
  latencyTurn,
  MEASURES,
  SMALL_TRANSACTION_RECORDS,
  smallTransactionsTurn,
  startTurn,
  TRANSACTION_MS,
  tailTurn,
  throughputTurn,
  WARM_UP_SECONDS,
  withPeakMemory,
} from "./turns.ts";

/** The steps of each kind of work, each of which gets a new topic. */
const WORKS: Record<string, ((job: Job, seconds: number) => Promise<Sample>)[]> = {
  throughput: [throughputTurn],
  tail: [tailTurn],
  latency: [latencyTurn],
  transactions: [largeTransactionsTurn, smallTransactionsTurn],
};

interface Plan extends DuelPlan {
  work: string[];
  latencySeconds: number;
  starts: number;
}

function describeMethod(plan: Plan) {
  return [
    ...describeDuel(plan),
    `- Latency: ${LATENCY_RECORDS_PER_SECOND} records/s for ${plan.latencySeconds} s (no linger), timed from when each was due.`,
    `- Transactions: one producer sends the volume with a commit every ${TRANSACTION_MS} ms, and then commits ` +
      `${SMALL_TRANSACTION_RECORDS} records at a time for ${plan.latencySeconds} s. A read_committed consumer counts both.`,
    `- Starts: ${plan.starts}, after a clean stop, with one empty topic.`,
  ];
}

function loadTurn(contender: Contender, plan: Plan, seconds: number) {
  return withPeakMemory(contender, async () => {
    const sample: Sample = {};
    for (const step of plan.work.flatMap((work) => WORKS[work])) {
      Object.assign(sample, await inNewTopic(contender, plan, (job) => step(job, seconds)));
    }
    return sample;
  });
}

async function duel(defer: Defer, fsync: Fsync, plan: Plan) {
  const both = [await enter(defer, startKorvet(fsync, plan.store)), await enter(defer, startKafka(fsync))];
  const underLoad = (seconds: number) => turnsOf(both, (each) => loadTurn(each, plan, seconds));
  const starting = turnsOf(both, (each) => inNewTopic(each, plan, (job) => startTurn(each, job)));
  await warmUp(plan.warmUps, underLoad(WARM_UP_SECONDS));
  const results = await inRounds(plan.turns, underLoad(plan.latencySeconds));
  // Last, as a restart throws away the compiled code.
  const starts = await inRounds(plan.starts, starting);
  for (const { name } of both) results[name].push(...starts[name]);
  return results;
}

const command = benchmark<Plan>("broker", {
  measures: MEASURES,
  quick: { ...QUICK_DUEL, latencySeconds: 1, starts: 1 },
  method: describeMethod,
  async contest({ report }, plan) {
    for (const fsync of modesOf(plan)) report(`fsync ${fsync}`, await withCleanUp((defer) => duel(defer, fsync, plan)));
  },
});

export const broker = withDuelOptions(command)
  .description("Korvet beside Apache Kafka on one workload: throughput, latency, transactions and start; 10 minutes")
  .addOption(
    new Option("--work <kinds...>", "what a turn does").choices(Object.keys(WORKS)).default(Object.keys(WORKS)),
  )
  .option("--latency-seconds <seconds>", "length of the latency and small-transaction runs", atLeast(1), 3)
  .option("--starts <count>", "timed starts of each server", atLeast(0), 3);
