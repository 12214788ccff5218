import { expect, test } from "vitest";
import { hastyClock } from "../../../../test/support/hasty-clock.ts";
import { aggregate } from "../../../../test/support/kpl.ts";
import { SourceRig } from "../../../../test/support/source-rig.ts";
import { optionsOf, testDuck } from "../../../../test/support/workshop.ts";
import { unpacked } from "./aggregates.ts";
import { kinesisSettingsOf } from "./kinesis-options.ts";
import { kinesisSource } from "./kinesis-source.ts";

const duck = await testDuck();
const HOUR_MS = 3_600_000;
const failure = (name) => Object.assign(new Error(name), { name });

/** A stream in memory, for the faults that a local server does not have. Sequence numbers differ only past 2^53. */
class FakeKinesis {
  readonly region = "test-1";
  readonly clock = hastyClock(Date.UTC(2026, 0, 1));
  readonly rig = new SourceRig(duck, this.clock);
  readonly shards = new Map();
  readonly calls = [];
  createdMs = 1;
  /** May throw, or give a page in place of the true one. */
  onPage = (_shardId, _iterator) => undefined;
  #sequence = 10n ** 55n - 3n;

  shard(id, parents = []) {
    for (const parent of parents) this.shards.get(parent).isClosed = true;
    this.shards.set(id, { id, parents, isClosed: false, records: [] });
    return this;
  }

  put(id, ...values) {
    for (const value of values) {
      const data = Buffer.isBuffer(value) ? value : Buffer.from(`{"n":${value}}`);
      const record = { sequence: String(++this.#sequence), arrivalMs: this.nowMs(), partitionKey: "k", data };
      this.shards.get(id).records.push(record);
    }
    return this;
  }

  pass(hours) {
    return new Promise((resolve) => this.clock.after(hours * HOUR_MS, resolve));
  }

  async ingest(typed = {}, how = {}) {
    await this.rig.run(
      kinesisSource(optionsOf({ streamName: "s", ...typed }), {}, () => this),
      how,
    );
    return this.rig.schema?.fields.some(({ name }) => name === "n") ? this.rig.column("n::INT") : [];
  }

  nowMs = () => this.clock.nowMs();
  close() {}

  async describe() {
    const shards = [...this.shards.values()].reverse().map((shard) => ({ ...shard }));
    return { createdMs: this.createdMs, retentionMs: 24 * HOUR_MS, shards };
  }

  async iterator(_stream, id, { at, sequence, timeMs }) {
    const from = at === "after" ? BigInt(sequence) + 1n : BigInt(sequence ?? 0);
    return `${id} ${from} ${timeMs ?? 0}`;
  }

  async page(_stream, iterator, limit) {
    const [id, from, timeMs] = iterator.split(" ");
    this.calls.push({ id, atMs: this.nowMs() });
    const planted = this.onPage(id, iterator);
    if (planted) return planted;
    const shard = this.shards.get(id);
    const left = shard.records.filter((it) => BigInt(it.sequence) >= BigInt(from) && it.arrivalMs >= Number(timeMs));
    const records = left.slice(0, limit);
    const next = records.length > 0 ? `${id} ${BigInt(records.at(-1).sequence) + 1n} 0` : iterator;
    return { records, next: shard.isClosed && left.length <= limit ? undefined : next, behindMs: 0 };
  }
}

test("both parents of a merge are drained before their child, however slow one is", async () => {
  const kinesis = new FakeKinesis().shard("root").put("root", 1, 2).shard("a", ["root"]).shard("b", ["root"]);
  kinesis.put("a", 3).put("b", 4, 5, 6).shard("ab", ["a", "b"]).put("ab", 7);
  let throttles = 3;
  kinesis.onPage = (id) => {
    if (id === "b" && throttles-- > 0) throw failure("ProvisionedThroughputExceededException");
  };
  expect(await kinesis.ingest({ maxRecordsPerFetch: 1 })).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(await kinesis.put("ab", 8).ingest()).toEqual([1, 2, 3, 4, 5, 6, 7, 8]);
});

test("a split while it runs is followed", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1);
  kinesis.onPage = () => {
    if (kinesis.calls.length === 3) kinesis.put("a", 2).shard("b", ["a"]).put("b", 3);
  };
  const isStopping = () => kinesis.calls.filter(({ id }) => id === "b").length > 1;
  expect(await kinesis.ingest({}, { once: false, isStopping })).toEqual([1, 2, 3]);
});

test("expired iterators, throttling and empty pages lose nothing, within five calls a second", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1, 2, 3, 4, 5);
  kinesis.onPage = (_id, next) => {
    const count = kinesis.calls.length;
    if (count === 2 || count === 9) throw failure("ExpiredIteratorException");
    if (count === 4) throw failure("KMSThrottlingException");
    return count === 1 || count === 6 || count === 7 ? { records: [], next, behindMs: 5000 } : undefined;
  };
  expect(await kinesis.ingest({ maxRecordsPerFetch: 1 })).toEqual([1, 2, 3, 4, 5]);
  const gapsMs = kinesis.calls.slice(1).map(({ atMs }, index) => atMs - kinesis.calls[index].atMs);
  expect(Math.min(...gapsMs)).toBeGreaterThanOrEqual(200);
  expect(gapsMs[3]).toBeGreaterThanOrEqual(1000);
});

test("a commit may end inside an aggregate, and the next run takes the rest", async () => {
  const packed = aggregate([2, 3, 4, 5, 6].map((n) => [`key${n % 2}`, `{"n":${n}}`]));
  const kinesis = new FakeKinesis().shard("a").put("a", 1, packed, 7);
  const isStopping = () => kinesis.calls.length > 0;
  expect(await kinesis.ingest({ maxFetchRecordsPerShard: 3 }, { isStopping })).toEqual([1, 2, 3]);
  expect(await kinesis.ingest({ maxFetchRecordsPerShard: 2 })).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(Math.max(...kinesis.rig.commits.slice(1))).toBe(2);
  expect((await kinesis.rig.column("_partition_key || _sub_sequence_number")).join()).toBe(
    "k0,key00,key11,key02,key13,key04,k0",
  );
});

