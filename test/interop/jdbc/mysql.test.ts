import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { sparkType } from "../../../src/delta/schema.ts";
import { jdbcRig, refusal } from "../../support/jdbc-rig.ts";
import { TcpProxy } from "../../support/tcp-proxy.ts";
import { MysqlServer } from "../tools/mysql-server.ts";

const rig = await jdbcRig();
const server = await MysqlServer.start([
  "--default-time-zone=+05:30",
  "--sql-mode=",
  "--cte-max-recursion-depth=1000000",
]);
afterAll(() => server.remove());

const series = (count: number) => `WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count})`;
const from = (options: object) => ({ ...server.options, ...options });
const tally = async () => (await rig.rows("SELECT count(*)::INT AS n, count(DISTINCT id)::INT AS ids FROM t"))[0];

beforeAll(() =>
  server.sql(`
    CREATE TABLE orders (id bigint unsigned PRIMARY KEY, place int, at timestamp(6) NULL);
    INSERT INTO orders ${series(1000)} SELECT n, n, IF(n % 10, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n HOUR, NULL) FROM s;
    CREATE TABLE skewed (id bigint PRIMARY KEY, pad char(100));
    INSERT INTO skewed ${series(300_000)} SELECT IF(n % 100, n, n * 1000000000), REPEAT('x', 100) FROM s;
    ANALYZE TABLE skewed`),
);

describe("values", () => {
  async function stored(type: string, value: string, options = {}) {
    await server.sql(`DROP TABLE IF EXISTS one; CREATE TABLE one (v ${type}); INSERT INTO one VALUES (${value})`);
    const { schema } = await rig.load(from({ dbtable: "one", ...options }));
    return [sparkType(schema.fields[0].type), (await rig.rows("SELECT v::VARCHAR AS v FROM t"))[0].v];
  }

  test.each([
    ["bigint unsigned", "18446744073709551615", "DECIMAL(20,0)", "18446744073709551615"],
    ["bigint(25) zerofill", "7", "DECIMAL(20,0)", "7"],
    ["decimal(65, 30)", "-1.5", "STRING", `-1.5${"0".repeat(29)}`],
    ["decimal(38, 2) unsigned", `${"9".repeat(36)}.01`, "DECIMAL(38,2)", `${"9".repeat(36)}.01`],
    ["float", "16777215", "FLOAT", "16777215.0"],
    ["double", "0.1e0 + 0.2e0", "DOUBLE", "0.30000000000000004"],
    ["double(20, 2)", "1.25", "DOUBLE", "1.25"],
    ["timestamp(6)", "'2024-01-01 05:30:00.000001'", "TIMESTAMP", "2024-01-01 00:00:00.000001+00"],
    ["datetime(6)", "'2024-01-01 05:30:00.000001'", "TIMESTAMP", "2024-01-01 05:30:00.000001+00"],
    ["time(6)", "'-838:59:58.5'", "TIMESTAMP", "1969-11-27 01:00:01.5+00"],
    ["text", "CONCAT('a', CHAR(0), '\"\\r\\n\\\\😀')", "STRING", 'a\0"\r\n\\😀'],
    ["varchar(9) CHARACTER SET latin1", "'é€'", "STRING", "é€"],
    ["varchar(9) COLLATE utf8mb4_bin", "''", "STRING", ""],
    ["varbinary(9)", "X'00FF'", "BINARY", "\\x00\\xFF"],
    ["json", `'{"n": 12345678901234567890}'`, "STRING", '{"n": 12345678901234567890}'],
  ])("a %s of %s is kept", async (type, value, deltaType, text) => {
    expect(await stored(type, value)).toEqual([deltaType, text]);
  });

  test.each([
    ["date", "'0000-00-00'", "zeroDateTimeBehavior=CONVERT_TO_NULL", "DATE", null],
    ["datetime", "0", "zeroDateTimeBehavior=convertToNull", "TIMESTAMP", null],
    ["year", "0", "yearIsDateType=false", "SMALLINT", "0"],
    ["tinyint(1)", "5", "tinyInt1isBit=false", "TINYINT", "5"],
  ])("a %s of %s is refused without %s", async (type, value, property, ...expected) => {
    await expect(stored(type, value)).rejects.toMatchObject(refusal(/Column v has the value/, /in the URL|to the URL/));
    expect(await stored(type, value, { url: `${server.url}?${property}` })).toEqual(expected);
  });
});

