import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ASSIGNORS, electAssignor } from "./assignors.ts";

const topicsOf = (counts) => counts.map((partitionCount, n) => ({ id: `t${n}`, name: `t${n}`, partitionCount }));
const partitionsOf = (topics) =>
  topics.flatMap(({ id, partitionCount }) => Array.from({ length: partitionCount }, (_, n) => `${id}/${n}`));
const counts = (max) => fc.array(fc.integer({ min: 1, max }), { minLength: 1, maxLength: 4 });

/** Members with any subscriptions, and any earlier assignment. */
const groups = (maxPartitions, maxMembers) =>
  counts(maxPartitions)
    .map(topicsOf)
    .chain((topics) =>
      fc
        .tuple(
          fc.array(fc.subarray(topics), { minLength: 1, maxLength: maxMembers }),
          fc.infiniteStream(fc.nat(maxMembers)),
        )
        .map(([subscriptions, owners]) => {
          const before = partitionsOf(topics).map((key) => [key, owners.next().value]);
          return subscriptions.map((topics, n) => ({
            topics,
            previous: new Set(before.filter(([, owner]) => owner === n).map(([key]) => key)),
          }));
        }),
    );

describe.each(Object.entries(ASSIGNORS))("%s", (_name, assign) => {
  test("gives every partition to one of its subscribers, and changes nothing the second time", () => {
    fc.assert(
      fc.property(groups(20, 8), (members) => {
        const shares = assign(members);
        const wanted = partitionsOf([...new Set(members.flatMap(({ topics }) => topics))]);
        expect(shares.flatMap((share) => [...share]).sort()).toEqual(wanted.sort());
        for (const [n, share] of shares.entries())
          expect(partitionsOf(members[n].topics)).toEqual(expect.arrayContaining([...share]));
        expect(assign(members.map((member, n) => ({ ...member, previous: shares[n] })))).toEqual(shares);
      }),
    );
  });
});

test("uniform is as even as the best of all possible assignments", () => {
  const unevenness = (loads) => loads.reduce((sum, load) => sum + load ** 2, 0);
  fc.assert(
    fc.property(groups(3, 5), (members) => {
      let possible = [members.map(() => 0)];
      for (const topic of new Set(members.flatMap(({ topics }) => topics))) {
        for (let partition = 0; partition < topic.partitionCount; partition++) {
          const next = possible.flatMap((loads) =>
            members.flatMap(({ topics }, n) => (topics.includes(topic) ? [loads.with(n, loads[n] + 1)] : [])),
          );
          possible = [...new Map(next.map((loads) => [loads.join(), loads])).values()];
        }
      }
      expect(unevenness(ASSIGNORS.uniform(members).map(({ size }) => size))).toBe(
        Math.min(...possible.map(unevenness)),
      );
    }),
    { numRuns: 500 },
  );
});

test("uniform moves only what a newcomer gets, or what a leaver had", () => {
  fc.assert(
    fc.property(counts(30), fc.integer({ min: 2, max: 12 }), fc.nat(), (partitionCounts, size, pick) => {
      const topics = topicsOf(partitionCounts);
      const assign = (shares) => ASSIGNORS.uniform(shares.map((previous) => ({ topics, previous })));
      const before = assign(Array.from({ length: size }, () => new Set()));
      const grown = assign([...before, new Set()]);
      expect(grown.at(-1).size).toBe(Math.floor(partitionsOf(topics).length / (size + 1)));
      for (const [n, share] of before.entries()) expect([...share]).toEqual(expect.arrayContaining([...grown[n]]));
      const stayers = before.toSpliced(pick % size, 1);
      for (const [n, share] of assign(stayers).entries())
        expect([...share]).toEqual(expect.arrayContaining([...stayers[n]]));
    }),
  );
});

test("uniform gives a newcomer some of each topic", () => {
  const topics = topicsOf([4, 4]);
  const [, second] = ASSIGNORS.uniform(
    [new Set(partitionsOf(topics)), new Set()].map((previous) => ({ topics, previous })),
  );
  expect(second).toEqual(new Set(["t0/2", "t0/3", "t1/2", "t1/3"]));
});

test("range cuts like topics alike, into even consecutive ranges", () => {
  const topics = topicsOf([5, 5]);
  const shares = ASSIGNORS.range(
    [topics, topics.toReversed(), topics].map((topics) => ({ topics, previous: new Set() })),
  );
  expect(shares.map((share) => [...share].sort().join(" "))).toEqual([
    "t0/0 t0/1 t1/0 t1/1",
    "t0/2 t0/3 t1/2 t1/3",
    "t0/4 t1/4",
  ]);
});

test("the assignor that most members name is used", () => {
  expect([[null], [null, null, "range"], ["range", "uniform"]].map(electAssignor)).toEqual([
    "uniform",
    "range",
    "uniform",
  ]);
});
