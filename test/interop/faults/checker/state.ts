// Transactions, and what a broker keeps beside its logs.
import { groupBy } from "../../../../src/base/group-by.ts";
import { only } from "../history.ts";
import { type Anomaly, type Facts, highestBefore, idOf } from "./facts.ts";

export function* transactionsAreWhole(facts: Facts): Generator<Anomaly> {
  const { history, sends, transactions, transactionOf, committedValues } = facts;
  const committed = new Set();
  for (const [transaction, values] of groupBy(sends.keys(), transactionOf)) {
    if (!transaction) continue;
    const id = idOf(transaction.client, transaction.number);
    const count = values.filter((value) => committedValues.has(value)).length;
    if (count > 0) committed.add(transaction);
    if (count > 0 && count < values.length) yield ["torn-transaction", `${id} has ${count} of ${values.length}`];
    if (count === 0 && transaction.outcome === "ok") yield ["lost-transaction", id];
  }

  for (const [group, own] of groupBy(transactions.values(), ({ client }) => client)) {
    const done = own.filter((each) => committed.has(each));
    const floorAt = highestBefore(done.map(({ endMs, number }) => ({ endMs, level: number })));
    for (const { number, startMs } of only(history, "offset").filter(({ client }) => client === group)) {
      if (number < floorAt(startMs))
        yield ["records-without-offset", `${idOf(group, floorAt(startMs))}, at ${startMs}`];
      if (number > 0 && !committed.has(transactions.get(idOf(group, number)))) {
        yield ["offset-without-records", idOf(group, number)];
      }
    }
  }

  for (const { client, startMs } of only(history, "stale", "ok")) yield ["stale-accepted", `${client}, at ${startMs}`];
}

export function* recordsSurvive({ history, commits, final }: Facts): Generator<Anomaly> {
  for (const [group, own] of groupBy(commits.values(), ({ client }) => client)) {
    const done = own.filter(({ outcome }) => outcome === "ok");
    const floorAt = highestBefore(done.map(({ endMs, number }) => ({ endMs, level: number })));
    for (const { number, startMs } of only(history, "offset").filter(({ client }) => client === group)) {
      const commit = commits.get(idOf(group, number));
      // One that got no answer may take effect after later ones.
      if (commit?.outcome === "unknown") continue;
      if (number < floorAt(startMs)) yield ["lost-commit", `${idOf(group, floorAt(startMs))}, at ${startMs}`];
      if (number > 0 && !commit) yield ["never-committed", idOf(group, number)];
    }
  }
  for (const { name } of only(history, "topic", "ok")) if (!final.topics.includes(name)) yield ["lost-topic", name];
  for (const { name } of only(history, "acl", "ok")) if (!final.acls.includes(name)) yield ["lost-acl", name];
  for (const [id, { length }] of groupBy(only(history, "producer-id"), ({ name }) => name)) {
    if (length > 1) yield ["producer-id-reissued", id];
  }
}
