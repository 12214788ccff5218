import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { TransactionRig } from "../../test/transactions/rig.ts";
import { LAST_EPOCH } from "./limits.ts";
import type { Outcome, Producer } from "./transaction.ts";

type Participant = number | string;

const anyOutcome = fc.constantFrom<Outcome>("commit", "abort");
const anyRequest = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constant("write"), to: fc.constantFrom<Participant>(0, 1, "g") }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("end"), outcome: anyOutcome }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("delayed end"), which: fc.nat(2) }) },
  fc.record({ kind: fc.constant("init") }),
  fc.record({ kind: fc.constant("wait"), waitMs: fc.constantFrom(300, 61_000) }),
);
const anyFault = fc.option(
  fc.oneof(
    fc.record({ kind: fc.constant("crash"), afterTurns: fc.nat(4) }),
    fc.record({ kind: fc.constant("store"), failure: fc.constantFrom("unavailable", "unknown"), lands: fc.boolean() }),
    fc.record({ kind: fc.constant("marker"), afterMarkers: fc.nat(2), crashes: fc.boolean() }),
  ),
  { freq: 2 },
);

/** One producer's transactions, as its participants saw them. The producer's id and epoch name a transaction. */
class History {
  readonly rig = new TransactionRig();
  producer: Producer;
  readonly writes: { transaction: string; to: Participant; outcome?: Outcome }[] = [];
  readonly ends: { producer: Producer; outcome: Outcome; isAcknowledged?: boolean }[] = [];
  #markerFault: { afterMarkers: number; crashes: boolean } | undefined;

  constructor() {
    this.rig.answer = (to, { outcome }) => {
      if (this.#markerFault && this.#markerFault.afterMarkers-- === 0) {
        if (this.#markerFault.crashes) this.rig.restart();
        return { kind: "failed", reason: "Injected" };
      }
      // As in a partition, a marker ends whatever the producer has open there.
      for (const write of this.writes) if (write.to === to) write.outcome ??= outcome;
      return { kind: "done" };
    };
  }

  async step(request, fault) {
    const { rig } = this;
    const { clock } = rig;
    if (fault?.kind === "store")
      rig.tables.failNext("commit", fault.failure, { lands: fault.lands && fault.failure === "unknown" });
    if (fault?.kind === "marker") this.#markerFault = { ...fault };
    let isOver = false;
    void this.#send(request, () => clock === rig.clock).then(() => (isOver = true));
    for (let turns = 0; !isOver && clock === rig.clock; turns++) {
      if (fault?.kind === "crash" && turns === fault.afterTurns) rig.restart();
      await (turns < 8 ? turn() : clock.advance(1000));
    }
  }

  async #send(request, isAlive: () => boolean) {
    const { rig, producer } = this;
    if (request.kind === "wait") return rig.clock.advance(request.waitMs);
    if (request.kind === "write") {
      const { to } = request;
      const status = await (to === "g" ? rig.add(producer, [], [to]) : rig.add(producer, [to]));
      if (status === "NONE" && isAlive()) this.writes.push({ transaction: nameOf(producer), to });
      return;
    }
    if (request.kind === "end") this.ends.unshift({ producer, outcome: request.outcome });
    const end = request.kind === "init" ? undefined : this.ends[request.which ?? 0];
    const reply = await (end ? rig.end(end.producer, end.outcome) : rig.init());
    if (typeof reply === "string" || !isAlive()) return;
    if (end) end.isAcknowledged = true;
    this.producer = reply;
  }

  /** No client asks for anything from here on. */
  async heal() {
    this.#markerFault = undefined;
    this.rig.tables.clearFaults();
    this.rig.coordinator.start();
    for (const waitMs of [0, 5000, 60_000, 5000]) {
      await this.rig.clock.advance(waitMs);
      await this.rig.pass(0);
    }
  }
}

const nameOf = ({ producerId, producerEpoch }: Producer) => `${producerId}/${producerEpoch}`;

test("whatever crashes or comes late, each transaction ends wholly one way, and commits only if its own EndTxn said so", async () => {
  const seen = { commit: 0, abort: 0 };
  const steps = fc.array(fc.tuple(anyRequest, anyFault), { minLength: 10, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(0, LAST_EPOCH - 1), steps, async (producerEpoch, steps) => {
      const history = new History();
      history.producer = { ...((await history.rig.init()) as Producer), producerEpoch };
      history.rig.restartWith({ producerEpoch });
      for (const [request, fault] of steps) await history.step(request, fault);
      await history.heal();

      for (const { transaction, outcome } of history.writes) {
        expect(outcome).toBeDefined();
        expect(outcome).toBe(history.writes.find((write) => write.transaction === transaction).outcome);
        const ends = history.ends.filter(({ producer }) => nameOf(producer) === transaction);
        for (const end of ends) if (end.isAcknowledged) expect(outcome).toBe(end.outcome);
        if (outcome === "commit") expect(ends.map((end) => end.outcome)).toContain("commit");
        seen[outcome]++;
      }
    }),
    { numRuns: 200 },
  );
  expect(Math.min(seen.commit, seen.abort)).toBeGreaterThan(100);
});
