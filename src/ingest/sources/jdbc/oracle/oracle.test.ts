// Against a stand-in for the driver's connections, which gives values as node-oracledb does. No real server has run this SQL.
import { Readable } from "node:stream";
import oracledb from "oracledb";
import { afterAll, beforeEach, expect, test, vi } from "vitest";
import { jdbcRig, refusal } from "../../../../../test/support/jdbc-rig.ts";

let server;
const failure = (code: string) => Object.assign(new Error(`${code}: it failed`), { code });

async function execute(sql: string) {
  const code = server.failures.find(([words]) => sql.includes(words))?.[1];
  if (code) throw failure(code);
  if (sql.includes("all_tables")) return { rows: [["SHOP", "ORDERS", "1000", "50"]] };
  if (sql.includes("all_constraints")) return { rows: [["ID"]] };
  if (sql.includes("all_tab_columns")) return { rows: [] };
  if (/SYSTEM_CHANGE_NUMBER|current_scn/.test(sql)) return { rows: [[String(++server.scn)]] };
  return { metaData: server.columns };
}

function queryStream(sql: string) {
  server.reads.push(sql);
  return Readable.from(server.rows());
}

const driver = oracledb as { getConnection(config: object): Promise<unknown> };
const getConnection = vi.spyOn(driver, "getConnection").mockImplementation(async () => {
  if (server.loginError) throw server.loginError;
  return { execute, queryStream, break: async () => {}, close: async () => {} };
});
afterAll(() => getConnection.mockRestore());

const column = (name, dbType, precision?, scale?) => ({
  name,
  dbType,
  dbTypeName: dbType.columnTypeName,
  precision,
  scale,
});

beforeEach(() => {
  const columns = [column("ID", oracledb.DB_TYPE_NUMBER, 10, 0), column("AT", oracledb.DB_TYPE_DATE)];
  server = { columns, rows: () => [], reads: [], failures: [], scn: 9_007_199_254_740_992n };
});

const rig = await jdbcRig();
const source = { url: "jdbc:oracle:thin:@//127.0.0.1/shop", user: "me", password: "p", dbtable: "orders" };
const halves = { lowerBound: 0, upperBound: 100, numPartitions: 2 };

test.each([
  ["NUMBER", 38, 0, "TO_CHAR(\"ID\", 'TM9')", "9".repeat(38), "decimal(38,0)", "9".repeat(38)],
  ["NUMBER", 0, -127, "TM9", "-.5", "decimal(38,10)", "-0.5000000000"],
  ["NUMBER", 5, -2, "TM9", "1234500", "decimal(7,0)", "1234500"],
  ["BINARY_DOUBLE", 0, 0, '"ID"', Number.NEGATIVE_INFINITY, "double", "-inf"],
  ["DATE", 0, 0, "SYYYY-MM-DD HH24:MI:SS'", "2024-01-31 18:30:01", "timestamp", "2024-01-31 18:30:01+00"],
  [
    "TIMESTAMP_TZ",
    6,
    0,
    "SYS_EXTRACT_UTC",
    "2024-01-31 18:30:01.000001000",
    "timestamp",
    "2024-01-31 18:30:01.000001+00",
  ],
  ["INTERVAL_DS", 2, 6, 'TO_CHAR("ID")', "+01 02:03:04.5", "string", "+01 02:03:04.5"],
  ["BLOB", 0, 0, '"ID"', Buffer.from([255]), "binary", "\\xFF"],
  ["NCLOB", 0, 0, '"ID"', "é\n", "string", "é\n"],
])("a %s(%i, %i) is asked for with %s and kept", async (type, precision, scale, select, given, deltaType, text) => {
  Object.assign(server, {
    columns: [column("ID", oracledb[`DB_TYPE_${type}`], precision, scale)],
    rows: () => [[given], [null]],
  });
  expect((await rig.load(source)).schema.fields[0].type).toBe(deltaType);
  expect(await rig.rows("SELECT ID::VARCHAR AS id FROM t")).toEqual([{ id: text }, { id: null }]);
  expect(server.reads).toEqual([expect.stringContaining(select)]);
});

