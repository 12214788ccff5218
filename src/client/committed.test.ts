import { expect, test } from "vitest";
import { committedBatchTest } from "./committed.ts";

test("aborted transactions and markers are left out, and what lies between and after them is kept", () => {
  // One record a batch. Producer 1 commits, aborts, then commits; 2 aborts a transaction begun before the fetch.
  const log = [
    [1, "data", true],
    [2, "data", false],
    [1, "marker", false],
    [1, "data", false],
    [-1, "plain", true],
    [2, "marker", false],
    [1, "data", false],
    [1, "marker", false],
    [1, "data", true],
  ] as const;
  const isCommitted = committedBatchTest([
    { producerId: 1, firstOffset: 13 },
    { producerId: 2, firstOffset: 4 },
  ]);
  const kept = log.map(([producerId, kind], index) =>
    isCommitted({ endOffset: 11 + index, producerId, isControl: kind === "marker", isTransactional: kind !== "plain" }),
  );
  expect(kept).toEqual(log.map(([, , isKept]) => isKept));
});
