import { Option } from "commander";
import { benchmark, type Stage } from "../benchmark.ts";
import { withCleanUp } from "../clean-up.ts";
import { atLeast } from "../options.ts";
import { settle } from "../processes.ts";
import { grouped } from "../report.ts";
import { inRounds, type Results, turnsOf, warmUp } from "../rounds.ts";
import { CELLS, type Cell, HEADLINE, PARTITIONS, titleOf } from "./cells.ts";
import { type Contender, enter, startKafka, startKorvet } from "./contenders.ts";
import { type Job, load } from "./load.ts";
import * as turn from "./turns.ts";

export const FLUSHING_KAFKA = "Kafka with flush.messages=1";

/** Turns are many and short, so the wait for a server to fall idle is too. */
const IDLE_MS = 120;
const MAX_BACKLOG_RECORDS = 1_000_000;
/** More than Korvet keeps in memory for consumers at the tail. */
const EVICTING_MB = 64;
/** Kafka is still getting faster after its first GB. */
const WARM_UP_MB = 2000;

interface Plan {
  partitions?: string;
  volumeMb: number;
  maxMs: number;
  warmUps: number;
  turns: number;
}

/** A contender, and its job in one cell. */
type Player = Contender & { job: Job };

const workloadOf = (cell: Cell, volumeMb: number): turn.Workload => ({ ...cell, batchBytes: 65_536, volumeMb });

function warmUpTurn(contender: Contender) {
  return turn.inNewTopic(contender, workloadOf(HEADLINE, WARM_UP_MB), async (job) => ({
    ...(await turn.latencyTurn(job, turn.WARM_UP_SECONDS)),
    ...(await turn.throughputTurn(job)),
  }));
}

/** Writes a backlog, and then pushes it out of the server's own memory. */
async function withBacklog(player: Player, { volumeMb }: Plan): Promise<Player> {
  const records = Math.min(player.job.records, MAX_BACKLOG_RECORDS);
  const job = { ...player.job, records, from: await load("ends", player.job) };
  await load("produce", job);
  await turn.inNewTopic(player, workloadOf(HEADLINE, Math.min(EVICTING_MB, volumeMb)), turn.produceTurn);
  return { ...player, job };
}

async function backlogRounds(players: Player[], plan: Plan) {
  const readers: Player[] = [];
  for (const player of players) if (player.name !== FLUSHING_KAFKA) readers.push(await withBacklog(player, plan));
  const turns = turnsOf(readers, (each) => turn.withPeakMemory(each, () => turn.backlogTurn(each.job)));
  await warmUp(plan.warmUps, turns);
  return inRounds(plan.turns, turns);
}

function writingTurns(players: Player[], { maxMs }: Plan) {
  return turnsOf(players, async (player) => {
    const job = { ...player.job, maxMs };
    const sample = await turn.withPeakMemory(player, async () => ({
      ...(await turn.produceTurn(job)),
      ...(player.name !== FLUSHING_KAFKA && (await turn.tailTurn(job))),
    }));
    await settle(player, IDLE_MS);
    return sample;
  });
}

/** Joins each turn of writing to one of reading a backlog. */
function joined(writing: Results, reading: Results) {
  for (const [name, samples] of Object.entries(reading)) {
    for (const [at, { peakRssMb, ...rest }] of samples.entries()) {
      Object.assign(writing[name][at], rest, { peakRssMb: Math.max(peakRssMb, writing[name][at].peakRssMb) });
    }
  }
  return writing;
}

/** The cells share each contender's topic, as making 1,000 partitions is slow. */
async function measureCells({ defer, report }: Stage, contenders: Contender[], cells: Cell[], plan: Plan) {
  const topics: Job[] = [];
  for (const each of contenders) topics.push(await turn.newTopic(defer, each, workloadOf(cells[0], 0)));
  const playersIn = (cell: Cell) =>
    contenders.map((each, at) => ({
      ...each,
      job: turn.jobOf(each, topics[at].topic, workloadOf(cell, plan.volumeMb)),
    }));

  await warmUp(plan.warmUps, writingTurns(playersIn(cells[0]), plan));
  for (const cell of cells) {
    console.error(titleOf(cell));
    const reading = await backlogRounds(playersIn(cell), plan);
    report(titleOf(cell), joined(await inRounds(plan.turns, writingTurns(playersIn(cell), plan)), reading));
  }
}

async function contest({ defer, report }: Stage, plan: Plan) {
  const both = [await enter(defer, startKorvet("on", "disk")), await enter(defer, startKafka("off"))];
  const flushing = { ...both[1], name: FLUSHING_KAFKA, topicConfigs: { "flush.messages": "1" } };
  await warmUp(plan.warmUps, turnsOf(both, warmUpTurn));
  for (const partitions of plan.partitions ? [Number(plan.partitions)] : PARTITIONS) {
    const cells = CELLS.filter((cell) => cell.partitions === partitions);
    await withCleanUp((defer) => measureCells({ defer, report }, [...both, flushing], cells, plan));
  }
}

export const matrix = benchmark<Plan>("matrix", {
  measures: turn.MEASURES,
  quick: { volumeMb: 5, warmUps: 0, turns: 1 },
  method: ({ volumeMb, maxMs, turns }) => [
    "- Korvet, which syncs, and Kafka, which does not, have their defaults. Kafka also has a topic with flush.messages=1.",
    `- A backlog is ${volumeMb} MB, or ${grouped(MAX_BACKLOG_RECORDS)} records if that is less.`,
    `- A turn of writing produces ${volumeMb} MB or for ${maxMs} ms, whichever ends first, and then does so again with ` +
      `a consumer at the tail. Turns: ${turns}.`,
  ],
  contest,
})
  .description("Korvet beside Apache Kafka on 12 workloads: produce, consume and memory")
  .addOption(new Option("--partitions <count>", "only the workloads with so many").choices(PARTITIONS.map(String)))
  .option("--volume-mb <megabytes>", "most that one step moves", atLeast(1), 300)
  .option("--max-ms <milliseconds>", "longest that one step produces", atLeast(1), 500)
  .option("--warm-ups <count>", "turns of each kind that are not counted", atLeast(0), 1)
  .option("--turns <count>", "counted turns of each workload", atLeast(1), 5);