test.each([
  ["NUMBER", ".33333333333333333333"],
  ["NUMBER", "1E-100"],
  ["DATE", "-0044-03-15 00:00:00"],
  ["TIMESTAMP", "2024-01-31 18:30:01.000000001"],
])("a %s of %s is refused", async (type, given) => {
  Object.assign(server, { columns: [column("ID", oracledb[`DB_TYPE_${type}`], 0, -127)], rows: () => [[given]] });
  await expect(rig.load(source)).rejects.toMatchObject(refusal(/Column ID has the value/));
});

test("every chunk is as of one SCN, and after ORA-01555 the same chunks are as of a new one", async () => {
  const first = await (await rig.open({ ...source, ...halves })).begin();
  await rig.drain(first);
  server.rows = function* () {
    yield ["1", null];
    throw failure("ORA-01555");
  };
  await expect(rig.store(first.loads[0], 1)).rejects.toMatchObject({ name: "Error", code: "ORA-01555" });

  server.rows = () => [];
  const [second] = (await (await rig.open({ ...source, ...halves })).begin(first.loads[0].plan)).loads;
  expect(second.plan).toEqual(first.loads[0].plan);
  await rig.store(second, 1);
  expect(server.reads.map((sql) => sql.split(" FROM ")[1])).toEqual([
    'orders AS OF SCN 9007199254740993 WHERE "ID" < 50 OR "ID" IS NULL',
    'orders AS OF SCN 9007199254740993 WHERE "ID" >= 50',
    'orders AS OF SCN 9007199254740993 WHERE "ID" >= 50',
    'orders AS OF SCN 9007199254740994 WHERE "ID" >= 50',
  ]);
});

test("ORA-01555 needs a person where the load could only start over", async () => {
  server.rows = function* () {
    yield ["1", null];
    throw failure("ORA-01555");
  };
  const byTime = { partitionColumn: "at", lowerBound: "2024", upperBound: "2025", numPartitions: 2 };
  await expect(rig.load({ ...source, ...byTime })).rejects.toMatchObject(refusal(/did not last/, /primary key/));
  expect(server.reads[0]).toContain(`"AT" < TO_DATE('2024-07-02 00:00:00', 'YYYY-MM-DD HH24:MI:SS') OR "AT" IS NULL`);
});

test("without the right to flashback, it reads the present and says so", async () => {
  server.failures = [
    ["DBMS_FLASHBACK", "ORA-00904"],
    ["AS OF SCN", "ORA-01031"],
  ];
  const { warnings } = await rig.load({ ...source, ...halves });
  expect(warnings).toEqual([expect.stringMatching(/ORA-01031.*FLASHBACK/)]);
  expect(server.reads.join()).not.toContain("AS OF");
});

const DESCRIPTOR = "(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=127.0.0.1)(PORT=1521))(CONNECT_DATA=(SID=ORCL)))";

test.each([
  ["@127.0.0.1/shop.example", { connectString: "tcp://127.0.0.1:1521/shop.example" }],
  ["@127.0.0.1:1521:ORCL", { connectString: DESCRIPTOR }],
  [`@${DESCRIPTOR}`, { connectString: DESCRIPTOR }],
  [
    "@tcps://127.0.0.1:2484/shop?wallet_location=/w",
    { connectString: "tcps://127.0.0.1:2484/shop", walletLocation: "/w", sslServerDNMatch: true },
  ],
  [
    "scott/tiger@shop_high?TNS_ADMIN=/w",
    { connectString: "shop_high", configDir: "/w", user: "scott", password: "tiger" },
  ],
])("%s reaches the driver", async (rest, config) => {
  await rig.open({ url: `jdbc:oracle:thin:${rest}`, dbtable: "orders" });
  expect(getConnection).toHaveBeenLastCalledWith(expect.objectContaining(config));
});

test("errors that need a person name their option", async () => {
  server.columns = [column("PIC", oracledb.DB_TYPE_BFILE)];
  await expect(rig.open(source)).rejects.toMatchObject(refusal(/PIC is of type BFILE/));
  server.failures = [["FROM orders", "ORA-00942"]];
  await expect(rig.open(source)).rejects.toMatchObject(refusal(/:5: .*ORA-00942/));
  server.loginError = failure("ORA-01017");
  await expect(rig.open(source)).rejects.toMatchObject(refusal(/:4: .*ORA-01017/));
});
