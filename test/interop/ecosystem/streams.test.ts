// Kafka Streams under exactly_once_v2. drivers/java/Counter.java is the application.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import { jsonLines, type Message } from "../clients/client.ts";
import { Topic } from "../clients/topic.ts";
import { crash, onBrokers, PATIENTLY } from "./brokers.ts";
import { start } from "./programs.ts";
import { committed, fill, flowInto } from "./records.ts";

const DIGITS = "0123456789".split("");

/** For each digit, the counts that the application wrote, in order. */
const countsIn = (output: Message[]) =>
  DIGITS.map((digit) => output.filter(({ key }) => key === digit).map(({ value }) => Number(value)));

/** For each digit 1, 2, 3 and so on: a record that is lost, counted twice or written twice breaks the run. */
const countsOf = (input: Message[]) =>
  DIGITS.map((digit) => input.filter(({ key }) => key.endsWith(digit)).map((_, index) => index + 1));

onBrokers(["disk"], (server) => {
  test("Kafka Streams counts exactly across kill -9, and restores from its compacted changelog", async () => {
    const { bootstrap } = server();
    const [input, output, id] = [await Topic.create(bootstrap), await Topic.create(bootstrap), randomUUID()];
    const changelog = { bootstrap, topic: `${id}-counts-changelog` };
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    const state = join(folder.path, "state");
    // RocksDB unpacks its library, and a killed process would leave that behind.
    const env = { ROCKSDB_SHAREDLIB_DIR: folder.path };
    const startCounter = () => start("Counter", [bootstrap, id, input.topic, output.topic, state], env);
    let counter = await startCounter();

    async function untilCounted(records: number) {
      const hasCounted = async () => !counter.isRunning || (await committed(output.place)).length >= records;
      await expect.poll(hasCounted, { ...PATIENTLY, interval: 500 }).toBe(true);
      expect(counter.isRunning, counter.stderr).toBe(true);
    }

    async function expectExactCounts() {
      await untilCounted(input.sent.length);
      await expect.poll(() => input.committedOffsets(id), PATIENTLY).toEqual(await input.endOffsets());
      expect(countsIn(await committed(output.place))).toEqual(countsOf(input.sent));
    }

    const endFlow = await flowInto(input);
    await untilCounted(200);
    for (let crashes = 0; crashes < 2; crashes++) {
      await crash(server());
      await untilCounted(input.sent.length + 200);
    }
    await endFlow();
    await expectExactCounts();

    // Only a write closes a segment, and only closed segments are compacted.
    const changelogShare = async () => {
      await fill(input, DIGITS.length);
      return (await committed(changelog)).length / input.sent.length;
    };
    await expect.poll(changelogShare, { ...PATIENTLY, interval: 1000 }).toBeLessThan(0.25);
    await expectExactCounts();

    await counter.stop("SIGKILL");
    rmSync(state, { recursive: true });
    const countedBefore = input.sent.length;
    await fill(input, 200);
    counter = await startCounter();
    await expectExactCounts();
    const restored = jsonLines(counter).reduce((sum, each) => sum + each.restored, 0);
    expect(restored).toBeGreaterThanOrEqual(DIGITS.length);
    expect(restored).toBeLessThan(countedBefore / 2);
  });
});
