import fc from "fast-check";
import { expect, test } from "vitest";
import { CODECS } from "../../src/records/layout.ts";
import { RETENTION_MS, Rig, type Written } from "./rig.ts";

const anyKey = fc.constantFrom("a", "b", "c", "d", "e", "f", "", "-a", "-b", "-c", "-");
const anyWrite = fc.record({
  keys: fc.array(anyKey, { minLength: 1, maxLength: 6 }),
  timesMs: fc.array(fc.nat(1e13), { minLength: 6, maxLength: 6 }),
  codec: fc.constantFrom(...CODECS),
  producerId: fc.constantFrom(-1, -1, 1, 2),
});
const anyEnd = fc.record({ producerId: fc.constantFrom(1, 2), outcome: fc.constantFrom("commit", "abort") });
const anyRound = fc.record({
  steps: fc.array(fc.oneof(anyWrite, anyEnd), { maxLength: 12 }),
  waitMs: fc.constantFrom(0, RETENTION_MS / 2, RETENTION_MS),
  maxKeys: fc.constantFrom(1, 3, 100),
  restarts: fc.boolean(),
});

async function play(rig: Rig, { steps, waitMs, restarts }) {
  for (const step of steps) await (step.keys ? rig.write(step.keys, step) : rig.end(step.producerId, step.outcome));
  await rig.clock.advance(waitMs);
  if (restarts) await rig.restart();
}

const isCommitted = ({ key, transaction }: Written) =>
  key !== undefined && (!transaction || transaction.outcome === "commit");

/** Compaction with no batches, segments or limit on memory. */
class Model {
  readonly removed = new Set<number>();
  readonly #horizons = new Map<number, number>();
  #cleanOffset = 0;
  #cleanedAtMs = 0;

  clean(written: Written[], endOffset: number, nowMs: number) {
    const left = () => written.slice(0, endOffset).filter(({ offset }) => !this.removed.has(offset));
    const pending = left()
      .map(({ offset }) => this.#horizons.get(offset))
      .filter((atMs) => atMs > this.#cleanedAtMs);
    if (endOffset === this.#cleanOffset && (pending.length === 0 || Math.max(...pending) > nowMs)) return;
    this.#cleanOffset = endOffset;
    this.#cleanedAtMs = nowMs;

    const latest = new Map(left().flatMap((each) => (isCommitted(each) ? [[each.key, each]] : [])));
    for (const each of written.slice(0, endOffset)) {
      const { offset, key, isTombstone, transaction } = each;
      const isMarker = key === undefined;
      if ((isMarker || isTombstone) && !this.#horizons.has(offset)) this.#horizons.set(offset, nowMs + RETENTION_MS);
      const isNeeded = isMarker && transaction && left().some((o) => o !== each && o.transaction === transaction);
      const isExpired = this.#horizons.get(offset) <= nowMs && !isNeeded;
      if (isExpired || (!isMarker && latest.get(key) !== each)) this.removed.add(offset);
    }
  }
}

test("compaction leaves what a naive model leaves, and lookups by time find it", async () => {
  let removedCount = 0;
  const property = fc.asyncProperty(fc.array(anyRound, { minLength: 4, maxLength: 8 }), async (rounds) => {
    const rig = await Rig.start();
    const model = new Model();
    for (const round of rounds) {
      await play(rig, round);
      const ends = rig.stored.sealed.map(({ endOffset }) => endOffset);
      model.clean(rig.written, ends.findLast((end) => end <= rig.stableOffset) ?? 0, rig.clock.nowMs());
      await rig.compact(round.maxKeys);

      const found = await rig.read();
      // A marker that has ended a segment may outlive its horizon. Once merged, the next clean takes it.
      const isSpared = ({ key, offset }: Written) =>
        key === undefined && model.removed.has(offset) && ends.includes(offset + 1);
      expect(found.filter((each) => !isSpared(each)).map(({ offset }) => offset)).toEqual(
        rig.written.map(({ offset }) => offset).filter((offset) => !model.removed.has(offset)),
      );
      const timed = found.map(({ offset, timestampMs }) => ({ offset, timestampMs }));
      const firstFrom = (timeMs) => timed.find(({ timestampMs }) => timestampMs >= timeMs);
      expect(await rig.log.firstAtOrAfter(5e12)).toEqual(firstFrom(5e12));
      expect(await rig.log.latestByTime()).toEqual(firstFrom(Math.max(...timed.map((each) => each.timestampMs))));
      rig.expectNoStrayFiles();
    }
    removedCount += model.removed.size;
  });
  await fc.assert(property, { numRuns: 60 });
  expect(removedCount).toBeGreaterThan(500);
});

/** Crashes during cleans that run beside trims, then reads the table that a consumer would build. */
function survivesCrashes(numRuns: number, ignoresSyncs = false) {
  const anyCrash = fc.record({ operations: fc.noBias(fc.nat(120)), trims: fc.option(fc.nat(9), { freq: 2 }) });
  const anyLives = fc.array(fc.tuple(anyRound, anyCrash), { minLength: 4, maxLength: 6 });
  const property = fc.asyncProperty(fc.noBias(fc.nat()), anyLives, async (seed, lives) => {
    const rig = await Rig.start({}, seed);
    for (const [round, { operations, trims }] of lives) {
      await play(rig, round);
      Object.assign(rig.disk, { operationsLeft: operations, ignoresSyncs });
      const trimming = trims !== null && rig.log.deleteBefore(Math.floor((rig.stableOffset * trims) / 10));
      await Promise.race([Promise.all([rig.compact(round.maxKeys), trimming]), rig.disk.powerLost.wait()]);
      rig.disk.ignoresSyncs = false;
      await rig.restart();

      const tableOf = (records: Written[]) =>
        [...new Map(records.filter(isCommitted).map((each) => [each.key, each])).values()]
          .flatMap(({ isTombstone, offset }) => (isTombstone ? [] : offset))
          .sort((a, b) => a - b);
      expect(tableOf(await rig.read())).toEqual(tableOf(rig.written.slice(rig.log.startOffset)));
      rig.expectNoStrayFiles();
    }
  });
  return fc.assert(property, { numRuns, endOnFailure: ignoresSyncs });
}

test("power loss at any step loses no key, brings back no deleted one and leaks no file", () => survivesCrashes(80));

test("that check fails on a disk that ignores the syncs of a clean", async () => {
  await expect(survivesCrashes(80, true)).rejects.toThrow("Property failed");
});
