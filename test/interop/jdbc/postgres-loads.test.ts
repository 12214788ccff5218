// Cuts, snapshots, connections and interruptions, against a real PostgreSQL.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { jdbcRig, refusal } from "../../support/jdbc-rig.ts";
import { PostgresServer } from "../tools/postgres-server.ts";

const rig = await jdbcRig();
// Cuts follow from statistics, which must not change at a moment of the server's choosing.
const server = await PostgresServer.start({ config: { autovacuum: "off" } });
afterAll(() => server.remove());

beforeAll(() =>
  server.sql(`
    CREATE TABLE orders (id bigint PRIMARY KEY, bucket int, day date, at timestamptz, note text);
    INSERT INTO orders SELECT n, nullif(n % 100, 0), DATE '2024-01-01' + n % 366, TIMESTAMPTZ '2024-11-03 00:00Z' + n * interval '40 s', md5(n::text)
      FROM generate_series(1, 1000) n;
    CREATE TABLE skewed AS SELECT CASE WHEN n % 100 = 0 THEN n * 1000000000::int8 ELSE n END AS id, repeat('x', 100) AS pad
      FROM generate_series(1, 400000) n;
    ALTER TABLE skewed ADD PRIMARY KEY (id);
    CREATE TABLE keyless (id text);
    INSERT INTO keyless SELECT md5(n::text) FROM generate_series(1, 5000) n;
    CREATE SCHEMA "Sales Team";
    CREATE TABLE "Sales Team"."Orders" AS SELECT 1 AS id;
    CREATE VIEW recent AS SELECT * FROM orders WHERE id > 900;
    CREATE TABLE parted (id text, n int) PARTITION BY HASH (n);
    CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
    CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    INSERT INTO parted SELECT n, n FROM generate_series(1, 5000) n;
    CREATE MATERIALIZED VIEW summed AS SELECT bucket AS id FROM orders WHERE bucket > 0 GROUP BY 1`),
);

const from = (options: object) => ({ ...server.options, ...options });
const tally = async () => (await rig.rows("SELECT count(*)::INT AS n, count(DISTINCT id)::INT AS ids FROM t"))[0];
const factsOf = async (options: object) => (await (await rig.open(from(options))).source.plan()).facts;
const backends = "FROM pg_stat_activity WHERE application_name = 'korvet'";
const connections = async () => (await server.sql(`SELECT 1 ${backends}`)).length;

async function writer() {
  const client = await server.connect();
  onTestFinished(() => client.end());
  return client;
}

describe("cuts", () => {
  test.each([
    ["bucket", "1", "100", ["27", "51", "75"]],
    ["ID", "400", "404", ["401", "402", "403"]],
    ["orders.day", "2024-01-01", "31 Dec 2024", ["2024-04-02", "2024-07-02", "2024-10-01"]],
    [
      '"at"',
      "2024-11-03",
      "2024-11-03T03:00:00-05:00",
      ["2024-11-03 02:00:00", "2024-11-03 04:00:00", "2024-11-03 06:00:00"],
    ],
  ])("on %s with bounds are Spark's, and lose no row", async (partitionColumn, lowerBound, upperBound, cuts) => {
    const options = { dbtable: "orders", partitionColumn, lowerBound, upperBound, numPartitions: 4 };
    expect((await factsOf(options)).cuts).toEqual(cuts);
    const { counts } = await rig.load(from(options));
    expect(Math.min(...counts)).toBeGreaterThan(0);
    expect(await tally()).toEqual({ n: 1000, ids: 1000 });
  });

  test("that Korvet finds balance a skewed key, in more chunks than connections", async () => {
    const { counts, loading } = await rig.load(from({ dbtable: "skewed", numPartitions: 2 }));
    expect([counts.length, loading.concurrency]).toEqual([4, 2]);
    expect(Math.max(...counts)).toBeLessThan(1.4 * 100_000);
    expect(await tally()).toEqual({ n: 400_000, ids: 400_000 });
  });

  test.each([
    [{ dbtable: "orders", partitionColumn: "at" }, 1000, 3],
    [{ dbtable: "orders", partitionColumn: "bucket" }, 1000, 3],
    [{ dbtable: "keyless" }, 5000, 3],
    [{ dbtable: "parted" }, 5000, 3],
    [{ dbtable: "summed" }, 99, 1],
    [{ dbtable: "recent" }, 100, 1],
    [{ dbtable: '"Sales Team"."Orders"' }, 1, 1],
    [{ dbtable: "(SELECT id, random() AS r FROM orders) AS o", partitionColumn: "o.id" }, 1000, 3],
    [{ query: "SELECT id, id / 1000.0::float8 AS f FROM orders -- all", partitionColumn: "f" }, 1000, 3],
    [{ prepareQuery: "WITH few AS (SELECT 1 AS id)", query: "SELECT * FROM few;" }, 1, 1],
    [{ query: "SELECT id FROM orders WHERE false", partitionColumn: "id" }, 0, 1],
  ])("cover %j", async (options, n, chunks) => {
    const { counts } = await rig.load(from({ ...options, numPartitions: 3 }));
    expect(counts).toHaveLength(chunks);
    expect(Math.max(...counts)).toBeLessThanOrEqual((1.2 * n) / chunks);
    expect(await tally()).toEqual({ n, ids: n });
  });

  test("are listed by table, under names that are plain and unique", async () => {
    const { tables } = await factsOf({ tables: ["orders", '"Sales Team"."Orders"', "public.skewed"] });
    expect(Object.keys(tables)).toEqual(["public_orders", "sales_team_orders", "skewed"]);
    expect(tables).toMatchObject({
      public_orders: { cuts: [] },
      skewed: { partitionColumn: "id", resumesByChunk: true },
    });
  });

  test("are put to Spark as bounds, with no password", async () => {
    const url = `${server.url}?password=pg-secret&currentSchema=public`;
    const { source } = await rig.open({ url, user: "postgres", dbtable: "orders" });
    expect(await source.sparkOptions("orders")).toEqual({
      url: `${server.url}?currentSchema=public`,
      user: "postgres",
      dbtable: "orders",
      fetchsize: "10000",
      partitionColumn: "id",
      lowerBound: "1",
      upperBound: "1000",
      numPartitions: "4",
    });
    expect(source.tables).toMatchObject([
      { identity: `postgresql://127.0.0.1:${server.port}/postgres public.orders`, primaryKey: ["id"] },
    ]);
  });
});

