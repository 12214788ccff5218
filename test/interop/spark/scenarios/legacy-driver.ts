import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Rig } from "../rig.ts";
import { entries, numbered } from "../rows.ts";
import { range } from "../topic.ts";
import { maxOffsetsPerTrigger } from "./batch-sizes.ts";
import { dataLoss } from "./data-loss.ts";
import { transformAndResume } from "./read-write.ts";

/** Before Spark 3.4, and on request since, the driver finds offsets with a consumer that joins a group. */
export function legacyDriver(rig: Rig) {
  describe("with the driver's deprecated offset fetching", () => {
    const useLegacy = (value: boolean) => () =>
      rig.spark.call("configure", { name: "spark.sql.streaming.kafka.useDeprecatedOffsetFetching", value });
    beforeAll(useLegacy(true));
    afterAll(useLegacy(false));

    transformAndResume(rig);
    maxOffsetsPerTrigger(rig);
    dataLoss(rig);

    // Only this driver joins a group, so only here does the broker see the setting.
    test("kafka.session.timeout.ms is accepted within the broker's bounds and refused below them", async () => {
      const topic = await rig.topic().create();
      await topic.append(range(0, 3));
      const read = (timeoutMs: number) =>
        rig.spark.read(
          topic.source({
            "kafka.session.timeout.ms": timeoutMs,
            "kafka.heartbeat.interval.ms": 100,
            "fetchOffset.retryIntervalMs": 10,
          }),
        );
      expect(entries(await read(30_000))).toEqual(numbered(0, 3));
      await expect(read(500)).rejects.toThrow(/session timeout is not within the range/);
    });
  });
}
