import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Connection } from "../../../src/client/connection.ts";
import { CreateTopics } from "../../../src/protocol/messages/create-topics.ts";
import { Program } from "../../support/program.ts";
import { goProgram } from "../clients/go-program.ts";
import { confluentPython } from "../tools/install.ts";
import { nowMs, type Operation, PARTITIONS, TOPIC } from "./history.ts";
import { type Site, TOKEN } from "./site.ts";

export const ALL_ROLES = {
  franz: ["producer", "transactor", "zombie", "one-shot", "committer", "generations", "admin", "consumers", "ends"],
  librdkafka: ["producer", "transactor", "consumers"],
};

const LANDING = { "delta.table": `main.default.${TOPIC}`, "delta.value.format": "raw", "delta.flush.ms": "2000" };

export async function installClients() {
  const python = await confluentPython();
  return {
    franz: [await goProgram("go-faults", new URL("clients/go", import.meta.url))],
    librdkafka: [python, fileURLToPath(new URL("clients/librdkafka.py", import.meta.url))],
  };
}

/** The clients of one site, and the history that they write. */
export class Workload {
  readonly history: Operation[] = [];
  readonly programs = new Map<string, Program>();
  /** Told of what the test itself notes, such as faults. */
  onNote = (_operation: Operation) => {};
  readonly #site: Site;

  constructor(site: Site) {
    this.#site = site;
  }

  async start(roles: typeof ALL_ROLES, { lands }: { lands: boolean }) {
    const login = { mechanism: "PLAIN", username: "admin", password: TOKEN } as const;
    const connection = await Connection.open({ host: "127.0.0.1", port: this.#site.brokers[0].port }, { login });
    // Faults are to meet rolls, but a broker that wakes must mostly append at once, so that only the fence stops it.
    const all = { "segment.bytes": "1048576", "segment.ms": "20000", ...(lands && LANDING) };
    const configs = Object.entries(all).map(([name, value]) => ({ name, value }));
    const topics = [{ name: TOPIC, numPartitions: PARTITIONS.length, replicationFactor: -1, configs }];
    const [created] = (await connection.send(CreateTopics, { topics })).topics;
    connection.close();
    if (created.errorCode !== 0) throw new Error(`The topic was refused: ${created.errorMessage}`);
    for (const library of ["franz", "librdkafka"] as const) {
      this.programs.set(library, await this.#launch(library, roles[library]));
    }
  }

  note(operation: Pick<Operation, "type"> & Record<string, unknown>) {
    const timeMs = nowMs();
    this.history.push({ client: "test", startMs: timeMs, endMs: timeMs, outcome: "ok", ...operation } as Operation);
    this.onNote(this.history.at(-1));
  }

  /** Polls `isDone` with the operations noted since the call, and gives whether it held in time. */
  async within(timeoutMs: number, isDone: (since: Operation[]) => unknown, pauseMs = 50) {
    const [from, deadlineMs] = [this.history.length, nowMs() + timeoutMs];
    while (!(await isDone(this.history.slice(from)))) {
      for (const program of this.programs.values()) if (!program.isRunning) throw program.failure("ended");
      if (nowMs() > deadlineMs) return false;
      await sleep(pauseMs);
    }
    return true;
  }

  /** Waits until each partition has acknowledged a new send. */
  progress(timeoutMs: number) {
    const fromMs = nowMs();
    return this.within(timeoutMs, (since) => {
      const isNew = (each: Operation) => each.outcome === "ok" && each.startMs > fromMs;
      const written = since.flatMap((each) => (each.type === "send" && isNew(each) ? each.partition : []));
      return new Set(written).size === PARTITIONS.length;
    });
  }

  /** Gives whether they all ended in time. */
  stopWriters(timeoutMs: number) {
    for (const program of this.programs.values()) program.child.stdin.write("stop\n");
    return this.within(timeoutMs, (since) => since.filter(({ type }) => type === "stopped").length === 2);
  }

  async readFinal() {
    const program = await this.#launch("franz", ["final"]);
    if ((await program.exited) !== 0) throw program.failure("failed");
  }

  async stop() {
    await Promise.all([...this.programs.values()].map((program) => program.stop("SIGKILL")));
  }

  async #launch(library: keyof typeof ALL_ROLES, roles: string[]) {
    const [command, ...args] = (await installClients())[library];
    const program = new Program(command, [...args, this.#site.bootstrap, TOKEN, ...roles]);
    createInterface(program.child.stdout).on("line", (line) => {
      program.stdout = "";
      try {
        this.history.push(JSON.parse(line));
      } catch (error) {
        // A program that is killed may leave half a line.
        if (!program.child.killed) throw error;
      }
    });
    return program;
  }
}
