import { expect, test } from "vitest";
import { SimulatedDisk } from "../support/simulated-disk.ts";
import { openBroker } from "./broker-rig.ts";

test("a transaction that is open when the store fills up can still end", async () => {
  const disk = new SimulatedDisk();
  const { init, produce, end, topic } = await openBroker(disk);
  const producer = await init();
  await produce(0, "a", producer, true);
  disk.freeBytes = 0;
  // The store looks at its free space once a megabyte.
  expect(await produce(0, "b".repeat(2 ** 20 - 100), { ...producer, baseSequence: 1 }, true)).toBe(
    "KAFKA_STORAGE_ERROR",
  );
  await end(producer, "abort", true);
  expect(topic.partition(0).log).toMatchObject({ stableOffset: 2, endOffset: 2 });
});
