import { cpSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import type { Rig } from "../rig.ts";
import { entries, numbered } from "../rows.ts";
import type { Options } from "../spark-driver.ts";
import { range, type Topic } from "../topic.ts";

/** Reads the topic to its end and stops. Returns a function that restarts, each time from that same checkpoint. */
export async function readAndStop(rig: Rig, topic: Topic, expected: unknown[]) {
  const stopped = rig.spark.newPath();
  const query = await rig.spark.stream(topic.source(), { checkpoint: stopped });
  expect(entries(await query.drain())).toEqual(expected);
  await query.stop();
  return (options: Options) => {
    const checkpoint = rig.spark.newPath();
    cpSync(stopped, checkpoint, { recursive: true });
    return rig.spark.stream(topic.source(options), { checkpoint });
  };
}

export function dataLoss(rig: Rig) {
  describe.each([
    ["part of the log", 35, [0, 0, 5, 10]],
    ["the whole log", 50, [0, 0, 0, 0]],
  ])("after %s is trimmed, past the checkpoint", (_, logStart, batchSizes) => {
    let topic: Topic;
    let restart: Awaited<ReturnType<typeof readAndStop>>;
    beforeAll(async () => {
      topic = await rig.topic().create();
      await topic.append(range(0, 10));
      restart = await readAndStop(rig, topic, numbered(0, 10));
      await topic.append(range(10, 30));
      await topic.append(range(30, 50));
      await topic.trim(logStart);
      expect(await topic.bounds()).toEqual([[logStart, 50]]);
    });

    test("failOnDataLoss=true fails the query", async () => {
      const query = await restart({ failOnDataLoss: true });
      await expect(query.drain()).rejects.toThrow(
        /KAFKA_DATA_LOSS\.COULD_NOT_READ_OFFSET_RANGE.*Could not read records in offset \[10, 50\)/s,
      );
      expect(await query.rows()).toEqual([]);
    });

    test("failOnDataLoss=false with maxOffsetsPerTrigger walks the lost range in empty batches", async () => {
      const query = await restart({ failOnDataLoss: false, maxOffsetsPerTrigger: 10 });
      expect(entries(await query.drain())).toEqual(numbered(logStart, 50));
      expect(await query.batchSizes()).toEqual(batchSizes);
    });

    // Last, since it appends to the topic.
    test("failOnDataLoss=false warns and resumes at the log start", async () => {
      const log = rig.spark.watchLog();
      const query = await restart({ failOnDataLoss: false });
      expect(entries(await query.drain())).toEqual(numbered(logStart, 50));
      await expect.poll(log).toContain("Cannot fetch offset 10");
      await topic.append([50]);
      expect(entries(await query.drain())).toEqual(numbered(logStart, 51));
    });
  });
}
