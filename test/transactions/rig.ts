import { setImmediate as turn } from "node:timers/promises";
import { shardIndexOf } from "../../src/store/shards.ts";
import type { Delivery, Ending } from "../../src/transactions/context.ts";
import { TransactionCoordinator } from "../../src/transactions/coordinator.ts";
import type { InitRequest } from "../../src/transactions/init.ts";
import type { Outcome, Producer } from "../../src/transactions/transaction.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { MemoryTables } from "../support/memory-tables.ts";
import { recordingLogger } from "../support/recording-logger.ts";

const ID = "id";
const KEY = `transaction/${ID}`;

/** A coordinator on tables in memory, with one transactional id, the topic `t`, and peers that record their markers. */
export class TransactionRig {
  readonly tables = new MemoryTables();
  readonly logger = recordingLogger();
  /** `to` is a partition's index or a group's id. */
  readonly markers: (Ending & { to: number | string })[] = [];
  answer: (to: number | string, ending: Ending) => Delivery = () => ({ kind: "done" });
  hasIds = true;
  idRequestCount = 0;
  clock = new ManualClock();
  coordinator: TransactionCoordinator;
  #nextId = 100;

  constructor() {
    this.restart();
  }

  /** As after a crash: the old coordinator's timers never fire, and nothing that it sends arrives. */
  restart() {
    const clock = new ManualClock(this.clock.nowMs());
    const send = async (to: number | string, ending: Ending): Promise<Delivery> => {
      if (clock !== this.clock) return { kind: "replaced" };
      this.markers.push({ to, ...ending });
      return this.answer(to, ending);
    };
    const next = async () => (this.idRequestCount++, this.hasIds ? this.#nextId++ : undefined);
    const peers = { writeMarker: (_, index, ending) => send(index, ending), endOffsets: send };
    this.clock = clock;
    this.coordinator = new TransactionCoordinator({
      store: this.tables,
      clock,
      logger: this.logger,
      peers,
      producerIds: { next },
    });
    return this.coordinator;
  }

  restartWith(fields: object) {
    this.#records().set(KEY, JSON.stringify({ ...this.stored(), ...fields }));
    this.restart();
  }

  stored() {
    return JSON.parse(this.#records().get(KEY));
  }

  /** Moves the clock in steps, so that work which takes turns of the event loop can set its timers on the way. */
  async pass(byMs: number) {
    const settle = async () => {
      for (let turns = 0; turns < 8; turns++) await turn();
    };
    for (let leftMs = byMs; leftMs > 0; leftMs -= Math.max(250, byMs / 100)) {
      await settle();
      await this.clock.advance(Math.min(leftMs, Math.max(250, byMs / 100)));
    }
    await settle();
  }

  init(request: Partial<InitRequest> = {}) {
    return this.coordinator.initProducer({ transactionalId: ID, timeoutMs: 60_000, ...request });
  }

  async add(producer: Producer, indexes: number[], groups: string[] = []) {
    const enrolment = { transactionalId: ID, ...producer, partitions: { t: indexes }, groups };
    const admission = await this.coordinator.admit(enrolment, { adds: true });
    return typeof admission === "string" ? admission : "NONE";
  }

  end(producer: Producer, outcome: Outcome, { bumpsEpoch = true } = {}) {
    return this.coordinator.end({ transactionalId: ID, ...producer, outcome, bumpsEpoch });
  }

  async state() {
    const found = await this.coordinator.describe(ID);
    return typeof found === "string" ? found : found.state;
  }

  #records() {
    return this.tables.records(`transactions-${shardIndexOf(ID)}`);
  }
}
