import { expect, test } from "vitest";
import { rowsOf } from "../../../test/support/table-rig.ts";
import { KAFKA_1_0, topicRig } from "../../../test/support/topic-rig.ts";
import { optionsOf, testDuck } from "../../../test/support/workshop.ts";
import { topicSink } from "./topic-sink.ts";

const duck = await testDuck();

/** `tuples` are SQL. With `extras`, the names of further columns, the rows are Changes. */
function batchOf(ddl: string, tuples: string[], extras: string[] = []) {
  const rows = rowsOf(ddl, `VALUES ${tuples.map((tuple) => `(${tuple})`).join()}`, extras);
  const changes = extras.length > 0 && { keepsValues: extras.includes("_korvet_kept") };
  return { table: "t", position: 1, rows: { ...rows, count: tuples.length, ...changes } };
}

const CHANGE = ["_korvet_action", "_korvet_order"];

async function setUp(settings = {}) {
  const rig = await topicRig(settings);
  const open = async (given = {}, { table = {}, ...more } = {}) => {
    const localBroker = async () => ({ bootstrap: [{ host: "127.0.0.1", port: rig.proxy.port }] });
    const context = { ...rig.context, duck, pipelineName: "p", localBroker, ...more };
    const sink = await topicSink(optionsOf({ topic: "out", ...given }))(context);
    return sink.outlet({ name: "t", identity: "t", ...table });
  };
  const pairs = async (topic = "out") =>
    (await rig.records(topic)).map(({ key, value }) => [key && String(key), value && String(value)]);
  return { ...rig, open, pairs };
}

test("every type is written as JSON, exactly", async () => {
  const rig = await setUp();
  const cases = [
    ["BIGINT", "9007199254740993", "9007199254740993"],
    ["DECIMAL(38,20)", "'123456789012345678.12345678901234567890'", "123456789012345678.12345678901234567890"],
    ["DECIMAL(2,2)", "-0.05", "-0.05"],
    ["FLOAT", "0.1", "0.1"],
    ["DOUBLE", "pow(2, 91)", "2.4758800785707605e+27"],
    ["ARRAY<DOUBLE>", "['nan', '-inf', '1e300', NULL]", '["NaN","-Infinity",1e+300,null]'],
    ["STRING", `'é"' || chr(10)`, '"é\\"\\n"'],
    ["BINARY", "'\\xFF\\x00'", '"/wA="'],
    ["BOOLEAN", "true", "true"],
    ["DATE", "'2026-01-31'", '"2026-01-31"'],
    ["TIMESTAMP", "'2026-01-31 10:00:00.000001+02'", '"2026-01-31T08:00:00.000001Z"'],
    ["TIMESTAMP_NTZ", "'2026-01-31 10:00:00'", '"2026-01-31T10:00:00"'],
    ["MAP<INT, ARRAY<STRING>>", "MAP {1: ['a'], 2: []}", '{"1":["a"],"2":[]}'],
    ['STRUCT<`it\'s "x"`: INT, s: STRUCT<a: INT>>', `{'it''s "x"': 1, s: NULL}`, `{"it's \\"x\\"":1,"s":null}`],
    ["STRING", "NULL", "null"],
  ];
  const ddl = cases.map(([type], at) => `c${at} ${type}`).join();
  await (await rig.open()).commit(batchOf(ddl, [cases.map(([, sql]) => sql).join()]), 1);
  expect(await rig.pairs()).toEqual([[null, `{${cases.map(([, , json], at) => `"c${at}":${json}`).join()}}`]]);
});

test("changes become keyed records and tombstones in their order, and a wider type keeps its keys", async () => {
  const rig = await setUp();
  const outlet = await rig.open({}, { table: { changeKeys: ["ID"] } });
  await outlet.commit(batchOf("id INT, v STRING", ["10, NULL, 'delete', 2", "10, 'a', 'upsert', 1"], CHANGE), 1);
  await outlet.commit(batchOf("id DECIMAL(9,2)", ["10, 'upsert', 1", "1.5, 'delete', 2"], CHANGE), 2);
  expect(await rig.pairs()).toEqual([
    ['{"id":10}', '{"id":10,"v":"a"}'],
    ['{"id":10}', null],
    ['{"id":10}', '{"id":10.00}'],
    ['{"id":1.5}', null],
  ]);
});

test("raw rows pass through", async () => {
  const rig = await setUp();
  const ddl = `key BINARY, value BINARY, topic STRING, partition INT, offset BIGINT, timestamp TIMESTAMP,
    timestampType INT, headers ARRAY<STRUCT<key: STRING, value: BINARY>>`;
  const row = "'k', NULL, 'in', 0, 0, '1970-01-01 00:00:01.5Z', 0, [{key: 'h', value: 'v'}, {key: 'h', value: NULL}]";
  await (await rig.open({ "kafka.compression.type": "zstd" })).commit(batchOf(ddl, [row]), 1);
  const headers = [Buffer.from("v"), null].map((value) => ({ key: "h", value }));
  expect(await rig.records("out")).toMatchObject([{ key: Buffer.from("k"), value: null, timestampMs: 1500, headers }]);
});

