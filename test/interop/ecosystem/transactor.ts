import { expect } from "vitest";
import type { Program } from "../../support/program.ts";
import { type Place, wholeLines } from "../clients/client.ts";
import { PATIENTLY } from "./brokers.ts";
import { start } from "./programs.ts";

export type TransactorName = "Java" | "Java 3.9" | "confluent-kafka" | "franz-go";

/** A transactional producer that takes one order at a time. */
export class Transactor {
  readonly #program: Program;
  #answers = 0;

  /** Starts one, and waits until it has taken `transactionalId` over. */
  static async start(client: TransactorName, { bootstrap, topic }: Place, transactionalId: string) {
    const transactor = new Transactor(await start(`${client} transactor`, [bootstrap, topic, transactionalId]));
    expect(await transactor.#nextAnswer()).toBe("ok");
    return transactor;
  }

  constructor(program: Program) {
    this.#program = program;
  }

  /** Returns "ok", or "failed: " and the client's reason. */
  attempt(order: string) {
    this.#program.child.stdin.write(`${order}\n`);
    return this.#nextAnswer();
  }

  async do(...orders: string[]) {
    for (const order of orders) expect(await this.attempt(order), order).toBe("ok");
  }

  #nextAnswer() {
    const index = this.#answers++;
    return this.#program.until("an answer", () => wholeLines(this.#program.stdout)[index], PATIENTLY.timeout);
  }
}
