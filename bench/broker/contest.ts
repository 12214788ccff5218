import { peakRssBytes, settle } from "../processes.ts";
import { type Contender, type Fsync, type Store, startKafka, startKorvet } from "./contenders.ts";
import { type Sample, summary, table } from "./report.ts";
import {
  largeTransactionsTurn,
  latencyTurn,
  smallTransactionsTurn,
  startTurn,
  throughputTurn,
  type Workload,
} from "./turns.ts";

// The JVM optimises a method after some 10,000 calls. Only the latency run makes requests in such numbers.
const WARM_UP_LATENCY_SECONDS = 10;

export interface Plan extends Workload {
  store: Store;
  warmUps: number;
  turns: number;
  starts: number;
}

/** Runs both servers in turns, with fsync on for both or off for both, and returns the table of results. */
export async function contest(fsync: Fsync, plan: Plan) {
  const contenders: Contender[] = [];
  const samples: Record<Contender["name"], Sample[]> = { Korvet: [], Kafka: [] };

  /** Whoever went second goes first next time, so that a drift in the machine's speed favours neither. */
  async function alternate(what: string, count: number, turn: (contender: Contender) => Promise<Sample>) {
    for (let round = 1; round <= count; round++) {
      for (const contender of contenders.reverse()) {
        const sample = await turn(contender);
        console.error(`fsync ${fsync}, ${what} ${round} of ${count}, ${contender.name}: ${summary(sample)}`);
        if (what !== "warm-up") samples[contender.name].push(sample);
      }
    }
  }

  const underLoad = (workload: Workload) => async (contender: Contender) => ({
    ...(await throughputTurn(contender, workload)),
    ...(await latencyTurn(contender, workload)),
    ...(await largeTransactionsTurn(contender, workload)),
    ...(await smallTransactionsTurn(contender, workload)),
  });

  try {
    console.error(`fsync ${fsync}: starting both servers`);
    contenders.push(await startKorvet(fsync, plan.store));
    contenders.push(await startKafka(fsync));
    for (const contender of contenders) await settle(contender);
    await alternate("warm-up", plan.warmUps, underLoad({ ...plan, latencySeconds: WARM_UP_LATENCY_SECONDS }));
    await alternate("turn", plan.turns, underLoad(plan));
    for (const { name, pids } of contenders) samples[name].push({ peakRssMb: peakRssBytes(pids()) / 1e6 });
    // Last, as a restart throws away the compiled code.
    await alternate("start", plan.starts, (contender) => startTurn(contender, plan));
  } finally {
    for (const contender of contenders) await contender.remove();
  }
  return table(samples.Korvet, samples.Kafka);
}
