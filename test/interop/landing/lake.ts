import { execFileSync } from "node:child_process";
import { expect, vi } from "vitest";
import { objectOpener } from "../../../src/objects/open.ts";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { keysIn } from "../../support/objects-contract.ts";
import { PATIENTLY } from "../tools/patience.ts";
import type { Message, Producers } from "./producer.ts";
import type { Warehouse } from "./warehouses.ts";

const ADMIN_TOKEN = "a-token-for-the-tests";

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { ...PATIENTLY, interval: 30 });

/** A table, and the way to it. */
export type Table = Pick<Warehouse, "url" | "env" | "storageOptions">;

/** `korvet serve` with a warehouse, a producer, and what a user asks of them. */
export class Lake {
  readonly server: KorvetServer;
  readonly warehouse: Warehouse;
  producer: Awaited<ReturnType<Producers["connect"]>>;
  readonly #sent = new Map<string, number>();

  static async start(producers: Producers, warehouse: Warehouse, env: Record<string, string> = {}) {
    const settings = { KORVET_ADMIN_TOKEN: ADMIN_TOKEN, KORVET_WAREHOUSE: warehouse.url };
    const lake = new Lake(await KorvetServer.start({ ...settings, ...warehouse.env, ...env }), warehouse);
    lake.producer = await producers.connect(lake.server.bootstrap);
    return lake;
  }

  constructor(server: KorvetServer, warehouse: Warehouse) {
    this.server = server;
    this.warehouse = warehouse;
  }

  table(topic: string): Table {
    return { ...this.warehouse, url: `${this.warehouse.url}/main/default/${topic}` };
  }

  /** Runs `korvet` with the server's settings, and gives its stdout. */
  async run(...args: string[]) {
    const program = korvet(args, { env: this.server.env, input: "" });
    expect(await program.exited, program.stderr).toBe(0);
    return program.stdout;
  }

  /** Makes a topic that lands in the table of its name, without delay. */
  async create(topic: string, partitions = 1, configs = {}) {
    const all = { "delta.table": `main.default.${topic}`, "delta.flush.ms": 1, ...configs };
    await this.producer.create(topic, partitions, all);
  }

  /** Produces the records, and waits until the table's status counts them. */
  async land(topic: string, records: Message[]) {
    const rows = (this.#sent.get(topic) ?? 0) + records.length;
    this.#sent.set(topic, rows);
    await this.producer.send(topic, records);
    return this.reportLike(topic, { rows });
  }

  /** The topic's line of `korvet pipelines list`. */
  async report(topic: string) {
    const url = `http://127.0.0.1:${this.server.env.KORVET_HTTP_PORT}/api/v1/pipelines`;
    const response = await fetch(url, { headers: { Authorization: `Bearer ${ADMIN_TOKEN}` } });
    return JSON.parse(await response.text()).pipelines.find(({ name }) => name === topic);
  }

  reportLike(topic: string, fields: object) {
    return eventually(async () => {
      const report = await this.report(topic);
      expect(report, JSON.stringify(report)).toMatchObject(fields);
      return report;
    });
  }

  /** `kill -9` for the server's one child, which lands its topics. */
  killWorker() {
    const children = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" })
      .split("\n")
      .map((line) => line.trim().split(/\s+/).map(Number))
      .filter(([, parent]) => parent === this.server.program.child.pid);
    expect(children).toHaveLength(1);
    process.kill(children[0][0], "SIGKILL");
  }

  async stop() {
    await this.server.program.stop();
    await this.server.remove();
  }
}

/** What the files of a table's log say has happened to it. */
export async function historyOf({ url, env }: Table) {
  const objects = await objectOpener(env)(`${url}/_delta_log`);
  const keys = await keysIn(objects);
  const commits = [];
  for (const key of keys.filter((name) => /^\d+\.json$/.test(name))) {
    const lines = String(await objects.get(key))
      .trim()
      .split("\n");
    commits.push(lines.map((line) => JSON.parse(line)));
  }
  const actions = commits.flat();
  return {
    operations: actions.flatMap(({ commitInfo }) => commitInfo?.operation ?? []),
    engines: actions.flatMap(({ commitInfo }) => commitInfo?.engineInfo ?? []),
    checkpoints: keys.filter((key) => key.endsWith(".checkpoint.parquet")).map((key) => Number.parseInt(key, 10)),
    deletionVectors: actions.filter(({ add }) => add?.deletionVector).length,
  };
}
