import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { freePort } from "../../support/ports.ts";
import type { Program } from "../../support/program.ts";
import { PATIENTLY } from "./brokers.ts";
import { start } from "./programs.ts";

/** A Kafka Connect cluster of one worker, in distributed mode. All that it remembers is in the broker. */
export class ConnectWorker {
  program: Program;
  readonly #properties: string;
  readonly #url: string;

  static async start(bootstrap: string, folder: string) {
    const worker = new ConnectWorker(join(folder, "worker.properties"), `http://127.0.0.1:${await freePort()}`);
    const id = randomUUID();
    const storage = ["config", "offset", "status"].flatMap((kind) => [
      [`${kind}.storage.topic`, `${id}-${kind}`],
      [`${kind}.storage.replication.factor`, "1"],
    ]);
    const properties: Record<string, string> = {
      "bootstrap.servers": bootstrap,
      "group.id": id,
      listeners: worker.#url,
      "rest.advertised.host.name": "127.0.0.1",
      "key.converter": "org.apache.kafka.connect.storage.StringConverter",
      "value.converter": "org.apache.kafka.connect.storage.StringConverter",
      "plugin.discovery": "service_load",
      "offset.flush.interval.ms": "500",
      // Otherwise the tasks of a worker that left stand still for five minutes.
      "scheduled.rebalance.max.delay.ms": "0",
      ...Object.fromEntries(storage),
    };
    const lines = Object.entries(properties).map(([name, value]) => `${name}=${value}\n`);
    writeFileSync(worker.#properties, lines.join(""));
    await worker.start();
    return worker;
  }

  constructor(properties: string, url: string) {
    this.#properties = properties;
    this.#url = url;
  }

  async start() {
    this.program = await start("connect-distributed", [this.#properties]);
    const isHealthy = () => this.get("/health").catch(() => false);
    await this.program.until("it was healthy", isHealthy, PATIENTLY.timeout);
  }

  get(path: string) {
    return this.#call(path, { method: "GET" });
  }

  async add(name: string, config: Record<string, string>) {
    const headers = { "content-type": "application/json" };
    await this.#call("/connectors", { method: "POST", headers, body: JSON.stringify({ name, config }) });
    await this.expectRunning(name);
  }

  async expectRunning(name: string) {
    const running = { state: "RUNNING" };
    await expect
      .poll(() => this.get(`/connectors/${name}/status`), PATIENTLY)
      .toMatchObject({ connector: running, tasks: [running] });
  }

  async #call(path: string, request: RequestInit) {
    const response = await fetch(`${this.#url}${path}`, request);
    const body = await response.text();
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${body}`);
    return JSON.parse(body);
  }
}
