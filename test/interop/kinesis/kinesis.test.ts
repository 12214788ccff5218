import { existsSync, readdirSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { aggregate } from "../../support/kpl.ts";
import { pipelineFile } from "../../support/pipeline-file.ts";
import { queryTable } from "../../support/tables.ts";
import { listen, serverOf, startKinesis } from "./server.ts";

const kinesis = await startKinesis();
afterAll(() => kinesis.stop());
beforeEach(() => {
  kinesis.intercept = () => undefined;
});

const ENV = { AWS_EC2_METADATA_DISABLED: "true", AWS_CONFIG_FILE: devNull, AWS_SHARED_CREDENTIALS_FILE: devNull };
const pipeline = (source, sink = {}) => pipelineFile({ ...kinesis.options, ...source }, sink, ENV);
const refusal = (type) => ({ status: 400, body: { __type: type, message: `planted ${type}` } });
const shardId = (index) => `shardId-${String(index).padStart(12, "0")}`;

function commitsIn(path) {
  const log = join(path, "_delta_log");
  return existsSync(log) ? readdirSync(log).filter((name) => /^\d+\.json$/.test(name)).length : 0;
}

test("across a split, a merge, faults and SIGKILL, each record lands once and each key's last one wins", async () => {
  const StreamName = "orders";
  const KEYS = 20;
  await kinesis.change("CreateStream", { StreamName, ShardCount: 2 });
  let [sent, calls] = [0, 0];
  const next = () => [`key${sent % KEYS}`, JSON.stringify({ id: sent % KEYS, n: sent++ })];
  const sameKey = ([key, data]) => [
    key,
    aggregate([
      [key, data.replace(/"n":/, '"extra":true,"n":-')],
      [key, data],
    ]),
  ];
  let extras = 0;
  async function produce() {
    await kinesis.put(StreamName, Array.from({ length: 100 }, next));
    await kinesis.put(StreamName, Array.from({ length: KEYS }, next).map(sameKey));
    extras += KEYS;
  }
  kinesis.intercept = (action, { ShardIterator }) => {
    if (action !== "GetRecords") return undefined;
    const empty = { status: 200, body: { Records: [], NextShardIterator: ShardIterator, MillisBehindLatest: 9000 } };
    return {
      2: empty,
      4: refusal("ExpiredIteratorException"),
      6: "drop",
      9: refusal("ProvisionedThroughputExceededException"),
    }[++calls % 11];
  };
  const source = { streamName: StreamName, maxFetchRecordsPerShard: 45 };
  const [appending, merging] = [pipeline(source), pipeline(source, { mergeKeys: ["id"] })];
  const changes = [
    () =>
      kinesis.change("SplitShard", { StreamName, ShardToSplit: shardId(0), NewStartingHashKey: String(2n ** 126n) }),
    () => kinesis.change("MergeShards", { StreamName, ShardToMerge: shardId(3), AdjacentShardToMerge: shardId(1) }),
  ];
  await produce();
  for (const change of changes) {
    const before = [appending, merging].map(({ path }) => commitsIn(path));
    const programs = [appending.start(), merging.start()];
    await change();
    await produce();
    await Promise.all(
      [appending, merging].map(async ({ path }, index) => {
        await programs[index].until("a commit", () => commitsIn(path) > before[index]);
        await programs[index].stop("SIGKILL");
      }),
    );
  }
  await Promise.all([appending.run("--once"), merging.run("--once")]);

  const counts =
    "count(*)::INT AS rows, count(DISTINCT (n, extra))::INT AS different, count(DISTINCT _shard_id)::INT AS shards";
  expect(await queryTable(appending.path, `SELECT ${counts} FROM t`)).toEqual([
    { rows: sent + extras, different: sent + extras, shards: 5 },
  ]);
  expect(await queryTable(merging.path, "SELECT id::INT AS id, n::INT AS n FROM t ORDER BY id")).toEqual(
    Array.from({ length: KEYS }, (_, id) => ({ id, n: sent - KEYS + id })),
  );
  expect(calls).toBeGreaterThan(11);
});

test("latest outlives a SIGKILL, raw gives Databricks' columns, and a stream made anew is refused", async () => {
  const stream = { StreamName: "clicks", ShardCount: 1 };
  await kinesis.change("CreateStream", stream);
  await kinesis.put("clicks", [["k", "before"]]);
  await sleep(1500);
  const { path, start, run, refusal } = pipeline({
    streamName: "clicks",
    initialPosition: "latest",
    valueFormat: "raw",
  });
  const program = start();
  await program.until("the start was stored", () => commitsIn(path) > 0);
  await program.stop("SIGKILL");
  await kinesis.put("clicks", [["k", "while down"]]);
  await sleep(1500);
  const { stderr } = await run("--once");
  expect(stderr).toMatch(/^Wrote 1 row[^\n]*\n$/);
  expect(await queryTable(path)).toEqual([
    {
      partitionKey: "k",
      data: "while down",
      stream: "clicks",
      shardId: shardId(0),
      sequenceNumber: expect.stringMatching(/^\d{56}$/),
      approximateArrivalTimestamp: expect.stringMatching(/^20\d\d-/),
    },
  ]);

  await kinesis.change("DeleteStream", { StreamName: "clicks" });
  expect(await refusal("--once")).toMatch(/There is no stream clicks in us-east-1/);
  await kinesis.change("CreateStream", stream);
  expect(await refusal("--once")).toMatch(/made anew.*--full-refresh/s);
});

test("two streams are read under an assumed role, and a refusal names the rights and no secret", async () => {
  for (const StreamName of ["a", "b"]) {
    await kinesis.change("CreateStream", { StreamName, ShardCount: 1 });
    await kinesis.put(StreamName, [["k", "{}"]]);
  }
  let asked: URLSearchParams;
  const sts = serverOf(async (body, _request, response) => {
    asked = new URLSearchParams(body);
    const keys =
      "<AccessKeyId>ASIAROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>";
    const result = `<AssumeRoleResult><Credentials>${keys}<Expiration>2099-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult>`;
    response.end(`<AssumeRoleResponse>${result}</AssumeRoleResponse>`);
  });
  onTestFinished(() => void sts.close());
  kinesis.intercept = (_action, _body, { authorization }) =>
    authorization.includes("ASIAROLE") ? undefined : refusal("AccessDeniedException");

  const denied = await pipeline({ streamName: "a" }).refusal("--plan");
  expect(denied).toMatch(/planted AccessDenied.*kinesis:GetRecords/s);
  expect(denied).not.toContain(kinesis.options.awsSecretKey);

  const role = {
    roleArn: "arn:aws:iam::123456789012:role/reader",
    roleExternalId: "x1",
    stsEndpoint: await listen(sts),
  };
  const { path, run } = pipeline({ streamName: "a, b", ...role });
  await run("--once");
  expect([asked.get("RoleArn"), asked.get("ExternalId")]).toEqual([role.roleArn, "x1"]);
  expect(await queryTable(path, "SELECT _stream FROM t ORDER BY 1")).toEqual([{ _stream: "a" }, { _stream: "b" }]);
});
