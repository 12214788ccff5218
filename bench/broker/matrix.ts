import { Option } from "commander";
import { benchmark, type Stage } from "../benchmark.ts";
import { withCleanUp } from "../clean-up.ts";
import { atLeast } from "../options.ts";
import { settle } from "../processes.ts";
import { grouped } from "../report.ts";
import { inRounds, turnsOf, warmUp } from "../rounds.ts";
import { type Contender, enter, startKafka, startKorvet } from "./contenders.ts";
import type { Job } from "./load.ts";
import {
  inNewTopic,
  jobOf,
  latencyTurn,
  MEASURES,
  newTopic,
  produceTurn,
  tailTurn,
  throughputTurn,
  WARM_UP_SECONDS,
  type Workload,
  withPeakMemory,
} from "./turns.ts";

export type Cell = Pick<Workload, "recordBytes" | "codec" | "partitions">;

export const HEADLINE: Cell = { recordBytes: 1024, codec: "none", partitions: 16 };

const PARTITIONS = [1, 16, 1000];

/** Each codec meets each size and each number of partitions. */
export const CELLS: Cell[] = PARTITIONS.flatMap((partitions, at) => {
  const [small, large] = at % 2 === 0 ? ["lz4", "zstd"] : ["zstd", "lz4"];
  return [
    { recordBytes: 100, codec: "none", partitions },
    { recordBytes: 100, codec: small, partitions },
    { recordBytes: 1024, codec: "none", partitions },
    { recordBytes: 1024, codec: large, partitions },
  ];
});

export function titleOf({ recordBytes, codec, partitions }: Cell) {
  const size = recordBytes === 1024 ? "1 KiB" : `${recordBytes} B`;
  return `${size}, ${codec === "none" ? "plain" : codec}, ${grouped(partitions)} partition${partitions > 1 ? "s" : ""}`;
}

export const FLUSHING_KAFKA = "Kafka with flush.messages=1";

/** Turns are many and short, so the wait for a server to fall idle is too. */
const IDLE_MS = 120;

interface Plan {
  partitions?: string;
  volumeMb: number;
  maxMs: number;
  warmUps: number;
  turns: number;
}

const workloadOf = (cell: Cell, { volumeMb, maxMs }: Plan): Workload => ({
  ...cell,
  batchBytes: 65_536,
  volumeMb,
  maxMs,
});

const allWorks = async (job: Job) => ({ ...(await throughputTurn(job)), ...(await tailTurn(job)) });

/** Cells with the same number of partitions share each contender's topic, as making 1,000 partitions is slow. */
async function measureCells({ defer, report }: Stage, contenders: Contender[], cells: Cell[], plan: Plan) {
  const topics = new Map<Contender, string>();
  for (const each of contenders) topics.set(each, (await newTopic(defer, each, workloadOf(cells[0], plan))).topic);
  for (const cell of cells) {
    console.error(titleOf(cell));
    const turns = turnsOf(contenders, async (each) => {
      const job = jobOf(each, topics.get(each), workloadOf(cell, plan));
      const sample = await withPeakMemory(each, () =>
        each.name === FLUSHING_KAFKA ? produceTurn(job) : allWorks(job),
      );
      await settle(each, IDLE_MS);
      return sample;
    });
    await warmUp(plan.warmUps, turns);
    report(titleOf(cell), await inRounds(plan.turns, turns));
  }
}

async function contest({ defer, report }: Stage, plan: Plan) {
  const both = [await enter(defer, startKorvet("on", "disk")), await enter(defer, startKafka("off"))];
  const flushing = { ...both[1], name: FLUSHING_KAFKA, topicConfigs: { "flush.messages": "1" } };
  const manyRequests = (each: Contender) =>
    inNewTopic(each, workloadOf(HEADLINE, plan), (job) => latencyTurn(job, WARM_UP_SECONDS));
  await warmUp(plan.warmUps, turnsOf(both, manyRequests));

  for (const partitions of plan.partitions ? [Number(plan.partitions)] : PARTITIONS) {
    const cells = CELLS.filter((cell) => cell.partitions === partitions);
    await withCleanUp((defer) => measureCells({ defer, report }, [...both, flushing], cells, plan));
  }
}

export const matrix = benchmark<Plan>("matrix", {
  measures: MEASURES,
  quick: { volumeMb: 5, warmUps: 0, turns: 1 },
  method: ({ volumeMb, maxMs, turns, warmUps }) => [
    "- Korvet, which syncs, and Kafka, which does not, have their defaults. Kafka also has a topic with flush.messages=1.",
    `- A turn produces ${volumeMb} MB or for ${maxMs} ms, whichever ends first, and consumes that as a backlog. It then ` +
      "produces as much again, with a consumer at the tail.",
    `- Turns: ${turns} of each workload, after ${warmUps} to warm up.`,
  ],
  contest,
})
  .description("Korvet beside Apache Kafka on 12 workloads: produce, consume and memory")
  .addOption(new Option("--partitions <count>", "only the workloads with so many").choices(PARTITIONS.map(String)))
  .option("--volume-mb <megabytes>", "most that one step produces", atLeast(1), 400)
  .option("--max-ms <milliseconds>", "longest that one step produces", atLeast(1), 800)
  .option("--warm-ups <count>", "turns of each workload that are not counted", atLeast(0), 1)
  .option("--turns <count>", "counted turns of each workload", atLeast(1), 5);
