import { expect, onTestFinished, test } from "vitest";
import { FULL } from "../tools/tier.ts";
import { historyOf, type Table } from "./lake.ts";
import { sortedBy, sparkSql } from "./readers.ts";
import type { Rig } from "./rig.ts";
import { range, tell, upserts } from "./stories.ts";

export function streaming(rig: Rig) {
  /** A stream that runs until the test ends, and keeps what it reads in the view `seen`. */
  async function follow({ url }: Table, options = {}) {
    await rig.spark.eval(
      `
      rows = spark.readStream.format("delta").options(**options).load(url)
      query = rows.writeStream.format("memory").queryName("seen").trigger(processingTime="200 milliseconds").start()`,
      { url, options },
    );
    onTestFinished(() => rig.spark.eval("query.stop()"));
  }
  const catchUp = () => rig.spark.eval("query.processAllAvailable()");
  const places = FULL ? (["a folder", "MinIO"] as const) : (["a folder"] as const);

  test.each(places)("Spark sees each row once while a table on %s is landed and compacted", async (place) => {
    const lake = rig.lakes[place];
    const waves = range(FULL ? 120 : 24).map((wave) => range(5).map((at) => ({ value: `{"id":${5 * wave + at}}` })));
    await tell(lake, { topic: "streamed", waves, rows: [] }, async (wave) => {
      if (wave === 2) await follow(lake.table("streamed"));
      if (wave % 10 === 2) await catchUp();
    });
    await catchUp();
    const seen = await sparkSql(rig.spark, "SELECT id FROM seen");
    expect(sortedBy(seen, "id")).toEqual(range(5 * waves.length).map((id) => ({ id })));
    const { operations } = await historyOf(lake.table("streamed"));
    expect(operations.filter((name) => name === "OPTIMIZE").length).toBeGreaterThan(1);
  });

  const feeds = places.flatMap((place) => [false, true].map((hasVectors) => ({ place, hasVectors })));
  test.each(feeds)("Spark sees each change once in the feed on $place, deletion vectors $hasVectors", async (feed) => {
    const lake = rig.lakes[feed.place];
    const story = upserts(`feed_${feed.hasVectors}`, {
      "delta.schema": "id BIGINT, balance BIGINT",
      "delta.enable.change.data.feed": true,
      "delta.enable.deletion.vectors": feed.hasVectors,
    });
    await tell(lake, story, async (wave) => {
      if (wave === 1) await follow(lake.table(story.topic), { readChangeFeed: "true", startingVersion: "0" });
      if (wave === 5) await catchUp();
    });
    await catchUp();
    const order = ["id", "balance", "_change_type"];
    const seen = await sparkSql(rig.spark, `SELECT ${order.join(", ")} FROM seen`);
    expect(sortedBy(seen, ...order)).toEqual(sortedBy(story.changes, ...order));
    expect(new Set(seen.map(({ _change_type }) => _change_type)).size).toBe(4);
  });
}