describe("the snapshot", () => {
  test("is one for all chunks, while rows move between them", async () => {
    await server.sql("CREATE TABLE moving AS SELECT id, id AS place FROM generate_series(1, 1000) id");
    const client = await writer();
    let isLoading = true;
    const writing = (async () => {
      while (isLoading) await client.query("UPDATE moving SET place = (place + 337) % 1000");
    })();
    for (let round = 0; round < 5; round++) {
      await rig.load(from({ dbtable: "moving", partitionColumn: "place", numPartitions: 8 }));
      expect(await tally()).toEqual({ n: 1000, ids: 1000 });
      expect(await rig.rows("SELECT DISTINCT (place + 1000 - id) % 1000 FROM t")).toHaveLength(1);
    }
    isLoading = false;
    await writing;
  });

  test("can be another's, who is free once the load has begun", async () => {
    await server.sql("CREATE TABLE grown AS SELECT generate_series(1, 1000) AS id");
    const { source, begin } = await rig.open(from({ dbtable: "grown", partitionColumn: "id", numPartitions: 4 }));
    const exporter = await source.connectPostgres({ replication: true });
    const { rows } = await exporter.query("CREATE_REPLICATION_SLOT probe TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT");
    await server.sql("INSERT INTO grown VALUES (0), (2000)");
    const loading = await begin(undefined, { snapshotName: rows[0].snapshot_name, heldConnections: 1 });
    expect(await connections()).toBe(4);
    await exporter.end();
    await rig.drain(loading);
    expect(await tally()).toEqual({ n: 1000, ids: 1000 });
  });

  test("holds back TRUNCATE from its start, and is given up if one came first", async () => {
    await server.sql("CREATE TABLE emptied AS SELECT 1 AS id");
    const { begin } = await rig.open(from({ dbtable: "emptied" }));
    const loading = await begin();
    await expect(server.sql("SET lock_timeout = 50; TRUNCATE emptied")).rejects.toThrow("lock timeout");
    await loading.close();

    const exporter = await writer();
    await exporter.query("BEGIN ISOLATION LEVEL REPEATABLE READ");
    const [{ name }] = (await exporter.query("SELECT pg_export_snapshot() AS name")).rows;
    await server.sql("TRUNCATE emptied");
    await expect(begin(undefined, { snapshotName: name })).rejects.toThrow("truncated or rewritten");
  });

  test("is not read with the types of before an ALTER TABLE", async () => {
    await server.sql("CREATE TABLE widened (price numeric(5, 1))");
    const { begin } = await rig.open(from({ dbtable: "widened" }));
    await server.sql("ALTER TABLE widened ALTER price TYPE numeric(9, 4)");
    await expect(begin()).rejects.toMatchObject({ name: "Error", message: expect.stringContaining("changed") });
  });
});

