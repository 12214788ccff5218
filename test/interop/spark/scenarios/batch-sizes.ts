import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Rig } from "../rig.ts";
import { entries, numbered } from "../rows.ts";
import { range } from "../topic.ts";

export function maxOffsetsPerTrigger(rig: Rig) {
  test("tuned_read.py takes 25,000 records in batches of 10,000, 10,000 and 5,000", async () => {
    const topic = await rig.topic().create();
    // No micro-batch ends where a record batch does, but for the last.
    for (let from = 0; from < 25_000; from += 3000) await topic.append(range(from, Math.min(from + 3000, 25_000)));
    const path = rig.spark.newPath();
    const query = await rig.spark.example("tuned_read.py", topic.bootstrap, topic.name, path, rig.spark.newPath());
    await query.finish();
    expect(await query.batchSizes()).toEqual([10_000, 10_000, 5000]);
    const rows = await rig.spark.read({ path }, "parquet");
    expect(entries(rows.sort((a, b) => a.offset - b.offset))).toEqual(numbered(0, 25_000));
  });
}

export function minPartitions(rig: Rig) {
  const codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
  test.each(codecs)("minPartitions=8 splits large batches into exact ranges (compression %s)", async (codec) => {
    const topic = await rig.topic().create();
    // About 3,000 records to a batch, so that each task starts or ends inside one.
    const batching = { "kafka.compression.type": codec, "kafka.batch.size": 350_000, "kafka.linger.ms": 60_000 };
    await rig.spark.write("SELECT lpad(id, 100, '.') AS value FROM range(0, 8000, 1, 1)", topic.sink(batching));
    const rows = await rig.spark.read(topic.source({ minPartitions: 8 }));
    expect(rows.map(({ task, offset, value }) => [task, offset, value])).toEqual(
      range(0, 8000).map((offset) => [Math.floor(offset / 1000), offset, String(offset).padStart(100, ".")]),
    );
  });
}

export function availableNow(rig: Rig) {
  test("AvailableNow stops at the end that it captured while a producer goes on; a rerun takes the rest", async () => {
    const [topic, checkpoint] = [await rig.topic().create(), rig.spark.newPath()];
    await topic.append(range(0, 250));
    const limited = topic.source({ maxOffsetsPerTrigger: 100 });
    const first = await rig.spark.stream(limited, { checkpoint, availableNow: true, held: true });
    await expect.poll(() => first.isHeld()).toBe(true);

    let end = 250;
    const produceOne = () => topic.append([end++]);
    await produceOne();
    await first.release();
    const finished = first.finish();
    const hasFinished = () => Promise.race([finished.then(() => true), sleep(20, false)]);
    while (!(await hasFinished())) await produceOne();
    expect(entries(await finished)).toEqual(numbered(0, 250));
    expect(await first.batchSizes()).toEqual([100, 100, 50]);

    const second = await rig.spark.stream(topic.source(), { checkpoint, availableNow: true });
    expect(entries(await second.finish())).toEqual(numbered(250, end));
  });
}
