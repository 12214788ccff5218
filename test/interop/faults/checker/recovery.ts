// What must follow the faults.
import { groupBy } from "../../../../src/base/group-by.ts";
import { type History, only } from "../history.ts";
import { type Anomaly, type Facts, nameOf, placeOf } from "./facts.ts";
import { lostSends } from "./records.ts";

/** The writers, and the partitions, that have had no success since the healing. */
export function notResumed(history: History) {
  const healedMs = only(history, "healed").at(-1)?.endMs ?? 0;
  const writes = history.flatMap((each) => {
    // A zombie's transactions never commit, and a broker that leads no partition takes no one-shot send.
    if (each.client.endsWith("zombie")) return [];
    if (each.type === "transaction" || each.type === "commit") return { ...each, name: each.client };
    if (each.type !== "send" || each.transaction) return [];
    return { ...each, name: each.client.includes("one-shot") ? `partition ${each.partition}` : each.client };
  });
  const hasResumed = ({ outcome, startMs }) => outcome === "ok" && startMs > healedMs;
  return [...groupBy(writes, ({ name }) => name)].flatMap(([name, own]) => (own.some(hasResumed) ? [] : name));
}

/** Each consumer, or group, with the first record that it has yet to read. */
export function notDrained({ polls, final }: Pick<Facts, "polls" | "final">) {
  return [...groupBy(polls, ({ client, reads }) => (reads === "group" ? "the group" : client))].flatMap(
    ([who, own]) => {
      const seen = new Set(own.flatMap(({ records }) => records.map(placeOf)));
      const expected = own[0].reads === "uncommitted" ? final.uncommitted : final.committed;
      const unseen = expected.find((record) => !seen.has(placeOf(record)));
      return unseen ? `${who} lacks ${nameOf(unseen)}` : [];
    },
  );
}

/** A new client has no dropped broker to wait for, so each stuck one needs a fault of its own to excuse it. */
function stuckWithoutFault(history: History) {
  const faults = [...only(history, "fault"), ...only(history, "rollback")];
  return only(history, "stuck").filter(({ client, endMs }, at, all) => {
    const bornMs = all.slice(0, at).findLast((earlier) => earlier.client === client)?.endMs ?? 0;
    return !faults.some((fault) => fault.endMs > bornMs && fault.startMs < endMs);
  });
}

/** The run waits a bounded time for each of these before it ends the history. */
export function* recovers(facts: Facts): Generator<Anomaly> {
  const { history } = facts;
  for (const name of notResumed(history)) yield ["not-resumed", name];
  for (const { client, startMs } of stuckWithoutFault(history)) yield ["stalled", `${client}, from ${startMs}`];
  for (const evidence of notDrained(facts)) yield ["not-drained", evidence];
  for (const { open } of only(history, "final")) if (open.length > 0) yield ["left-open", `partitions ${open.join()}`];
  for (const { client, endMs } of only(history, "crash")) yield ["crash", `${client}, before ${endMs}`];
}

export function* nothingIsHeld({ history }: Facts): Generator<Anomaly> {
  for (const { logged, endMs } of only(history, "hold")) yield ["held", `partitions ${logged.join()}, at ${endMs}`];
}

/** Where loss is allowed, it is still never silent, and an offset has one value in each epoch. */
export function* lossIsShown(facts: Facts): Generator<Anomaly> {
  const { history, sends, read } = facts;
  const [[rollback], holds] = [only(history, "rollback"), only(history, "hold")];
  const lost = lostSends(facts);
  const counted = Math.max(0, ...holds.map(({ lostRecords }) => lostRecords));
  if (counted < lost.length) yield ["loss-not-counted", `the metric has ${counted} of ${lost.length}`];
  for (const partition of new Set(lost.map((send) => send.partition))) {
    if (!holds.some(({ healthStatus }) => healthStatus === 503)) yield ["loss-but-healthy", `partition ${partition}`];
    if (!holds.some(({ logged }) => logged.includes(partition))) yield ["loss-not-logged", `partition ${partition}`];
    const records = read.filter((record) => record.partition === partition);
    const earlier = records.filter(({ value }) => sends.get(value)?.endMs < rollback?.startMs);
    const oldEpoch = earlier.reduce((highest, { epoch }) => Math.max(highest, epoch), -1);
    const stale = records.find(({ value, epoch }) => sends.get(value)?.startMs > rollback?.endMs && epoch <= oldEpoch);
    if (stale) yield ["epoch-not-raised", `${nameOf(stale)} has epoch ${stale.epoch}`];
  }
  for (const [place, records] of groupBy(read, (record) => `${placeOf(record)} in epoch ${record.epoch}`)) {
    if (new Set(records.map(({ value }) => value)).size > 1) yield ["inconsistent-offset", place];
  }
}
