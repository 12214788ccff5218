import { expect, test } from "vitest";
import { EventReader, isAtOrBefore, keyNamesOf, momentOf, NO_CHANGE } from "./events.ts";
import { combined, commonStart } from "./offsets.ts";

const read = (text: string, reader = new EventReader()) => reader.read("topic", Buffer.from(text));
const payload = (id: string) => `{"before":null,"after":{"id":${id},"payload":"x"},"source":{"table":"t"},"op":"c"}`;
const wrapped = (id: string, type = "int64") =>
  `{"schema":{"type":"struct","fields":[{"field":"after","fields":[{"field":"id","type":"${type}"}]}]},"payload":${payload(id)}}`;

test("an integer past 2^53 stays exact, with a schema that is new, the same or changed, and without one", () => {
  const reader = new EventReader();
  const texts = [
    wrapped("9007199254740993"),
    wrapped("-9007199254740993"),
    wrapped("1", "int32"),
    payload("9007199254740995"),
  ];
  const events = texts.map((text) => read(text, reader));
  expect(events.map(({ after, fields }) => [after.id, fields?.[0].type])).toEqual([
    [9007199254740993n, "int64"],
    [-9007199254740993n, "int64"],
    [1, "int32"],
    [9007199254740995n, undefined],
  ]);
  expect(events[1].fields).toBe(events[0].fields);
});

test("tells what else Debezium sends from what it does not", () => {
  const news = [
    "null",
    '{"schema":null,"payload":null}',
    '{"ts_ms":1}',
    '{"op":"m"}',
    '{"status":"END","data_collections":[]}',
  ];
  expect(news.map((text) => read(text))).toEqual(news.map(() => NO_CHANGE));
  const strays = ["", "\0\0\0\0\x01", "[]", '{"id":1}', '{"op":"c","after":{}}', '{"op":"u","source":{"table":"t"}}'];
  expect(strays.map((text) => read(text))).toEqual(strays.map(() => undefined));
});

test("finds the columns of a key", () => {
  const keys = ['{"schema":{},"payload":{"a":1,"b":2}}', '{"a":1,"__dbz__physicalTableIdentifier":"t"}', "Struct{a=1}"];
  expect([...keys.map((key) => Buffer.from(key)), null].map(keyNamesOf)).toEqual([["a", "b"], ["a"], [], []]);
});

test("orders changes by their place in the log, unless the log has started over", () => {
  const truncate = momentOf({ ts_ms: 5000, file: "bin.000002", pos: 900 });
  const others = [
    { ts_ms: 6000, file: "bin.000002", pos: 99 },
    { ts_ms: 4000, file: "bin.000002", pos: 1000 },
    { ts_ms: 9_000_000, file: "bin.000001", pos: 4 },
  ];
  expect(others.map((source) => isAtOrBefore(momentOf(source), truncate))).toEqual([true, false, false]);
});

test("one reader starts where the table that is furthest behind needs it", () => {
  const [old, added] = [
    [{ topic: "a", offsets: { 0: 5 } }],
    [
      { topic: "a", offsets: { 0: 9 } },
      { topic: "b", offsets: { 0: 70 } },
    ],
  ];
  const earliest = ["a", "b", "c"].map((topic) => ({ topic, offsets: { 0: 3 } }));
  expect(commonStart([old, added], earliest)).toEqual([...old, { topic: "b", offsets: { 0: 3 } }]);
});

test("an offset keeps its own leader epoch", () => {
  const first = [{ topic: "a", offsets: { 0: 5, 1: 9, 2: 4 }, epochs: { 0: 1, 1: 2, 2: 1 } }];
  const second = [{ topic: "a", offsets: { 0: 7, 1: 8, 2: 4 }, epochs: { 0: 3, 1: 1 } }];
  expect(combined([first, second], Math.max)).toEqual([
    { topic: "a", offsets: { 0: 7, 1: 9, 2: 4 }, epochs: { 0: 3, 1: 2, 2: 1 } },
  ]);
});
