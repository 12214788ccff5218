import { expect, test } from "vitest";
import { commitInTransaction } from "../../src/broker/transactional-offsets.ts";
import { abortedBetween } from "../../src/log/aborted.ts";
import { contentsOf } from "../support/partitions.ts";
import { SimulatedDisk } from "../support/simulated-disk.ts";
import { openBroker, transactionalId } from "./broker-rig.ts";

type Rig = Awaited<ReturnType<typeof openBroker>>;

const OUTCOMES = ["commit", "abort", "commit"] as const;
/** What readers may find: the committed transactions, by number, in both partitions, and the last as the offset. */
const NONE = { values: [[], []], offset: -1 };
const FIRST = { values: [["0"], ["0"]], offset: 0 };
const BOTH = {
  values: [
    ["0", "2"],
    ["0", "2"],
  ],
  offset: 2,
};

async function runTransactions(rig: Rig, bumpsEpoch: boolean, progress: { asked: number; answered: number }) {
  let producer = await rig.init();
  for (const [number, outcome] of OUTCOMES.entries()) {
    if (!bumpsEpoch) await rig.add(producer, [0, 1], ["g"]);
    const options = { ...producer, baseSequence: bumpsEpoch ? 0 : number };
    await Promise.all([0, 1].map((index) => rig.produce(index, String(number), options, bumpsEpoch)));
    const topics = [{ name: "t", partitions: [{ partition: 0, offset: number, leaderEpoch: -1, metadata: "" }] }];
    const member = { groupId: "g", memberId: "", instanceId: null, generation: -1 };
    await commitInTransaction(rig.broker, { transactionalId, ...producer, ...member, addsGroup: bumpsEpoch, topics });
    if (outcome === "commit") progress.asked++;
    producer = await rig.end(producer, outcome, bumpsEpoch);
    if (outcome === "commit") progress.answered++;
  }
}

/** As a read_committed consumer sees the topic and the group. */
async function readCommitted({ topic, broker }: Rig) {
  const values = [];
  for (const index of [0, 1]) {
    const partition = topic.partition(index);
    const contents = (await contentsOf(partition)) as { values: Map<number, string> };
    const { stableOffset, endOffset } = partition.log;
    const aborted = await partition.log.abortedFinder()(0, endOffset);
    expect(stableOffset).toBe(endOffset);
    const isCommitted = ([offset, value]) =>
      /^\d$/.test(value) && abortedBetween(aborted, offset, offset + 1).length === 0;
    values.push([...contents.values].filter(isCommitted).map(([, value]) => value));
  }
  const request = { groupId: "g", topics: [{ name: "t", partitions: [0] }], requireStable: true };
  const [{ offset, error }] = (await broker.groups.fetchOffsets(request)).topics[0].partitions;
  expect(error).toBe("NONE");
  return { values, offset };
}

test.each([true, false])(
  "power lost at any step leaves each transaction whole (an epoch for each: %s)",
  async (bumpsEpoch) => {
    let unansweredCommits = 0;
    for (let step = 0, isDone = false; !isDone; step++) {
      const disk = new SimulatedDisk(step + 1);
      const before = await openBroker(disk);
      const progress = { asked: 0, answered: 0 };
      disk.operationsLeft = step;
      const finished = runTransactions(before, bumpsEpoch, progress).then(() => true);
      isDone = await Promise.race([finished, disk.powerLost.wait().then(() => false)]);
      const { asked, answered } = progress;
      disk.losePower();

      const after = await openBroker(disk, before.clock.nowMs() + 2000);
      for (const waitMs of [0, 0]) await after.pass(waitMs);
      const found = await readCommitted(after);
      expect([NONE, FIRST, BOTH].slice(answered, asked + 1), `at step ${step}`).toContainEqual(found);
      if (found.values[0].length > answered) unansweredCommits++;
    }
    expect(unansweredCommits).toBeGreaterThan(5);
  },
);

test("under relaxed durability, power lost after transactions have ended reopens none of them", async () => {
  for (let seed = 1; seed <= 20; seed++) {
    const disk = new SimulatedDisk(seed * 7919);
    const before = await openBroker(disk, undefined, "relaxed");
    await runTransactions(before, true, { asked: 0, answered: 0 });
    await before.pass(1000);
    disk.losePower();
    expect(await readCommitted(await openBroker(disk, before.clock.nowMs(), "relaxed"))).toEqual(BOTH);
  }
});