test("a damaged aggregate is one record, as it came", () => {
  const data = aggregate([["k", "x".repeat(300)]]);
  expect(unpacked({ partitionKey: "a", data })).toEqual([{ partitionKey: "k", data: Buffer.alloc(300, "x") }]);
  data[20] ^= 1;
  expect(unpacked({ partitionKey: "a", data })).toEqual([{ partitionKey: "a", data }]);
});

test("latest is stored before anything is read, so a restart skips nothing", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1);
  await kinesis.pass(1);
  kinesis.onPage = () => {
    throw failure("InternalFailure");
  };
  await expect(kinesis.ingest({ initialPosition: "LATEST" })).rejects.toThrow("InternalFailure");
  kinesis.onPage = () => undefined;
  await kinesis.put("a", 2).shard("b", ["a"]).put("b", 3).pass(1);
  expect(await kinesis.ingest({ initialPosition: "latest" })).toEqual([2, 3]);
});

test("a full refresh from latest reads all that the stream has", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1);
  await kinesis.pass(1);
  expect(await kinesis.ingest({ initialPosition: "latest" }, { isRefresh: true })).toEqual([1]);
});

test("one run ends although producers go on", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 0, 0, 0);
  kinesis.onPage = () => void kinesis.put("a", 1, 1);
  expect((await kinesis.ingest({ maxRecordsPerFetch: 1 })).slice(0, 4)).toEqual([0, 0, 0, 1]);
});

test("one run reads a child whole, however long its parent took", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1).shard("b", ["a"]).put("b", 2, 3);
  kinesis.onPage = (_id, next) => (kinesis.calls.length < 9 ? { records: [], next, behindMs: 0 } : undefined);
  expect(await kinesis.ingest({ maxRecordsPerFetch: 1 })).toEqual([1, 2, 3]);
});

test("no more than eight pages are in hand, and every shard gets its turn", async () => {
  const kinesis = new FakeKinesis();
  for (let n = 0; n < 40; n++) kinesis.shard(`s${n}`).put(`s${n}`, n);
  await kinesis.ingest({}, { isStopping: () => true });
  expect(kinesis.calls).toHaveLength(8);
  expect(new Set(await kinesis.ingest()).size).toBe(40);
});

test("a stream that was made anew is refused", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1);
  await kinesis.ingest();
  kinesis.createdMs++;
  await expect(kinesis.ingest()).rejects.toMatchObject({ fix: expect.stringContaining("--full-refresh") });
});

test("a pause longer than the retention is a loss, unless the last record taken is still there", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1);
  await kinesis.ingest();
  await kinesis.put("a", 2).pass(25);
  expect(await kinesis.ingest()).toEqual([1, 2]);

  await kinesis.put("a", 3).pass(25);
  kinesis.shards.get("a").records = [];
  await expect(kinesis.put("a", 4).ingest()).rejects.toThrow(
    /keeps records for 24 hours, and a was read only up to 2026-01-02/,
  );
  expect(await kinesis.ingest({ failOnDataLoss: false })).toEqual([1, 2, 4]);
  expect(kinesis.rig.messages).toMatch(/has expired unread/);
  expect(await kinesis.ingest()).toEqual([1, 2, 4]);
});

test("a quiet stream is no loss, and a finished shard leaves the position when it expires", async () => {
  const kinesis = new FakeKinesis().shard("a").put("a", 1).shard("b", ["a"]);
  await kinesis.ingest();
  await kinesis.pass(20);
  await kinesis.ingest();
  expect(Object.keys(kinesis.rig.position.s.shards).sort()).toEqual(["a", "b"]);
  await kinesis.pass(20);
  kinesis.shards.delete("a");
  expect(await kinesis.put("b", 2).ingest()).toEqual([1, 2]);
  expect(Object.keys(kinesis.rig.position.s.shards)).toEqual(["b"]);

  await kinesis.put("b", 3).shard("c", ["b"]).pass(25);
  kinesis.shards.delete("b");
  await expect(kinesis.ingest()).rejects.toThrow(/b was read only up to/);
});

test("options", () => {
  const read = (typed) => kinesisSettingsOf(optionsOf({ streamName: "s", ...typed }), undefined);
  const times = ['{"at_timestamp": "06/25/2020 10:23:45 UTC"}', { AT_TIMESTAMP: "2020-06-25T12:23:45+02:00" }];
  for (const initialPosition of times) expect(read({ initialPosition }).start).toBe(Date.UTC(2020, 5, 25, 10, 23, 45));
  const streamARN = "arn:aws:kinesis:eu-west-1:123456789012:stream/a";
  expect(read({ streamName: undefined, streamARN }).access.region).toBe("eu-west-1");
  expect(read({ streamName: "a, b" }).streams).toEqual(["a", "b"]);
  expect(() => read({ streamName: streamARN, region: "us-east-1" })).toThrow(/in us-east-1 and in eu-west-1/);
  expect(() => read({ streamName: undefined })).toThrow(/streamName is missing/);
  expect(() => read({ initialPosition: "at_timestamp" })).toThrow(/not a position/);
  expect(() => read({ awsSecretKey: "x" })).toThrow(/go together/);
  expect(() => read({ endpointUrl: "localhost:4566" })).toThrow(/test.yaml:3: endpointUrl is not the URL/);
  expect(() => read({ consumerMode: "efo" })).toThrow(/no enhanced fan-out/);
});
