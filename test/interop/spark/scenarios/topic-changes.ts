import { expect, test } from "vitest";
import type { Rig } from "../rig.ts";
import { entries, numbered, places } from "../rows.ts";
import { range } from "../topic.ts";
import { readAndStop } from "./data-loss.ts";

const QUICK_RETRIES = { "fetchOffset.retryIntervalMs": 10 };

export function topicChanges(rig: Rig) {
  test("a running query reads added partitions from offset 0", async () => {
    const topic = await rig.topic().create();
    await topic.append(["a"]);
    const query = await rig.spark.stream(topic.source());
    await query.drain();
    await topic.growTo(3);
    await topic.append(["b", "c"], 2);
    await topic.append(["d"], 1);
    expect(places(await query.drain())).toEqual(["0@0=a", "1@0=d", "2@0=b", "2@1=c"]);
  });

  /** Starts a query on a pattern, adds a matching topic, sees it read, and deletes it. */
  async function addAndDelete(failOnDataLoss: boolean) {
    const kept = await rig.topic().create();
    const [added, unrelated] = [rig.topic(kept.name), await rig.topic().create()];
    await kept.append(["kept"]);
    await unrelated.append(["unrelated"]);
    const source = { "kafka.bootstrap.servers": kept.bootstrap, subscribePattern: `${kept.name}.*` };
    const query = await rig.spark.stream({ ...source, startingOffsets: "earliest", failOnDataLoss });
    expect(places(await query.drain())).toEqual(["0@0=kept"]);
    await added.create();
    await added.append(["added"]);
    expect(places(await query.drain())).toEqual(["0@0=added", "0@0=kept"]);
    await added.delete();
    return { kept, added, query };
  }

  test("a pattern picks up a new topic; its deletion fails the query with failOnDataLoss=true", async () => {
    const { added, query } = await addAndDelete(true);
    await expect(query.finish()).rejects.toThrow(
      new RegExp(`KAFKA_DATA_LOSS\\.PARTITIONS_DELETED.*${added.name}-0.*have been deleted`, "s"),
    );
    expect(await added.exists()).toBe(false);
  });

  test("a pattern picks up a new topic; its deletion is a warning with failOnDataLoss=false", async () => {
    const log = rig.spark.watchLog();
    const { kept, added, query } = await addAndDelete(false);
    await kept.append(["later"]);
    expect(places(await query.drain())).toEqual(["0@0=added", "0@0=kept", "0@1=later"]);
    await expect.poll(log).toMatch(new RegExp(`${added.name}-0.* are gone`));
    expect(await added.exists()).toBe(false);
  });

  // The executor's consumer lives on, with the old topic's id and leader epoch.
  test("a running query with failOnDataLoss=false reads a recreated topic from offset 0", async () => {
    const topic = await rig.topic().create();
    await topic.append(range(0, 10));
    const query = await rig.spark.stream(topic.source({ ...QUICK_RETRIES, failOnDataLoss: false }), { held: true });
    await expect.poll(() => query.isHeld()).toBe(true);
    await topic.delete();
    await topic.create();
    await query.release();
    await query.drain();
    await topic.append(["a", "b"]);
    expect(entries(await query.drain())).toEqual([...numbered(0, 10), [0, "a"], [1, "b"]]);
  });

  test("a stopped query finds its subscribed topic missing, then recreated below its checkpoint", async () => {
    const topic = await rig.topic().create();
    await topic.append(range(0, 10));
    const restart = await readAndStop(rig, topic, numbered(0, 10));

    await topic.delete();
    const whileMissing = await restart({ ...QUICK_RETRIES, failOnDataLoss: false });
    await expect(whileMissing.drain()).rejects.toThrow("UnknownTopicOrPartitionException");
    expect(await topic.exists()).toBe(false);

    await topic.create();
    expect(await topic.append(["a", "b", "c"])).toBe(0);
    const strict = await restart({ ...QUICK_RETRIES, failOnDataLoss: true });
    await expect(strict.drain()).rejects.toThrow(
      /KAFKA_DATA_LOSS\.PARTITION_OFFSET_CHANGED.*offset was changed from 10 to 3/s,
    );

    const log = rig.spark.watchLog();
    const lenient = await restart({ ...QUICK_RETRIES, failOnDataLoss: false });
    expect(await lenient.drain()).toEqual([]);
    await expect.poll(log).toContain("offset was changed from 10 to 3");
    await topic.append(["d"]);
    expect(entries(await lenient.drain())).toEqual([[3, "d"]]);
  });
}
