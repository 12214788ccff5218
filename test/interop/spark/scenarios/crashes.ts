import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { PATIENTLY } from "../../tools/patience.ts";
import type { Rig } from "../rig.ts";
import { entries } from "../rows.ts";
import { range, type Topic } from "../topic.ts";

/** Producers that send each value once, and note the offset of those that were acknowledged. */
class Producers {
  readonly acknowledged: [offset: number, value: string][] = [];
  readonly #topic: Topic;
  #nextValue = 0;
  #isRunning = false;
  #loops: Promise<void>[] = [];

  constructor(topic: Topic) {
    this.#topic = topic;
  }

  start() {
    this.#isRunning = true;
    this.#loops = range(0, 3).map(() => this.#loop());
  }

  /** Sends nothing more, and waits for the outcome of what is in flight. */
  async stop() {
    this.#isRunning = false;
    await Promise.all(this.#loops);
  }

  async #loop() {
    while (this.#isRunning) {
      const values = range(0, 5).map(() => String(this.#nextValue++));
      // A batch that fails may or may not be in the log.
      const offset = await this.#topic.append(values).catch(() => undefined);
      if (offset !== undefined) values.forEach((value, index) => this.acknowledged.push([offset + index, value]));
      await sleep(20);
    }
  }
}

export function crashes(rig: Rig) {
  const what = rig.targetName === "redis" ? "the broker, then of Redis," : "the broker";
  test(`kill -9 of ${what} in mid-stream loses no acknowledged row and repeats none`, async ({ onTestFinished }) => {
    const topic = await rig.topic().create();
    const producers = new Producers(topic);
    onTestFinished(() => producers.stop());
    const query = await rig.spark.stream(topic.source({ failOnDataLoss: true }));
    const endOffset = () => vi.waitFor(async () => (await topic.bounds())[0][1], PATIENTLY);
    async function flow() {
      const wanted = (await endOffset()) + 200;
      producers.start();
      await expect.poll(async () => (await query.rows()).length, { interval: 250 }).toBeGreaterThan(wanted);
    }

    for (const victim of [rig.target.server, rig.target.redis].filter(Boolean)) {
      await flow();
      const endBefore = await endOffset();
      await victim.kill();
      // The producers pause, so that new records cannot hide an end offset that fell.
      const paused = producers.stop();
      await sleep(1000);
      await victim.start();
      await paused;
      const endAfter = await endOffset();
      expect(endAfter).toBeGreaterThanOrEqual(endBefore);
      expect(producers.acknowledged.filter(([offset]) => offset >= endAfter)).toEqual([]);
    }
    await flow();
    await producers.stop();

    const streamed = entries(await query.drain());
    expect(streamed.map(([offset]) => offset)).toEqual(range(0, await endOffset()));
    expect(producers.acknowledged.map(([offset]) => streamed[offset])).toEqual(producers.acknowledged);
    expect(new Set(streamed.map(([, value]) => value)).size).toBe(streamed.length);
    expect(entries(await rig.spark.read(topic.source()))).toEqual(streamed);
  });
}
