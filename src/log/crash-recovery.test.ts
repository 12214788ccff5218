import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checked, contentsOf, openPartition } from "../../test/support/partitions.ts";
import { SimulatedDisk } from "../../test/support/simulated-disk.ts";
import type { Partition } from "./partition.ts";

const tuning = { segmentBytes: 6000, maxJournaledBytes: 200, journalCheckpointBytes: 900, maxOpenFiles: 3 };
const NAMES = ["a", "b", "c"];

const anyStep = fc.oneof(
  { weight: 6, arbitrary: fc.record({ log: fc.nat(2), sizes: fc.array(fc.nat(150), { minLength: 1, maxLength: 3 }) }) },
  { weight: 1, arbitrary: fc.record({ log: fc.nat(2), trimShare: fc.nat(10) }) },
);
const anyLife = fc.record({
  steps: fc.array(anyStep, { minLength: 5, maxLength: 40 }),
  operations: fc.noBias(fc.nat(400)),
  end: fc.constantFrom("power", "power", "kill"),
});
const anyHistory = fc.tuple(fc.noBias(fc.nat()), fc.array(anyLife, { minLength: 2, maxLength: 5 }));

/** An idempotent producer of one partition, which sends a batch until it is acknowledged, and what it has been told. */
class Client {
  readonly sent: string[] = [];
  readonly unacknowledged = new Map<number, string[]>();
  acknowledgedEnd = 0;
  acknowledgedStart = 0;
  requestedStart = 0;
  epoch = -1;

  add(sizes: number[]) {
    const sequence = this.sent.length;
    const values = sizes.map((size, at) => `${sequence + at}:`.padEnd(size, "x"));
    this.sent.push(...values);
    this.unacknowledged.set(sequence, values);
    return sequence;
  }

  async send(partition: Partition, baseSequence: number) {
    const values = this.unacknowledged.get(baseSequence);
    const outcome = await partition.append(checked(values, { producerId: 7, producerEpoch: 0, baseSequence }));
    // As the only producer, its sequences are the offsets.
    expect(outcome.kind === "appended" ? outcome.baseOffset : outcome.message).toBe(baseSequence);
    this.unacknowledged.delete(baseSequence);
    this.acknowledgedEnd = Math.max(this.acknowledgedEnd, baseSequence + values.length);
  }

  async trim(partition: Partition, share: number) {
    const offset = Math.floor((this.acknowledgedEnd * share) / 10);
    this.requestedStart = Math.max(this.requestedStart, offset);
    expect(await partition.use((log) => log.deleteBefore(offset))).toBeUndefined();
    this.acknowledgedStart = Math.max(this.acknowledgedStart, offset);
  }

  /** Holds a recovered log against what was acknowledged, or with `mayLoseTail` only against what was sent. */
  async check(partition: Partition, mayLoseTail: boolean) {
    const found = await contentsOf(partition);
    if ("kind" in found) throw new Error(found.message);
    const { startOffset, endOffset, epoch, values } = found;
    expect(epoch).toBeGreaterThan(this.epoch);
    expect(startOffset).toBeGreaterThanOrEqual(this.acknowledgedStart);
    expect(startOffset).toBeLessThanOrEqual(Math.min(this.requestedStart, endOffset));
    expect([...values]).toEqual([...this.sent.entries()].slice(startOffset, endOffset));
    this.epoch = epoch;
    if (mayLoseTail) {
      this.sent.length = this.acknowledgedEnd = endOffset;
      this.unacknowledged.clear();
    }
    expect(endOffset).toBeGreaterThanOrEqual(this.acknowledgedEnd);
    // A consumer has now seen all of it, so it must last.
    this.acknowledgedEnd = endOffset;
  }
}

async function live(disk: SimulatedDisk, lives, durability) {
  const clients = NAMES.map(() => new Client());
  for (const { steps, operations, end } of [...lives, { steps: [], operations: Infinity }]) {
    disk.operationsLeft = operations;
    const run = async () => {
      const store = await disk.openStore({ tuning, durability });
      await Promise.all(
        clients.map(async (client, at) => {
          const partition = await openPartition(store, { name: NAMES[at], config: { segmentBytes: 900 } });
          await client.check(partition, durability === "relaxed");
          const resent = [...client.unacknowledged.keys()].map((sequence) => client.send(partition, sequence));
          await Promise.all(resent);
          const own = steps.filter(({ log }) => log === at);
          while (own.length > 0) {
            const inFlight = own.splice(0, 3);
            await Promise.all(
              inFlight.map(({ sizes, trimShare }) =>
                sizes ? client.send(partition, client.add(sizes)) : client.trim(partition, trimShare),
              ),
            );
          }
        }),
      );
    };
    await Promise.race([run(), disk.powerLost.wait()]);
    // Answers that needed no disk still reach the clients.
    await turn();
    if (end === "kill") disk.killProcess();
    else disk.losePower();
  }
}

test("power loss and kill -9 at any step lose nothing acknowledged, and a resent batch is stored once", async () => {
  const property = fc.asyncProperty(anyHistory, ([seed, lives]) => live(new SimulatedDisk(seed), lives, "strict"));
  await fc.assert(property, { numRuns: 400, endOnFailure: true });
});

test("under relaxed durability, power loss leaves a log that opens and holds a prefix of what was sent", async () => {
  const property = fc.asyncProperty(anyHistory, ([seed, lives]) => live(new SimulatedDisk(seed), lives, "relaxed"));
  await fc.assert(property, { numRuns: 150 });
});

test("the check fails on a disk that ignores syncs", async () => {
  const property = fc.asyncProperty(anyHistory, ([seed, lives]) =>
    live(Object.assign(new SimulatedDisk(seed), { ignoresSyncs: true }), lives, "strict"),
  );
  expect((await fc.check(property, { endOnFailure: true })).failed).toBe(true);
});
