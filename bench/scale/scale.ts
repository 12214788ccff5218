import { setTimeout as sleep } from "node:timers/promises";
import { Command, Option } from "commander";
import { type Contender, type Store, startKorvet } from "../broker/contenders.ts";
import { during, figuresOf, type Job, load, startLoad } from "../broker/load.ts";
import { describeMachine } from "../machine.ts";
import { atLeast } from "../options.ts";
import { cpuSeconds, peakRssBytes, rssBytes, settle } from "../processes.ts";
import { tableOf } from "../statistics.ts";

const PARTITIONS_PER_TOPIC = 10;
const COUNTED_BATCHES = 10_000;
const BACKLOG_RECORDS = 20_000;
/** `idle` spans one round of retention. */
const SECONDS = { idle: 30, crowd: 4, slow: 10 };

interface Plan {
  store: Store | "both";
  topics: number;
  connections: number;
  slowConsumers: number;
  restartsOnly?: boolean;
}

const brokerOf = ({ server }: Contender) => [server.program.child.pid];

function jobOf({ server }: Contender, topics: number): Job {
  const shape = { partitions: PARTITIONS_PER_TOPIC, recordBytes: 1024, batchBytes: 65_536, codec: "none" };
  return { bootstrap: server.bootstrap, topic: "wide", topics, records: 1, ...shape };
}

/** Commands that scripts run count too. */
async function redisCommands({ redis }: Contender) {
  return redis ? Number(/total_commands_processed:(\d+)/.exec(await redis.cli("INFO", "stats"))[1]) : 0;
}

async function costOf(korvet: Contender, work: () => Promise<unknown>) {
  const [commands, cpu] = [await redisCommands(korvet), cpuSeconds(brokerOf(korvet))];
  await work();
  return { cpuMs: 1000 * (cpuSeconds(brokerOf(korvet)) - cpu), commands: (await redisCommands(korvet)) - commands };
}

/** The same on a broker of any size: its idle cost, and what a batch costs. */
async function runningCosts(korvet: Contender, job: Job) {
  const partitions = job.topics * job.partitions;
  const at = `at ${partitions.toLocaleString("en-US")} partitions`;
  await load("write-each", job);
  const rounds = Math.ceil(COUNTED_BATCHES / partitions);
  const writing = await costOf(korvet, () => load("write-each", { ...job, records: rounds }));
  return async () => {
    const idle = await costOf(korvet, () => sleep(SECONDS.idle * 1000));
    return {
      [`Idle CPU ${at}, ms/s`]: idle.cpuMs / SECONDS.idle,
      ...(korvet.redis && {
        [`Idle Redis commands ${at}, per s`]: idle.commands / SECONDS.idle,
        [`Redis commands per batch ${at}`]: writing.commands / (rounds * partitions),
      }),
    };
  };
}

async function underCrowd(korvet: Contender, job: Job, plan: Plan) {
  const backlog = { ...job, topic: "backlog", records: BACKLOG_RECORDS };
  await load("create", backlog);
  await load("produce", backlog);
  const figures = {};
  const { connections, groups } = await during("crowd", { ...job, connections: plan.connections }, async () => {
    await sleep(SECONDS.crowd * 1000);
    figures["Memory before slow consumers, MB"] = rssBytes(brokerOf(korvet)) / 1e6;
    const { readBytes } = await during("slow", { ...backlog, connections: plan.slowConsumers }, async () => {
      for (const half of ["first", "second"]) {
        const samples = [];
        while (samples.push(rssBytes(brokerOf(korvet))) < SECONDS.slow * 5) await sleep(100);
        figures[`Most memory with slow consumers, ${half} ${SECONDS.slow / 2} s, MB`] = Math.max(...samples) / 1e6;
      }
    });
    if (readBytes === 0) throw new Error("The slow consumers were sent nothing.");
  });
  figures["Peak memory, MB"] = peakRssBytes(brokerOf(korvet)) / 1e6;
  return { "Connections held": connections, "Stable groups": groups, ...figures };
}

async function restart(korvet: Contender, job: Job, signal: "SIGTERM" | "SIGKILL") {
  const name = signal === "SIGKILL" ? "kill -9" : signal;
  const signalledAtMs = Date.now();
  await korvet.server.program.stop(signal);
  const stopMs = Date.now() - signalledAtMs;
  const client = await startLoad("await-each", job);
  await client.until("it was waiting", () => client.stderr.includes("waiting for the server"));
  const spawnedAtMs = Date.now();
  const [{ acknowledgedAtMs, readAtMs }] = await Promise.all([figuresOf(client), korvet.server.start()]);
  return {
    ...(signal === "SIGTERM" && { "SIGTERM to exit, s": stopMs / 1000 }),
    [`After ${name}: start to first acknowledged record, s`]: (acknowledgedAtMs - spawnedAtMs) / 1000,
    [`After ${name}: start to every partition read, s`]: (readAtMs - spawnedAtMs) / 1000,
    [`After ${name}: broker's CPU until then, s`]: cpuSeconds(brokerOf(korvet)),
  };
}

/** Beside a broker with one topic. */
async function idleCosts(large: Contender, job: Job, store: Store) {
  const small = await startKorvet("on", store);
  try {
    await load("create-each", jobOf(small, 1));
    const idlers = [await runningCosts(small, jobOf(small, 1)), await runningCosts(large, job)];
    // The first round of retention after a write looks at that partition, which is a cost of writing.
    await sleep(SECONDS.idle * 1000);
    await settle(large);
    return Object.assign({}, ...(await Promise.all(idlers.map((idle) => idle()))));
  } finally {
    await small.remove();
  }
}

async function measure(store: Store, plan: Plan) {
  const korvet = await startKorvet("on", store);
  const job = jobOf(korvet, plan.topics);
  const figures = {};
  const note = (more: object) => {
    console.error(`${store}, at ${Math.round(process.uptime())} s:`, more);
    Object.assign(figures, more);
  };
  try {
    await load("create-each", job);
    if (!plan.restartsOnly) {
      note(await idleCosts(korvet, job, store));
      note(await underCrowd(korvet, job, plan));
    }
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      // So that every partition has something to seal, or to replay.
      await load("write-each", job);
      note(await restart(korvet, job, signal));
    }
    return figures;
  } finally {
    await korvet.remove();
  }
}

export const scale = new Command("scale")
  .description("One broker with many partitions, connections and groups: memory, restarts, idle cost; about 4 minutes")
  .addOption(new Option("--store <store>", "Korvet's store").choices(["disk", "redis", "both"]).default("both"))
  .option("--topics <count>", `topics, each with ${PARTITIONS_PER_TOPIC} partitions and a group`, atLeast(2), 1000)
  .option("--connections <count>", "connections of the groups and of idle clients", atLeast(1), 5000)
  .option("--slow-consumers <count>", "further connections, which read a backlog at 4 KiB/s", atLeast(1), 2000)
  .option("--restarts-only", "leave out the idle cost and the crowd; about a minute")
  .action(async (plan: Plan) => {
    console.log((await describeMachine()).join("\n"));
    const columns = {};
    for (const store of plan.store === "both" ? (["disk", "redis"] as const) : [plan.store])
      columns[store] = await measure(store, plan);
    console.log(`\n${tableOf(columns)}`);
  });
