// Kafka's own exactly-once copier, which aborts about a third of its transactions and then reads their input again.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { jsonLines } from "../clients/client.ts";
import { PARTITIONS, STEP, Topic } from "../clients/topic.ts";
import { crash, onBrokers, PATIENTLY } from "./brokers.ts";
import { start } from "./programs.ts";
import { committed, fill, stored } from "./records.ts";

const RECORDS = 2000;

onBrokers(["disk"], (server) => {
  test("TransactionalMessageCopier copies each record once, through aborts and kill -9 of either side", async () => {
    const { bootstrap } = server();
    const [input, output, id] = [await Topic.create(bootstrap), await Topic.create(bootstrap), randomUUID()];
    await fill(input, RECORDS);
    const options = [
      `--broker-list ${bootstrap} --input-topic ${input.topic} --input-partition 0 --output-topic ${output.topic}`,
      `--transactional-id ${id} --consumer-group ${id} --group-mode --use-group-metadata`,
      "--transaction-size 20 --enable-random-aborts",
    ];
    const startCopier = () => start("TransactionalMessageCopier", options.join(" ").split(" "));
    const copiedBy = (copier) => jsonLines(copier).at(-1)?.totalProcessed ?? 0;

    const first = await startCopier();
    await first.until("some copies", () => copiedBy(first) >= RECORDS / 5, PATIENTLY.timeout);
    await crash(server());
    const copiedAtRestart = copiedBy(first);
    await first.until("more copies", () => copiedBy(first) >= copiedAtRestart + RECORDS / 5, PATIENTLY.timeout);
    await first.stop("SIGKILL");
    expect(copiedBy(first)).toBeLessThan(RECORDS);

    const second = await startCopier();
    await second.until("it exited", () => !second.isRunning, PATIENTLY.timeout);
    expect(await second.exited, second.stderr).toBe(0);

    const contents = async ({ place }) =>
      (await committed(place)).map(({ partition, key, value }) => ({ partition, key, value }));
    await expect.poll(async () => (await contents(output)).length, STEP).toBe(RECORDS);
    expect(await contents(output)).toEqual(await contents(input));
    await expect.poll(() => input.committedOffsets(id), STEP).toEqual(await input.endOffsets());

    // The kills explain two aborts of each partition at most.
    const log = await stored(output.place);
    expect(log.filter(({ marker }) => marker === "abort").length).toBeGreaterThan(2 * PARTITIONS.length);
    expect(log.filter(({ marker }) => !marker).length).toBeGreaterThan(RECORDS);
  });
});