describe("connections", () => {
  test.each([
    [1, 1],
    [3, 3],
    [1000, 16],
  ])("for numPartitions %i are never more than %i", async (numPartitions, limit) => {
    await server.sql(`CREATE ROLE held${limit} LOGIN PASSWORD 'x' CONNECTION LIMIT ${limit} IN ROLE pg_read_all_data`);
    const { loading, warnings } = await rig.load(
      from({ user: `held${limit}`, password: "x", dbtable: "orders", numPartitions }),
    );
    expect([loading.concurrency, warnings, await connections()]).toEqual([limit, [], 0]);
    expect(await tally()).toEqual({ n: 1000, ids: 1000 });
  });

  test("are fewer, with a warning, where the database has no room", async () => {
    await server.sql("CREATE ROLE cramped LOGIN PASSWORD 'x' CONNECTION LIMIT 1 IN ROLE pg_read_all_data");
    const { warnings } = await rig.load(from({ user: "cramped", password: "x", dbtable: "orders", numPartitions: 4 }));
    expect(warnings).toEqual([expect.stringMatching(/over 1 of 4 .*too many connections/)]);
    expect(await tally()).toEqual({ n: 1000, ids: 1000 });
  });

  const slow = {
    query: "SELECT n, repeat('x', 200) AS pad, pg_sleep((n / 5000) * 60) FROM generate_series(1, 5000) n",
  };
  const asleep = () => expect.poll(() => server.sql(`SELECT 1 ${backends} AND wait_event = 'PgSleep'`)).toHaveLength(1);

  test("that are killed fail with an error worth another try", async () => {
    const failure = rig.load(from(slow)).catch((error) => error);
    await asleep();
    await server.sql(`SELECT pg_terminate_backend(pid) ${backends}`);
    expect(await failure).toMatchObject({ code: "57P01" });
    expect(rig.spoolFiles()).toEqual([]);
  });

  test("end with the pipeline, and so do their queries", async () => {
    const { begin, abort } = await rig.open(from(slow));
    const failure = rig.drain(await begin()).catch((error) => error);
    await asleep();
    abort.abort(new Error("stopped"));
    expect(await failure).toMatchObject({ message: "stopped" });
    await expect.poll(connections).toBe(0);
    expect(rig.spoolFiles()).toEqual([]);
  });

  test("keep to queryTimeout, and not to the role's limit", async () => {
    await server.sql("CREATE ROLE hurried LOGIN PASSWORD 'x'; ALTER ROLE hurried SET statement_timeout = 500");
    const hurried = from({ user: "hurried", password: "x" });
    expect((await rig.load({ ...hurried, query: "SELECT pg_sleep(0.7)" })).counts).toEqual([1]);
    await expect(rig.load({ ...hurried, ...slow, queryTimeout: 1 })).rejects.toMatchObject(
      refusal(/:6: .*queryTimeout of 1 s/),
    );
  });
});