describe("chunks", () => {
  test("balance a skewed key", async () => {
    const { counts, warnings } = await rig.load(from({ dbtable: "shop.`skewed`", numPartitions: 3 }));
    expect(Math.max(...counts)).toBeLessThan((1.2 * 300_000) / counts.length);
    expect([counts.length > 3, warnings, await tally()]).toEqual([true, [], { n: 300_000, ids: 300_000 }]);
  });

  test.each([{}, { lowerBound: "2024-01-10", upperBound: "2024-01-20 12:00" }])(
    "on a timestamp keep NULLs: %j",
    async (bounds) => {
      const { counts } = await rig.load(
        from({ dbtable: "orders", partitionColumn: "at", numPartitions: 4, ...bounds }),
      );
      expect([counts.filter(Boolean).length, await tally()]).toEqual([4, { n: 1000, ids: 1000 }]);
    },
  );

  test("see one moment, while rows move between them", async () => {
    const client = await server.connect();
    onTestFinished(() => client.end());
    let isLoading = true;
    const writing = (async () => {
      while (isLoading) await client.query("UPDATE orders SET place = (place + 337) % 1000");
    })();
    for (let round = 0; round < 5; round++) {
      const { warnings } = await rig.load(from({ dbtable: "orders", partitionColumn: "place", numPartitions: 8 }));
      expect([warnings, await tally()]).toEqual([[], { n: 1000, ids: 1000 }]);
      expect(await rig.rows("SELECT DISTINCT (place + 1000 - id) % 1000 FROM t")).toHaveLength(1);
    }
    isLoading = false;
    await writing;
  });

  test.each([
    ["varchar(40)", "CONCAT(ELT(n % 5 + 1, 'a', 'B', 'é''', 'Z\\\\', '_😀'), n)", 4],
    ["char(40) CHARACTER SET latin1", "CONCAT(ELT(n % 5 + 1, 'a', 'B', 'å', 'Z', '€'), n)", 4],
    ["varchar(40) COLLATE utf8mb4_bin", "CONCAT(ELT(n % 3 + 1, 'a', 'B', 'é'), n)", 4],
    ["binary(16)", "UNHEX(LEFT(SHA2(n, 256), 32))", 4],
    ["enum('z', 'm', 'a', 'q')", "n % 4 + 1", 1],
  ])("on a key that starts with a %s follow its collation", async (type, value, chunks) => {
    await server.sql(`DROP TABLE IF EXISTS worded; CREATE TABLE worded (k ${type}, id int, PRIMARY KEY (k, id));
      INSERT INTO worded ${series(1000)} SELECT ${value}, n FROM s`);
    const { counts } = await rig.load(from({ dbtable: "worded", numPartitions: 4 }));
    expect([counts, await tally()]).toEqual([Array(chunks).fill(1000 / chunks), { n: 1000, ids: 1000 }]);
  });

  test.each([
    ["orders", 3, /Lock wait timeout.*is cut on its key id/],
    ["(SELECT * FROM orders) o", 1, /is read in one chunk/],
  ])("of %s are not cut on a column that may change, if no lock is had", async (dbtable, chunks, warning) => {
    const client = await server.connect();
    onTestFinished(() => client.end());
    await client.query("BEGIN; UPDATE orders SET place = 0 WHERE id = 1");
    const { begin, warnings } = await rig.open(from({ dbtable, partitionColumn: "place", numPartitions: 3 }));
    const loading = await begin();
    expect(await rig.drain(loading)).toHaveLength(chunks);
    expect(loading.concurrency).toBe(chunks);
    expect([warnings(), await tally()]).toEqual([[expect.stringMatching(warning)], { n: 1000, ids: 1000 }]);
  });

  test.each([1, 3])("are read by a user who may only SELECT, over %i connections", async (limit) => {
    await server.sql(
      `CREATE USER r${limit} IDENTIFIED BY 'x' WITH MAX_USER_CONNECTIONS ${limit}; GRANT SELECT ON shop.* TO r${limit}`,
    );
    const { loading } = await rig.load(
      from({ user: `r${limit}`, password: "x", dbtable: "orders", numPartitions: limit }),
    );
    expect([loading.concurrency, await tally()]).toEqual([limit, { n: 1000, ids: 1000 }]);
  });
});