test("the state is the pipeline's own, comes back, and goes with the topic", async () => {
  const rig = await setUp();
  const outlet = await rig.open();
  expect(outlet.state).toBeUndefined();
  await expect(rig.topic("korvet-positions")).rejects.toThrow("does not exist");
  for (const n of [1, 2]) await outlet.commit(batchOf("id INT", ["1"]), { n });
  expect((await rig.open()).state).toEqual({ n: 2 });
  expect((await rig.open({}, { pipelineName: "other" })).state).toBeUndefined();
  await rig.drop("out");
  await rig.client.create("out");
  expect((await rig.open()).state).toBeUndefined();
});

test("a load's chunks come at once to an old broker, and a lost reply repeats nothing", async () => {
  const rig = await setUp();
  await rig.client.create("out.t", 3);
  await rig.client.create("korvet-positions", 1, { "cleanup.policy": "compact" });
  rig.capVersions(KAFKA_1_0);
  const { onReply } = rig.proxy;
  let lostReplies = 0;
  let isWriting = false;
  rig.proxy.onRequest = (chunk) => {
    isWriting ||= chunk.includes('{"id":');
    return "forward";
  };
  rig.proxy.onReply = (...args) => (isWriting && lostReplies++ === 0 ? "cut" : onReply(...args));
  const intake = await (await rig.open({ mergeKeys: "id" }, { hasManyTables: true })).beginLoad();
  await Promise.all([1, 2, 3, 4].map((id) => intake.add(id, batchOf("id INT", [String(id)]).rows)));
  await intake.commit("loaded");
  expect(lostReplies).toBeGreaterThan(0);
  expect((await rig.pairs("out.t")).map(([key]) => JSON.parse(key).id).sort((a, b) => a - b)).toEqual([1, 2, 3, 4]);
  expect((await rig.open({}, { hasManyTables: true })).state).toBe("loaded");
});

test.each([
  [
    "leaves out the unchanged value of v",
    batchOf("id INT, v STRING", ["1, NULL, 'upsert', 1, ['v']"], [...CHANGE, "_korvet_kept"]),
  ],
  ["was truncated", { ...batchOf("id INT", ["1"]), truncates: true }],
  ["mergeKeys names id, which the source does not have", batchOf("n INT", ["1"])],
  ["A record has 1100023 bytes", batchOf("id INT, v STRING", ["1, repeat('x', 1100000)"])],
])("a batch is refused, and no state stored: %s", async (problem, batch) => {
  const rig = await setUp();
  await rig.client.create("out");
  await expect((await rig.open({ mergeKeys: "id" })).commit(batch, 1)).rejects.toThrow(problem);
  expect([await rig.pairs(), (await rig.open()).state]).toEqual([[], undefined]);
});

test("a topic that cannot be had, or that would lose the position, is named", async () => {
  const rig = await setUp({ autoCreateTopics: false });
  const batch = batchOf("id INT", ["1"]);
  await expect((await rig.open()).commit(batch, 1)).rejects.toThrow("There is no topic out");
  await rig.client.create("plain");
  await expect((await rig.open({ positionTopic: "plain" })).commit(batch, 1)).rejects.toThrow(
    "plain deletes old records",
  );
});

test("a write that was under way when its pipeline moved cannot follow newer ones", async () => {
  const rig = await setUp();
  const run = () => rig.open({}, { confirmTurn: async () => {} });
  const cutOff = await run();
  await cutOff.commit(batchOf("a INT", ["1"]), 1);
  await (await run()).commit(batchOf("a INT", ["2", "3"]), 3);
  await expect(cutOff.commit(batchOf("a INT", ["2"]), 2)).rejects.toThrow("INVALID_PRODUCER_EPOCH");
  expect((await rig.pairs()).map(([, value]) => JSON.parse(value).a)).toEqual([1, 2, 3]);
  expect((await run()).state).toBe(3);
});

test("a pipeline that has moved to another broker writes no more", async () => {
  const rig = await setUp();
  let hasMoved = false;
  const outlet = await rig.open({}, { confirmTurn: async () => hasMoved && Promise.reject(new Error("It has moved")) });
  await outlet.commit(batchOf("a INT", ["1"]), 1);
  hasMoved = true;
  await expect(outlet.commit(batchOf("a INT", ["2"]), 2)).rejects.toThrow("It has moved");
  expect([await rig.pairs(), (await rig.open()).state]).toEqual([[[null, '{"a":1}']], 1]);
});
