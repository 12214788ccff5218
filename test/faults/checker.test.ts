import { expect, test } from "vitest";
import { check } from "../interop/faults/checker/check.ts";
import { tooFew } from "../interop/faults/checker/coverage.ts";

const op = (type, client, startMs, more = {}) => {
  return { type, client, startMs, endMs: startMs + 1, outcome: "ok", ...more };
};
const at = (offset, value, epoch = 1) => ({ partition: 0, offset, value, epoch });
const send = (client, startMs, number, record, more = {}) =>
  op("send", client, startMs, { ...record, number, ...more });
const ends = (startMs, end, stable) => op("ends", "probe", startMs, { ends: [{ partition: 0, end, stable }] });

const [A, B, T1, T2, ABORTED, C] = [at(0, "a"), at(1, "b"), at(2, "t1"), at(3, "t2"), at(5, "aborted"), at(7, "c")];
const [ALL, COMMITTED] = [
  [A, B, T1, T2, ABORTED, C],
  [A, B, T1, T2, C],
];

/** A sound history, by name, in order. */
const SOUND = {
  a: send("producer", 0, 1, A),
  b: send("producer", 2, 2, B),
  refused: send("producer", 4, 3, at(undefined, "refused"), { outcome: "failed" }),
  unanswered: send("producer", 4, 4, at(undefined, "unanswered"), { outcome: "unknown" }),
  t1: send("transactor", 10, 1, T1, { transaction: 1 }),
  t2: send("transactor", 10, 2, T2, { transaction: 1 }),
  asked: op("transaction", "transactor", 12, { number: 1, outcome: "unknown" }),
  committed: op("transaction", "transactor", 14, { number: 1 }),
  abortedSend: send("transactor", 20, 3, ABORTED, { transaction: 2 }),
  aborted: op("transaction", "transactor", 22, { number: 2, outcome: "failed" }),
  offset: op("offset", "transactor", 30, { number: 1 }),
  healed: op("healed", "test", 5),
  c: send("producer", 40, 5, C),
  commit1: op("commit", "committer", 40, { number: 1 }),
  commit2: op("commit", "committer", 42, { number: 2 }),
  committerOffset: op("offset", "committer", 44, { number: 2 }),
  topic: op("topic", "admin", 40, { name: "made" }),
  acl: op("acl", "admin", 40, { name: "made" }),
  id: op("producer-id", "admin", 40, { name: "7" }),
  stale: op("stale", "zombie", 40, { outcome: "failed" }),
  reader: op("poll", "reader", 50, { reads: "committed", records: COMMITTED }),
  dirtyReader: op("poll", "dirty", 50, { reads: "uncommitted", records: ALL }),
  member: op("poll", "member", 50, { reads: "group", records: [...COMMITTED, B] }),
  ends: ends(60, 8, 8),
  table: op("table", "test", 70, { records: COMMITTED }),
  final: op("final", "final", 80, {
    uncommitted: ALL,
    committed: COMMITTED,
    open: [],
    topics: ["made"],
    acls: ["made"],
  }),
};

/** Changes the fields of named operations, or adds operations under new names. */
const changed = (changes, base: object = SOUND) =>
  Object.keys({ ...base, ...changes }).map((name) => ({ ...base[name], ...changes[name] }));
const without = (records, gone) => records.filter((record) => record !== gone);

test.each([
  ["as it is", {}],
  [
    "with a commit that got no answer",
    {
      committed: { outcome: "unknown" },
      later: op("transaction", "transactor", 45, { number: 3 }),
      x: send("transactor", 45, 4, at(8, "x"), { transaction: 3 }),
      ...everywhere(at(8, "x")),
    },
  ],
  ["with a client that a fault left stuck", { fault: op("fault", "cut", 1), stuck: op("stuck", "transactor", 3) }],
  [
    "with two clients that one fault left stuck",
    { fault: op("fault", "cut", 1), stuck: op("stuck", "transactor", 3), also: op("stuck", "reader", 6) },
  ],
  ["with an acknowledgement that has no offset", { b: { offset: null } }],
  ["with a send that got no answer and landed", everywhere(at(8, "unanswered"))],
  [
    "with an unanswered offset commit that came late",
    { commit1: { outcome: "unknown" }, committerOffset: { number: 1 } },
  ],
  ["with a low end that was asked for before the write was answered", { ends: ends(40.5, 7, 7) }],
])("a sound history has no anomaly, %s", (_, changes) => {
  expect(check(changed(changes))).toEqual({});
});

/** One more committed record, which everyone has read. */
function everywhere(record) {
  const [all, committed] = [ALL, COMMITTED].map((records) => [...records, record]);
  return {
    reader: { records: committed },
    dirtyReader: { records: all },
    member: { records: committed },
    table: { records: committed },
    ends: ends(60, 9, 9),
    final: { uncommitted: all, committed },
  };
}

