import { expect, test } from "vitest";
import type { Rig } from "../rig.ts";
import { entries, numbered, places } from "../rows.ts";
import { range } from "../topic.ts";

export function transformAndResume(rig: Rig) {
  test("transform.py parses JSON, writes to a new topic, and resumes from its checkpoint", async () => {
    const [orders, totals, checkpoint] = [await rig.topic().create(3), rig.topic(), rig.spark.newPath()];
    const order = (id: number) => orders.append([JSON.stringify({ id, quantity: id + 1, price_cents: 250 })], id % 3);
    const start = () => rig.spark.example("transform.py", orders.bootstrap, orders.name, totals.name, checkpoint);

    for (const id of range(0, 10)) await order(id);
    const first = await start();
    await first.drain();
    await order(10);
    await first.drain();
    await first.stop();
    expect(await first.batchSizes()).toEqual([10, 1]);

    for (const id of range(11, 20)) await order(id);
    const second = await start();
    await second.drain();
    expect(await second.batchSizes()).toEqual([9]);

    const written = (await rig.spark.read(totals.source())).sort((a, b) => Number(a.key) - Number(b.key));
    expect(written.map(({ key, value }) => [key, value])).toEqual(
      range(0, 20).map((id) => [String(id), `{"id":${id},"total_cents":${(id + 1) * 250}}`]),
    );
  });
}

export function startingOffsets(rig: Rig) {
  test("read_stream.py prints what the topic holds, then what arrives", async () => {
    const topic = await rig.topic().create();
    await topic.produce({ records: [{ key: "user-1", value: "signed up" }] });
    const printed = rig.spark.watchConsole();
    const query = await rig.spark.example("read_stream.py", topic.bootstrap, topic.name);
    await query.drain();
    await topic.produce({ records: [{ key: "user-1", value: "paid" }] });
    await query.drain();
    await expect.poll(printed).toEqual([
      ["0", "0", "user-1", "signed up"],
      ["0", "1", "user-1", "paid"],
    ]);
  });

  test("startingOffsets=latest reads only what comes later", async () => {
    const topic = await rig.topic().create();
    await topic.append(range(0, 5));
    const query = await rig.spark.stream(topic.source({ startingOffsets: "latest" }));
    expect(await query.drain()).toEqual([]);
    await topic.append(range(5, 7));
    expect(entries(await query.drain())).toEqual(numbered(5, 7));
  });

  test("startingOffsets and endingOffsets take an offset for each partition, inside a batch too", async () => {
    const topic = await rig.topic().create(3);
    for (const partition of range(0, 3)) await topic.append(["a", "b", "c", "d"], partition);
    const startingOffsets = JSON.stringify({ [topic.name]: { 0: 1, 1: -2, 2: 3 } });
    const endingOffsets = JSON.stringify({ [topic.name]: { 0: 3, 1: 1, 2: -1 } });
    const rows = await rig.spark.read(topic.source({ startingOffsets, endingOffsets }));
    expect(places(rows)).toEqual(["0@1=b", "0@2=c", "1@0=a", "2@3=d"]);
  });
}

export function exactBytes(rig: Rig) {
  test("headers keep their order, duplicates, nulls, empty values and bytes", async () => {
    const topic = await rig.topic().create();
    const header = (key: string, value: string) => `named_struct('key', '${key}', 'value', ${value})`;
    const headers = [
      header("twice", "X'32'"),
      header("null", "CAST(NULL AS BINARY)"),
      header("twice", "X'31'"),
      header("empty", "X''"),
      header("", "X'00FF80C3'"),
    ];
    await rig.spark.write(
      `SELECT /*+ COALESCE(1) */ * FROM VALUES ('with', array(${headers.join()})), ('without', NULL) AS t(value, headers)`,
      topic.sink(),
    );
    const rows = await rig.spark.read(topic.source({ includeHeaders: true }));
    expect(rows.map((row) => row.headers)).toEqual([
      [
        { key: "twice", value: "2" },
        { key: "null", value: null },
        { key: "twice", value: "1" },
        { key: "empty", value: "" },
        { key: "", value: "\x00\xff\x80\xc3" },
      ],
      null,
    ]);
  });

  test("a null key or value stays apart from an empty one", async () => {
    const topic = await rig.topic().create();
    const values = "(NULL, NULL), (NULL, X''), (X'', NULL), (X'', X''), (X'00', X'FF00')";
    await rig.spark.write(`SELECT /*+ COALESCE(1) */ * FROM VALUES ${values} AS t(key, value)`, topic.sink());
    const rows = await rig.spark.read(topic.source());
    expect(rows.map(({ key, value }) => [key, value])).toEqual([
      [null, null],
      [null, ""],
      ["", null],
      ["", ""],
      ["\x00", "\xff\x00"],
    ]);
  });
}
