import { beforeAll, describe, expect, test } from "vitest";
import { queryTable } from "../../support/tables.ts";
import { historyOf } from "./lake.ts";
import type { Message } from "./producer.ts";
import { inSpark, queryWithDeltalake, readWithPyarrow, sortedBy, sparkSql } from "./readers.ts";
import { PLACES, type Rig } from "./rig.ts";
import { CHANGING_TOTAL, changing, partitioned, tell, upserts } from "./stories.ts";

const upserted = upserts("upserted");
const masked = upserts("masked", { "delta.enable.deletion.vectors": true });
const STORIES = [changing, partitioned, upserted, masked];

export function reading(rig: Rig) {
  beforeAll(() => Promise.all(PLACES.flatMap((place) => STORIES.map((story) => tell(rig.lakes[place], story)))));

  describe.each(PLACES)("on %s", (place) => {
    const tableOf = ({ topic }) => rig.lakes[place].table(topic);

    test("the tables have been through a checkpoint, compaction and deletion vectors", async () => {
      const [ofChanging, ofPartitioned, ofUpserted, ofMasked] = await Promise.all(STORIES.map(tableOf).map(historyOf));
      expect(ofChanging.checkpoints).toEqual([100]);
      expect(ofChanging.operations.length).toBeGreaterThan(102);
      for (const { operations } of [ofChanging, ofPartitioned]) expect(operations).toContain("OPTIMIZE");
      for (const { operations } of [ofUpserted, ofMasked]) expect(operations).toContain("MERGE");
      expect([ofUpserted.deletionVectors > 0, ofMasked.deletionVectors > 0]).toEqual([false, true]);
      expect(await rig.lakes[place].report("changing")).toMatchObject({ state: "following", rescued: 3, malformed: 2 });
    });

    if (place === "the GCS emulator") {
      test.each(STORIES)("Korvet reads from $topic what it reads in a folder", async (story) => {
        const read = ({ url, env }) => queryTable(url, "FROM t ORDER BY _offset", env);
        const rows = await read(tableOf(story));
        expect(rows).toHaveLength(story.rows.length);
        expect(rows).toEqual(await read(rig.lakes["a folder"].table(story.topic)));
      });
      return;
    }

    test.each(STORIES)("deltalake reads $topic", async (story) => {
      const read = story === masked ? queryWithDeltalake : readWithPyarrow;
      expect(sortedBy(await read(rig.deltalake, tableOf(story)), "_offset")).toEqual(story.rows);
    });

    if (place === "Azurite") return;

    test.each(STORIES)("Spark reads $topic", async (story) => {
      const rows = await sparkSql(rig.spark, `SELECT * FROM ${inSpark(tableOf(story))}`);
      expect(sortedBy(rows, "_offset")).toEqual(story.rows);
    });

    test("both sum a column that was widened, and skip no file that has a match", async () => {
      const sql = (from: string) => `
        SELECT sum(price) AS n FROM ${from} UNION ALL
        SELECT -count(*) FROM ${from} WHERE big = 9007199254740993 OR big < -1 OR price BETWEEN 9.99 AND 9.995`;
      const expected = [{ n: -3 }, { n: expect.closeTo(CHANGING_TOTAL, 9) }];
      expect(sortedBy(await sparkSql(rig.spark, sql(inSpark(tableOf(changing)))), "n")).toEqual(expected);
      expect(sortedBy(await queryWithDeltalake(rig.deltalake, tableOf(changing), sql("t")), "n")).toEqual(expected);
    });
  });

  test("the raw format has the columns and rows of Spark's Kafka source", async () => {
    const lake = rig.lakes["a folder"];
    // biome-ignore format: one record a line
    const records: Message[] = [
      { partition: 0, key: "k", value: '{"id":1}', headers: [["h", "v"], ["h", null], ["é", ""]] },
      { partition: 0, value: null, key: { hex: "00ff" }, timestamp: 1 },
      { partition: 1, value: "", key: "" },
      { partition: 1, value: { hex: "c328005c0a" } },
    ];
    await lake.create("bytes", 2, { "delta.value.format": "raw" });
    await lake.land("bytes", records);
    await lake.run("topics", "alter", "bytes", "--set", "message.timestamp.type=LogAppendTime");
    await lake.land("bytes", records);
    const [source, table] = await rig.spark.eval(
      `
      options = {"kafka.bootstrap.servers": bootstrap, "subscribe": "bytes", "includeHeaders": "true"}
      frames = [spark.read.format("kafka").options(**options).load(), spark.read.format("delta").load(url)]
      [{"columns": frame.dtypes, "rows": sorted(frame.collect(), key=lambda row: (row.partition, row.offset))} for frame in frames]`,
      { bootstrap: lake.server.bootstrap, url: lake.table("bytes").url },
    );
    expect(source.rows.map(({ timestampType }) => timestampType)).toEqual([0, 0, 1, 1, 0, 0, 1, 1]);
    expect(table).toEqual(source);
    const rows = await readWithPyarrow(rig.deltalake, lake.table("bytes"));
    expect(sortedBy(rows, "partition", "offset")).toEqual(source.rows);
  });

  test("records of aborted and open transactions do not land", async () => {
    const lake = rig.lakes["a folder"];
    const landed = async () =>
      sortedBy(await readWithPyarrow(rig.deltalake, lake.table("payments")), "_offset").map(({ step }) => step);
    const record = (step: string, partition = 0) => ({ value: JSON.stringify({ step }), partition });
    await lake.create("payments", 2);
    const settings = { "transactional.id": "payer", "transaction.timeout.ms": 300_000 };
    const payer = await rig.producers.connect(lake.server.bootstrap, settings);
    await payer.call("init_transactions");
    for (const end of ["abort", "commit", undefined] as const) {
      await payer.call("begin_transaction");
      await payer.send("payments", [record(end ?? "open")]);
      if (end) await payer.call(`${end}_transaction`);
    }
    // The second shows that the table has had its chance to take the first, which waits behind the open transaction.
    await lake.producer.send("payments", [record("behind")]);
    await lake.producer.send("payments", [record("elsewhere", 1)]);
    await lake.reportLike("payments", { rows: 2 });
    expect(await landed()).toEqual(["elsewhere", "commit"]);

    await payer.call("abort_transaction");
    await lake.reportLike("payments", { rows: 3 });
    expect(await landed()).toEqual(["elsewhere", "commit", "behind"]);
  });
}
