import { ListObjectsV2Command } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { MIB } from "../../../src/base/units.ts";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { startMinio } from "../tools/minio-server.ts";
import { type PythonSession, startSpark } from "../tools/python-session.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { FULL } from "../tools/tier.ts";

const MAX_MEMORY_BYTES = (FULL ? 256 : 24) * MIB;
const VALUE_BYTES = 8192;
const COUNT = (10 * MAX_MEMORY_BYTES) / VALUE_BYTES;
const PARTITIONS = 4;

let redis: RedisServer;
let minio: Awaited<ReturnType<typeof startMinio>>;
let spark: PythonSession;
let server: KorvetServer;

beforeAll(async () => {
  await Promise.all([
    RedisServer.start({ config: { maxmemory: String(MAX_MEMORY_BYTES) } }).then((started) => (redis = started)),
    startMinio().then((started) => (minio = started)),
    startSpark().then((started) => (spark = started)),
  ]);
  server = await KorvetServer.start({ ...minio.env, KORVET_REDIS_URI: redis.uri, KORVET_WAREHOUSE: minio.url });
});

afterAll(async () => {
  await Promise.all([spark?.stop(), server?.remove()]);
  await Promise.all([redis?.remove(), minio?.stop()]);
});

async function coldBytes() {
  const { Contents = [] } = await minio.client.send(
    new ListObjectsV2Command({ Bucket: minio.bucket, Prefix: "korvet.cold/" }),
  );
  return Contents.reduce((sum, { Size }) => sum + Size, 0);
}

async function topics(...args: string[]) {
  const program = korvet(["topics", ...args, "--bootstrap-server", server.bootstrap]);
  await program.exited;
  expect(program.child.exitCode, program.stderr).toBe(0);
}

test("a topic ten times Redis's maxmemory is written across two kills, and Spark reads it whole and from a time", async () => {
  // With local retention at its default, only the shortage of memory moves anything out.
  await topics("create", "big", "--partitions", String(PARTITIONS), "--set", "remote.storage.enable=true");
  await spark.eval(
    `
    value = lambda id: F.repeat(F.sha2(id.cast("string"), 256), value_bytes // 64).cast("binary")
    def read(**options):
        rows = spark.read.format("kafka").option("kafka.bootstrap.servers", bootstrap).option("subscribe", "big")
        rows = rows.options(**options).load().withColumn("id", F.col("key").cast("string").cast("long"))
        is_right = (F.col("value") == value(F.col("id"))).alias("is_right")
        return rows.select("id", "partition", "offset", F.unix_millis("timestamp").alias("ms"), is_right).cache()`,
    { bootstrap: server.bootstrap, value_bytes: VALUE_BYTES },
  );
  const writing = spark.eval(
    `
    rows = spark.range(0, count, 1, 1).select(F.col("id").cast("string").alias("key"), value(F.col("id")).alias("value"))
    options = {"kafka.bootstrap.servers": bootstrap, "kafka.batch.size": 262144, "kafka.buffer.memory": 8388608}
    rows.write.format("kafka").options(**options).option("topic", "big").save()`,
    { count: COUNT },
  );
  const killing = async () => {
    for (const times of [2, 5]) {
      await vi.waitUntil(async () => (await coldBytes()) > times * MAX_MEMORY_BYTES, {
        timeout: 600_000,
        interval: 100,
      });
      await server.kill();
      expect(await coldBytes()).toBeLessThan(8.5 * MAX_MEMORY_BYTES);
      await server.start();
    }
  };
  await Promise.all([writing, killing()]);
  expect(await coldBytes()).toBeGreaterThan(9 * MAX_MEMORY_BYTES);
  expect(await coldBytes()).toBeLessThan(10.3 * MAX_MEMORY_BYTES);

  const whole = await spark.eval(`
    whole = read(startingOffsets="earliest")
    ends = whole.groupBy("partition").agg((F.max("offset") + 1).alias("end")).collect()
    totals = whole.agg(F.count("*"), F.countDistinct("id"), F.count_if("is_right")).first()
    [*totals, sum(row.end for row in ends)]`);
  expect(whole).toEqual([COUNT, COUNT, COUNT, COUNT]);

  const [expected, found, missing] = await spark.eval(`
    ms = whole.where(F.col("id") == count // 2).first().ms
    firsts = whole.where(F.col("ms") >= ms).groupBy("partition").agg(F.min("offset").alias("first"))
    expected = whole.join(firsts, "partition").where("offset >= first").select(whole.columns)
    later = read(startingTimestamp=ms)
    [expected.count(), later.count(), expected.exceptAll(later).count()]`);
  expect([found, missing]).toEqual([expected, 0]);
  expect(found / COUNT).toBeCloseTo(0.5, 1);

  await topics("delete", "big");
  await expect.poll(coldBytes).toBe(0);
}, 1_200_000);
