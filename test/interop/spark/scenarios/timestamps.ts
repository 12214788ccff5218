import { beforeAll, describe, expect, test } from "vitest";
import type { Rig } from "../rig.ts";
import { places } from "../rows.ts";
import type { Options } from "../spark-driver.ts";
import { range, type Topic } from "../topic.ts";

// Times below count milliseconds from here: recent, so that retention leaves the records alone.
const ORIGIN = Date.now() - 3_600_000;

const BATCHES = [
  [100, 200, 300], // Offsets 0 to 2
  [400, 700, 500], // 3 to 5
  [350, 600], // 6 and 7
  [750, 800, 800], // 8 to 10
  [800, 900], // 11 and 12
];
const TIMES = BATCHES.flat();

/** Puts the same batches in partition 0 as they are, and in partition 1 compressed. */
async function fill(topic: Topic, header: { maxTimestamp?: number } = {}) {
  for (const times of BATCHES) {
    const records = times.map((time) => ({ value: String(time), timestamp: ORIGIN + time }));
    await topic.produce({ records, partition: 0, ...header });
    await topic.produce({ records, partition: 1, gzip: true, ...header });
  }
  return topic;
}

const slice = (partition: number, from: number, to = TIMES.length) =>
  range(from, to).map((offset) => [partition, offset, TIMES[offset]]);

const inBoth = (from: number, to?: number) => [...slice(0, from, to), ...slice(1, from, to)];

export function timestamps(rig: Rig) {
  async function read(topic: Topic, options: Options) {
    const rows = await rig.spark.read(topic.source(options));
    rows.sort((a, b) => a.partition - b.partition || a.offset - b.offset);
    return rows.map(({ partition, offset, timestamp }) => [partition, offset, timestamp - ORIGIN]);
  }
  const readFrom = (topic: Topic, time: number) =>
    read(topic, { startingTimestamp: ORIGIN + time, "fetchOffset.retryIntervalMs": 10 });
  const byPartition = (topic: Topic, times: number[]) =>
    JSON.stringify({ [topic.name]: Object.fromEntries(times.map((time, partition) => [partition, ORIGIN + time])) });

  describe("starting from a timestamp", () => {
    let topic: Topic;
    beforeAll(async () => {
      topic = await fill(await rig.topic().create(2));
    });

    test.each([
      ["before the first record", 0, 0],
      ["of a record in mid-batch", 200, 1],
      ["between two records of a batch", 201, 2],
      ["that a record out of order reaches first", 500, 4],
      ["above a batch that went back in time", 701, 8],
      ["that several records share", 800, 9],
      ["of the last record", 900, 12],
    ])("a time %s", async (_, time, offset) => {
      expect(await readFrom(topic, time)).toEqual(inBoth(offset));
    });

    test("startingOffsetsByTimestamp takes a time for each partition", async () => {
      const rows = await read(topic, { startingOffsetsByTimestamp: byPartition(topic, [800, 250]) });
      expect(rows).toEqual([...slice(0, 9), ...slice(1, 2)]);
    });

    test("endingTimestamp ends before the first record that reaches it", async () => {
      const options = { startingTimestamp: ORIGIN + 200, endingTimestamp: ORIGIN + 800 };
      expect(await read(topic, options)).toEqual(inBoth(1, 9));
    });

    test("a time after the last record fails under the strategy error", async () => {
      await expect(readFrom(topic, 901)).rejects.toThrow("No offset matched");
    });

    test("a time after the last record starts at the end under the strategy latest", async () => {
      const topic = await fill(await rig.topic().create(2));
      const startingOffsetsByTimestamp = byPartition(topic, [901, 900]);
      const options = { startingOffsetsByTimestamp, startingOffsetsByTimestampStrategy: "latest" };
      const query = await rig.spark.stream(topic.source(options));
      expect(places(await query.drain())).toEqual(["1@12=900"]);
      await topic.append(["new"]);
      expect(places(await query.drain())).toEqual(["0@13=new", "1@12=900"]);
    });

    test("an empty partition fails under the strategy error", async () => {
      const topic = await fill(await rig.topic().create(3));
      await expect(readFrom(topic, 200)).rejects.toThrow(new RegExp(`No offset matched.*${topic.name}-2`));
    });

    test("from_timestamp.py starts an empty partition at its end, under the strategy latest", async () => {
      const topic = await fill(await rig.topic().create(3));
      const printed = rig.spark.watchConsole();
      const time = new Date(ORIGIN + 850).toISOString().replace("Z", "+00:00");
      const query = await rig.spark.example("from_timestamp.py", topic.bootstrap, topic.name, time);
      await query.drain();
      await topic.append(["new"], 2);
      await query.drain();
      await expect.poll(() => printed().map(String).sort()).toEqual(["0,12,900", "1,12,900", "2,0,new"]);
    });

    test("records that DeleteRecords cut from a batch no longer match", async () => {
      const topic = await fill(await rig.topic().create(2));
      await topic.trim(5, 0);
      await topic.trim(5, 1);
      expect(await readFrom(topic, 0)).toEqual(inBoth(5));
      // Of that batch, only the deleted record reaches this time.
      expect(await readFrom(topic, 650)).toEqual(inBoth(8));
    });

    test("batches whose header gives -1 as the maximum timestamp are searched all the same", async () => {
      const topic = await fill(await rig.topic().create(2), { maxTimestamp: -1 });
      expect(await readFrom(topic, 500)).toEqual(inBoth(4));
    });
  });
}
