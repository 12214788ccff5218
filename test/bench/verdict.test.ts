import { expect, test } from "vitest";
import { verdictOf } from "../../bench/bars/verdict.ts";

const TWICE = { peer: "Kafka", measure: "produceMbPerSecond", better: "higher", ratio: 2, transfer: "produce" };

const turn = (produceMbPerSecond, produceCpuSecondsPerGb, produceClientCores) => ({
  produceMbPerSecond,
  produceCpuSecondsPerGb,
  produceClientCores,
});
const judge = (bar, Korvet, Kafka) => verdictOf(bar, "load", () => ({ load: { Korvet, Kafka } }));

test.each([
  ["the servers set the pace", turn(300, 2, 0.3), turn(200, 8, 0.2), { ratio: 1.5, isMet: false }],
  ["Korvet is busier than a busy client", turn(300, 4, 0.9), turn(200, 8, 0.2), { ratio: 1.5, isMet: false }],
  ["the client holds back Korvet, which wins anyway", turn(300, 2, 0.9), turn(100, 3, 0.3), { ratio: 3, isMet: true }],
  ["the client holds back Korvet", turn(300, 2, 0.9), turn(200, 8, 0.5), { ratio: 1.5, cpuRatio: 4, isMet: true }],
  ["the client holds back both", turn(300, 2, 0.9), turn(100, 3, 0.9), { ratio: 3, cpuRatio: 1.5, isMet: false }],
])("a bar of throughput, when %s", (_, korvet, kafka, expected) => {
  const { ratio, cpuRatio, isMet } = judge(TWICE, [korvet], [kafka]);
  expect({ ratio, cpuRatio, isMet }).toEqual(expected);
});

test("an upper bound is judged by medians", () => {
  const bar = { peer: "Kafka", measure: "p99Ms", better: "lower", ratio: 0.7 };
  const turns = (...each) => each.map((p99Ms) => ({ p99Ms }));
  expect(judge(bar, turns(1, 7, 90), turns(10, 10, 10))).toMatchObject({ ratio: 0.7, isMet: true });
  expect(judge(bar, turns(1, 8, 8), turns(10, 10, 90))).toMatchObject({ ratio: 0.8, isMet: false });
});

test("a workload that was not measured has no verdict", () => {
  expect(verdictOf(TWICE, "load", () => ({}))).toBeUndefined();
});
