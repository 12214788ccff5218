import { benchmark, type Stage } from "../benchmark.ts";
import { atLeast } from "../options.ts";
import { settle } from "../processes.ts";
import { inRounds, warmUp } from "../rounds.ts";
import { HEADLINE, titleOf } from "./cells.ts";
import { type Contender, enter, startKorvet } from "./contenders.ts";
import { load } from "./load.ts";
import { inNewTopic, jobOf, MEASURES, produceTurn, ratesOf, type Workload } from "./turns.ts";

export const BARE = { batches: "XADD of each batch", records: "XADD of each record" };
export const REDIS_CELLS = [HEADLINE, { ...HEADLINE, recordBytes: 100 }];

interface Plan {
  recordBytes?: number;
  partitions: number;
  volumeMb: number;
  maxMs: number;
  warmUps: number;
  turns: number;
}

async function bareTurn(korvet: Contender, workload: Workload & Plan, command: "xadd-batches" | "xadd-records") {
  const { redis } = korvet;
  const job = { ...jobOf(korvet, "bare", workload), maxMs: workload.maxMs, bootstrap: `127.0.0.1:${redis.port}` };
  const measured = await load(command, { ...job, serverPids: [redis.program.child.pid] });
  await redis.cli("DEL", ...Array.from({ length: job.partitions }, (_, partition) => `${job.topic}-${partition}`));
  await settle(korvet);
  return ratesOf("produce", job, measured);
}

async function contest({ defer, report }: Stage, plan: Plan) {
  const korvet = await enter(defer, startKorvet("on", "redis"));
  for (const recordBytes of plan.recordBytes ? [plan.recordBytes] : REDIS_CELLS.map((cell) => cell.recordBytes)) {
    const workload = { ...plan, recordBytes, batchBytes: 65_536, codec: "none" };
    const turns = {
      Korvet: () => inNewTopic(korvet, workload, (job) => produceTurn({ ...job, maxMs: plan.maxMs })),
      [BARE.batches]: () => bareTurn(korvet, workload, "xadd-batches"),
      [BARE.records]: () => bareTurn(korvet, workload, "xadd-records"),
    };
    await warmUp(plan.warmUps, turns);
    report(titleOf(workload), await inRounds(plan.turns, turns));
  }
}

export const redis = benchmark<Plan>("redis", {
  measures: MEASURES,
  quick: { volumeMb: 5, warmUps: 0, turns: 1 },
  method: ({ volumeMb, maxMs, turns, warmUps }) => [
    "- One Redis with `appendfsync always` serves all three. Its CPU counts as the server's, with Korvet's in Korvet's turn.",
    "- The bare client has a stream and a connection for each partition, sends commands that it encoded once, and " +
      "never waits for a reply.",
    `- A turn produces ${volumeMb} MB or for ${maxMs} ms, whichever ends first. Turns: ${turns}, after ${warmUps} to warm up.`,
  ],
  contest,
})
  .description("Produce to Korvet on Redis, beside bare XADD of the same batches and of each record")
  .option("--record-bytes <bytes>", "size of a record's value, in place of both 1,024 and 100", atLeast(8))
  .option("--partitions <count>", "partitions of the topic, and streams of the bare client", atLeast(1), 16)
  .option("--volume-mb <megabytes>", "most that a turn produces", atLeast(1), 400)
  .option("--max-ms <milliseconds>", "longest that a turn produces", atLeast(1), 1000)
  .option("--warm-ups <count>", "turns that are not counted", atLeast(0), 1)
  .option("--turns <count>", "counted turns of each contender", atLeast(1), 5);