describe("an interrupted load", () => {
  async function interrupted(options: object) {
    const { begin, source } = await rig.open(from(options));
    const [load] = (await begin()).loads;
    await rig.emptyTable(load);
    await rig.store(load, 0);
    await source.close();
    return JSON.parse(JSON.stringify(load.plan));
  }
  const resumed = async (options: object, plan) => (await (await rig.open(from(options))).begin(plan)).loads[0];

  test("keeps its cuts on the key, though the table and the options have changed", async () => {
    await server.sql("CREATE TABLE resumed (id int PRIMARY KEY); INSERT INTO resumed SELECT generate_series(1, 1000)");
    const plan = await interrupted({ dbtable: "resumed", numPartitions: 4 });
    await server.sql("INSERT INTO resumed SELECT generate_series(1001, 9000)");
    const load = await resumed({ dbtable: "resumed", numPartitions: 2 }, plan);
    expect(load.plan).toEqual(plan);
    for (const chunk of [1, 2, 3]) await rig.store(load, chunk);
    expect(await tally()).toEqual({ n: 9000, ids: 9000 });

    expect((await resumed({ dbtable: "resumed", customSchema: "id BIGINT", numPartitions: 4 }, plan)).plan).not.toEqual(
      plan,
    );
  });

  test.each([
    ["uuid", "md5(n::text)::uuid"],
    ["bytea", "decode(md5(n::text), 'hex')"],
    ["char(40)", "md5(n::text)"],
    ['text COLLATE "und-x-icu"', "(ARRAY['a', 'B', 'é''', 'Z\\', '_😀'])[n % 5 + 1] || n"],
  ])("keeps its cuts on a key that starts with a %s, while rows move on disk", async (type, value) => {
    await server.sql(`DROP TABLE IF EXISTS worded; CREATE TABLE worded (k ${type}, id int, PRIMARY KEY (k, id));
      INSERT INTO worded SELECT ${value}, n FROM generate_series(1, 1000) n`);
    const options = { dbtable: "worded", numPartitions: 4 };
    const plan = await interrupted(options);
    await server.sql("UPDATE worded SET id = id WHERE id % 2 = 0");
    const loading = await (await rig.open(from(options))).begin(plan);
    const [load] = loading.loads;
    expect(load.plan).toEqual(plan);
    for (const chunk of [1, 2, 3]) expect(await rig.store(load, chunk)).toBe(250);
    expect(await tally()).toEqual({ n: 1000, ids: 1000 });

    await loading.close();
    await server.sql('ALTER TABLE worded ALTER k TYPE text COLLATE "C"');
    expect((await resumed(options, plan)).plan).not.toEqual(plan);
  });

  test("of a large table with a scattered key goes from pages to a few ranges of the key", async () => {
    await server.sql(`CREATE TABLE scattered (id uuid PRIMARY KEY);
      INSERT INTO scattered SELECT md5(n::text)::uuid FROM generate_series(1, 5000) n; ANALYZE scattered, orders`);
    const planOf = async (options: object, plan?) => {
      const { source, begin } = await rig.open(from(options));
      Object.assign(source.tables[0].stored, { bytes: 10 * 2 ** 30 });
      const [load] = (await begin(plan)).loads;
      await source.close();
      return load.plan;
    };
    const first = await planOf({ dbtable: "scattered" });
    expect(first).toMatchObject({ by: null });
    const byKey = { by: "id", cuts: { length: 15 } };
    expect(await planOf({ dbtable: "scattered" }, first)).toMatchObject(byKey);
    expect(await planOf({ dbtable: "scattered", partitionColumn: "id" })).toMatchObject(byKey);
    expect(await planOf({ dbtable: "orders" })).toMatchObject({ by: "id", cuts: { length: 39 } });
  });

  test.each([{ dbtable: "keyless" }, { dbtable: "orders", partitionColumn: "bucket", lowerBound: 1, upperBound: 99 }])(
    "starts over where a row could have changed its chunk: %j",
    async (options) => {
      const plan = await interrupted({ ...options, numPartitions: 4 });
      expect((await resumed({ ...options, numPartitions: 4 }, plan)).plan).not.toEqual(plan);
    },
  );
});

test.each([
  [{ password: "wrong-secret" }, /:4: .*refused the login/],
  [{ password: undefined }, /password is missing/],
  [{ url: server.url.replace(/postgres$/, "nowhere") }, /:2: .*"nowhere" does not exist/],
  [{ url: `${server.url}?sslmode=require` }, /:2: .*does not support SSL/],
  [{ dbtable: "ordres" }, /:5: Cannot read ordres: .*does not exist/],
  [{ dbtable: undefined, query: "SELECT 1) a; DROP TABLE orders; SELECT * FROM (SELECT 1" }, /multiple commands/],
  [{ dbtable: undefined, tables: ["orders", "public.orders"] }, /from one table/],
  [{ partitionColumn: "nope" }, /:6: partitionColumn nope is not a column/],
  [{ partitionColumn: "note" }, /:6: .*of type text/],
  [{ partitionColumn: "day", lowerBound: "01/02/2024", upperBound: "2025" }, /:7: .*one clear date/],
  [{ lowerBound: 5, upperBound: 1 }, /:6: lowerBound is above/],
  [{ dbtable: "keyless", lowerBound: 1, upperBound: 5 }, /no key/],
  [{ sessionInitStatement: "SELEKT" }, /:6: sessionInitStatement failed/],
])("%j is refused on opening", async (options, message) => {
  const error = await rig.open(from({ dbtable: "orders", ...options })).catch((thrown) => thrown);
  expect(error).toMatchObject(refusal(message));
  expect(error.message).not.toContain("secret");
});

test("currentSchema finds a table outside public", async () => {
  const url = `${server.url}?currentSchema=%22Sales%20Team%22,public`;
  expect(await rig.read(from({ url, dbtable: '"Orders"' }))).toEqual([{ id: 1 }]);
});