test.each(["REQUIRED", "DISABLED"])("a connection lost among the rows fails the chunk, with TLS %s", async (mode) => {
  const proxy = await TcpProxy.start({ targetPort: server.port });
  onTestFinished(() => proxy.close());
  const url = `jdbc:mysql://127.0.0.1:${proxy.port}/shop?sslMode=${mode}&allowPublicKeyRetrieval=true`;
  let bytes = 0;
  proxy.onReply = (chunk) => ((bytes += chunk.length) > 1_000_000 ? "cut" : "forward");
  await expect(rig.load(from({ url, query: "SELECT * FROM skewed" }))).rejects.toMatchObject({ name: "Error" });
  expect(rig.spoolFiles()).toEqual([]);
});

test("a query that is killed fails the chunk, and one under way ends with the pipeline", async () => {
  const query = "SELECT *, SLEEP((id = 200001) * 60) AS nap FROM skewed";
  const sleepers = () => server.sql("SELECT id AS id FROM performance_schema.processlist WHERE state = 'User sleep'");
  for (const isKilled of [true, false]) {
    const { begin, abort, source } = await rig.open(from({ query }));
    const failure = rig.drain(await begin()).catch((error) => error);
    await expect.poll(sleepers).toHaveLength(1);
    if (isKilled) await server.sql(`KILL ${Number((await sleepers())[0].id)}`);
    else abort.abort(new Error("stopped"));
    expect(await failure).toMatchObject(isKilled ? { name: "Error" } : { message: "stopped" });
    await source.close();
  }
});

test("the catalog tells which columns allow NULL and have a default", async () => {
  await server.sql(`CREATE TABLE defaults (id int PRIMARY KEY DEFAULT 1, bare int, word char(4) DEFAULT 'NULL',
    made datetime DEFAULT CURRENT_TIMESTAMP)`);
  const { source } = await rig.open(from({ dbtable: "defaults" }));
  expect(source.tables[0].stored.defaulted.toSorted()).toEqual(["made", "word"]);
});

test("the certificate is checked as sslMode says", async () => {
  const open = (query: string) => rig.open(from({ url: `${server.url}?${query}`, dbtable: "orders" }));
  const ca = `serverSslCert=${join(server.data, "ca.pem")}`;
  await open(`sslMode=VERIFY_CA&${ca}`);
  await expect(open("sslMode=VERIFY_CA")).rejects.toMatchObject(refusal(/self.signed/));
  await expect(open("verifyServerCertificate=true")).rejects.toMatchObject(refusal(/self.signed/));
  await expect(open(`sslMode=VERIFY_IDENTITY&${ca}`)).rejects.toMatchObject(refusal(/IP: 127.0.0.1 is not in/));
});

test.each([
  [{ password: "wrong-secret" }, /:4: .*refused the login/],
  [{ url: server.url.replace("shop", "nowhere") }, /:2: .*Unknown database/],
  [{ dbtable: "ordres" }, /:5: .*doesn't exist/],
  [{ sessionInitStatement: "SET nonsense = 1" }, /:6: sessionInitStatement failed/],
])("%j is refused on opening", async (options, message) => {
  await expect(rig.open(from({ dbtable: "orders", ...options }))).rejects.toMatchObject(refusal(message));
});
