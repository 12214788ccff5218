// Which records are in the log, and where.
import { groupBy } from "../../../../src/base/group-by.ts";
import { only } from "../history.ts";
import { type Anomaly, type Facts, nameOf, placeOf } from "./facts.ts";

export function lostSends({ final, acknowledged }: Facts) {
  const stored = new Set(final.uncommitted.map(nameOf));
  return acknowledged.filter((send) => !stored.has(nameOf(send)));
}

export function* acknowledgedAreKept(facts: Facts): Generator<Anomaly> {
  for (const send of lostSends(facts)) yield ["lost-write", `${nameOf(send)}, acknowledged at ${send.endMs}`];
  const committed = new Set(facts.final.committed.map(nameOf));
  for (const record of facts.final.uncommitted) {
    if (!facts.transactionOf(record.value) && !committed.has(nameOf(record))) yield ["hidden-record", nameOf(record)];
  }
}

export function* oneValueAtAnOffset({ acknowledged, read }: Facts): Generator<Anomaly> {
  for (const [place, records] of groupBy([...acknowledged, ...read], placeOf)) {
    const values = new Set(records.map(({ value }) => value));
    if (values.size > 1) yield ["inconsistent-offset", `${place} holds ${[...values].join(" and ")}`];
  }
}

export function* onceAndInOrder({ acknowledged, read }: Facts): Generator<Anomaly> {
  for (const [value, records] of groupBy([...acknowledged, ...read], ({ value }) => value)) {
    const places = new Set(records.map(placeOf));
    if (places.size > 1) yield ["duplicate", `${value} is at ${[...places].join(" and ")}`];
  }
  for (const sends of groupBy(acknowledged, ({ client, partition }) => `${client} ${partition}`).values()) {
    sends.sort((a, b) => a.number - b.number);
    for (const [at, send] of sends.entries()) {
      if (send.offset < sends[at - 1]?.offset) yield ["reordered", `${nameOf(send)} follows ${nameOf(sends[at - 1])}`];
    }
  }
}

export function* failedAreAbsent({ history, sends, read, polls, final, transactionOf }: Facts): Generator<Anomaly> {
  for (const record of read) {
    const send = sends.get(record.value);
    if (send?.partition !== record.partition) yield ["never-sent", nameOf(record)];
    else if (send.outcome === "failed") yield ["failed-but-read", `${nameOf(record)}, refused with ${send.error}`];
  }
  const asked = groupBy(only(history, "transaction", "unknown"), ({ client, number }) => `${client} ${number}`);
  const committedPolls = polls.filter(({ reads }) => reads !== "uncommitted");
  for (const { client, endMs, records } of [...committedPolls, { ...final, records: final.committed }]) {
    for (const record of records) {
      const transaction = transactionOf(record.value);
      if (!transaction) continue;
      const askedMs = asked.get(`${transaction.client} ${transaction.number}`)?.[0].endMs;
      if (transaction.outcome === "failed") yield ["aborted-read", `${client} read ${nameOf(record)}`];
      else if (endMs < askedMs) yield ["read-before-commit", `${client} read ${nameOf(record)}`];
    }
  }
}

export function* tableHasCommittedOnce({ history, final }: Facts): Generator<Anomaly> {
  for (const { records } of only(history, "table")) {
    const rows = groupBy(records, nameOf);
    const committed = new Set(final.committed.map(nameOf));
    for (const name of committed) if (!rows.has(name)) yield ["row-missing", name];
    for (const [name, { length }] of rows) {
      if (!committed.has(name)) yield ["row-not-committed", name];
      if (length > 1) yield ["row-repeated", name];
    }
  }
}