test.each<[string, object]>([
  ["lost-write", { final: { uncommitted: without(ALL, B) } }],
  ["lost-write", { final: { uncommitted: [A, at(1, "b "), ...ALL.slice(2)] } }],
  ["lost-write", { b: { offset: null }, final: { uncommitted: without(ALL, B) } }],
  ["hidden-record", { final: { committed: without(COMMITTED, B) } }],
  ["inconsistent-offset", { reader: { records: [A, at(1, "unanswered")] } }],
  ["duplicate", everywhere(at(8, "c"))],
  ["reordered", { a: { number: 2 }, b: { number: 1 } }],
  ["never-sent", everywhere(at(8, "stranger"))],
  ["failed-but-read", everywhere(at(8, "refused"))],
  ["aborted-read", { reader: { records: ALL } }],
  ["aborted-read", { final: { committed: ALL } }],
  ["read-before-commit", { reader: { endMs: 11.5 } }],
  ["poll-skip", { reader: { records: without(COMMITTED, B) } }],
  ["poll-rewind", { again: op("poll", "dirty", 55, { reads: "uncommitted", records: [C] }) }],
  ["read-but-gone", { dirtyReader: { records: [...ALL, at(8, "unanswered")] } }],
  ["read-but-gone", { member: { records: [...COMMITTED, at(8, "unanswered")] } }],
  ["end-fell", { ends: ends(45, 7, 7) }],
  ["end-fell", { earlier: ends(55, 9, 8) }],
  ["stable-fell", { ends: ends(60, 8, 5) }],
  ["torn-transaction", { final: { committed: without(COMMITTED, T2) } }],
  ["lost-transaction", { final: { committed: [A, B, C] } }],
  ["records-without-offset", { offset: { number: 0 } }],
  ["offset-without-records", { offset: { number: 2 } }],
  ["stale-accepted", { stale: { outcome: "ok" } }],
  ["lost-commit", { committerOffset: { number: 1 } }],
  ["never-committed", { committerOffset: { number: 3 } }],
  ["lost-topic", { final: { topics: [] } }],
  ["lost-acl", { final: { acls: [] } }],
  ["producer-id-reissued", { again: SOUND.id }],
  ["not-resumed", { healed: { endMs: 20 } }],
  ["stalled", { stuck: op("stuck", "transactor", 3) }],
  [
    "stalled",
    { fault: op("fault", "cut", 1), stuck: op("stuck", "transactor", 3), again: op("stuck", "transactor", 6) },
  ],
  ["not-drained", { reader: { records: [A] } }],
  ["not-drained", { member: { records: without(COMMITTED, B) } }],
  ["left-open", { final: { open: [0] } }],
  ["crash", { crash: op("crash", "broker-0", 3) }],
  ["held", { hold: op("hold", "test", 3, { logged: [0], healthStatus: 503, lostRecords: 1 }) }],
  ["row-missing", { table: { records: without(COMMITTED, B) } }],
  ["row-repeated", { table: { records: [...COMMITTED, B] } }],
  ["row-not-committed", { table: { records: ALL } }],
])("finds %s", (kind, changes) => {
  expect(Object.keys(check(changed(changes)))).toContain(kind);
});

const AFTER = at(1, "c", 2);
const ROLLED_BACK = {
  a: SOUND.a,
  b: SOUND.b,
  rollback: op("rollback", "test", 10),
  hold: op("hold", "test", 12, { logged: [0], healthStatus: 503, lostRecords: 1 }),
  healed: op("healed", "test", 14),
  c: send("producer", 20, 3, AFTER),
  reader: op("poll", "reader", 30, { reads: "committed", records: [A, B, AFTER] }),
  final: { ...SOUND.final, uncommitted: [A, AFTER], committed: [A, AFTER] },
};

test.each([
  [[], {}],
  [["loss-but-healthy"], { hold: { healthStatus: 200 } }],
  [["loss-not-counted"], { hold: { lostRecords: 0 } }],
  [["loss-not-logged"], { hold: { logged: [1] } }],
  [["epoch-not-raised", "inconsistent-offset"], { reader: { records: [A, B, at(1, "c")] } }],
])("under relaxed durability, finds %j", (kinds, changes) => {
  expect(Object.keys(check(changed(changes, ROLLED_BACK), "relaxed"))).toEqual(kinds);
});

test("a run in which a client did nothing is too thin", () => {
  expect(tooFew(changed({}))).toContain("idempotent sends, librdkafka");
  expect(tooFew(changed({ a: { client: "librdkafka-producer" } }))).not.toContain("idempotent sends, librdkafka");
});
