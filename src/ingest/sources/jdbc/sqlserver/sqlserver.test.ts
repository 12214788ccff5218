// Against a stand-in for the driver, which gives values as tedious does. No real server has run this SQL.
import { EventEmitter } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { jdbcRig, refusal } from "../../../../../test/support/jdbc-rig.ts";

let server;

class Request extends EventEmitter {
  isPaused = false;
  sql;
  callback;
  constructor(sql, callback) {
    super();
    Object.assign(this, { sql, callback });
  }
  pause = () => (this.isPaused = true);
  resume = () => (this.isPaused = false);
}

class Connection extends EventEmitter {
  isClosed = false;
  constructor(config) {
    super();
    server.configs.push(config);
  }
  connect = (callback) => callback(server.loginError);
  close() {
    this.isClosed = true;
    this.emit("end");
  }
  async execSqlBatch(request) {
    server.statements.push(request.sql);
    await nextTurn();
    try {
      for (const row of answer(request.sql)) {
        while (request.isPaused && !this.isClosed) await nextTurn();
        if (this.isClosed) throw new Error("Connection closed before request completed.");
        request.emit(
          "row",
          row.map((value) => ({ value })),
        );
      }
      request.callback();
    } catch (error) {
      request.callback(error);
    }
  }
}

vi.doMock("tedious", () => ({ Connection, Request }));

function answer(sql: string) {
  if (sql.includes("describe_first_result_set")) return server.columns.map((column) => [...column, null]);
  if (sql.includes("sys.tables")) return [["dbo", "Orders", "1000", "8192"]];
  if (sql.includes("is_primary_key")) return server.key;
  if (sql.includes("NTILE")) return server.quantiles;
  if (sql.includes("snapshot_isolation_state")) return [[server.hasSnapshots ? 1 : 0]];
  if (sql.includes("WHERE 1 = 0") && server.probeError) throw server.probeError;
  return /^SELECT (\[|CONVERT)/.test(sql) ? server.rows() : [];
}

beforeEach(() => {
  server = { configs: [], statements: [], columns: [["id", "int", 10, 0]], rows: () => [], hasSnapshots: true };
  Object.assign(server, { key: [["id", "int", null, "CLUSTERED"]], quantiles: [[1], [50]] });
});

const rig = await jdbcRig();
const source = {
  url: "jdbc:sqlserver://127.0.0.1;databaseName=shop",
  user: "me",
  password: "p",
  dbtable: "dbo.Orders",
};
const reads = () => server.statements.filter((sql) => /^SELECT (\[|CONVERT)/.test(sql));

test.each([
  ["bigint", 19, 0, "[id]", "9007199254740993", "9007199254740993"],
  ["bit", 1, 0, "[id]", true, "true"],
  ["real", 24, 0, "[id]", Math.fround(1.1), "1.1"],
  ["decimal", 38, 4, "CONVERT(varchar(50), [id], 0)", `${"9".repeat(34)}.0001`, `${"9".repeat(34)}.0001`],
  ["money", 19, 4, "CONVERT(varchar(50), [id], 2)", "-0.0001", "-0.0001"],
  [
    "datetime2",
    27,
    7,
    "CONVERT(varchar(50), [id], 121)",
    "2024-01-31 18:30:00.1234560",
    "2024-01-31 18:30:00.123456+00",
  ],
  ["datetimeoffset", 29, 2, "SWITCHOFFSET([id], '+00:00')", "2024-01-31 18:30:00.1200000", "2024-01-31 18:30:00.12+00"],
  ["time", 16, 7, "CONVERT(varchar(50), [id], 121)", "18:30:00.0000010", "1970-01-01 18:30:00.000001+00"],
  ["varbinary", 0, 0, "[id]", Buffer.from([0, 255]), "\\x00\\xFF"],
  ["nvarchar", 0, 0, "[id]", 'a,"b"\r\n', 'a,"b"\r\n'],
  ["varchar", 0, 0, "[id]", "", ""],
])("a %s(%i, %i) is asked for as %s and kept", async (type, precision, scale, select, given, text) => {
  Object.assign(server, { columns: [["id", type, precision, scale]], rows: () => [[given], [null]] });
  expect(await rig.read(source, "SELECT id::VARCHAR AS id FROM t")).toEqual([{ id: text }, { id: null }]);
  expect(reads()).toEqual([expect.stringContaining(select)]);
});

test("a tenth of a microsecond is cut only if customSchema says so", async () => {
  Object.assign(server, { columns: [["id", "datetime2", 27, 7]], rows: () => [["2024-01-31 18:30:00.1234567"]] });
  await expect(rig.load(source)).rejects.toMatchObject(refusal(/1234567/, /microseconds with TIMESTAMP/));
  const cut = await rig.read({ ...source, customSchema: "id TIMESTAMP" }, "SELECT id::VARCHAR AS id FROM t");
  expect(cut).toEqual([{ id: "2024-01-31 18:30:00.123456+00" }]);
});

const byDay = { partitionColumn: "day", lowerBound: "2024-01-01", upperBound: "2024-01-03", numPartitions: 2 };

test("cuts are dates that no language misreads, and each session has a snapshot", async () => {
  server.columns.push(["day", "date", 10, 0]);
  const { warnings } = await rig.load({ ...source, ...byDay, stablePartitionColumn: true });
  expect(reads().map((sql) => sql.split(" WHERE ")[1])).toEqual([
    "[day] < CONVERT(date, '2024-01-02', 121) OR [day] IS NULL",
    "[day] >= CONVERT(date, '2024-01-02', 121)",
  ]);
  expect(server.statements.filter((sql) => sql.includes("LEVEL SNAPSHOT"))).toHaveLength(2);
  expect(warnings).toEqual([expect.stringMatching(/cannot share a snapshot/)]);
});

test.each([
  ["int", [[1], [50]], ["[id] < 50 OR [id] IS NULL", "[id] >= 50"]],
  ["nvarchar", [["a"], ["o'b"]], ["[id] < N'o''b' OR [id] IS NULL", "[id] >= N'o''b'"]],
  ["varchar", [], [undefined]],
])("cuts on a column that may change give way to a key of %s, if it can be cut", async (type, quantiles, wheres) => {
  Object.assign(server, {
    columns: [
      ["id", type, 0, 0],
      ["day", "date", 10, 0],
    ],
    key: [["id", type]],
    quantiles,
  });
  const { warnings } = await rig.load({ ...source, ...byDay });
  expect(reads().map((sql) => sql.split(" WHERE ")[1])).toEqual(wheres);
  expect(warnings).toEqual([expect.stringMatching(/cannot share a snapshot.*stablePartitionColumn/)]);
});

test("a datetime key is looked up as a datetime", async () => {
  server.columns = [["id", "datetime", 23, 3]];
  const opened = (await rig.open(source)).source;
  expect(opened.literal(opened.tables[0].columns[0], "2024-01-31 18:30:00.003+00")).toBe(
    "CONVERT(datetime, CONVERT(datetime2(6), '2024-01-31 18:30:00.003', 121))",
  );
});

test("snapshot isolation is not asked for where it is off", async () => {
  server.hasSnapshots = false;
  await rig.load(source);
  expect(server.statements.join()).not.toContain("LEVEL SNAPSHOT");
});

test.each([
  ["", { port: 1433, encrypt: true, trustServerCertificate: false, requestTimeout: 0 }],
  ["\\TWO;encrypt=false", { instanceName: "TWO", encrypt: false }],
  [
    "\\TWO:1500;trustServerCertificate=true;applicationIntent=ReadOnly",
    { port: 1500, trustServerCertificate: true, readOnlyIntent: true },
  ],
  [
    ";encrypt=strict;trustServerCertificate=true;hostNameInCertificate=db",
    { encrypt: "strict", trustServerCertificate: false, serverName: "db" },
  ],
])("the URL's %j reaches the driver", async (more, options) => {
  await rig.open({ url: `jdbc:sqlserver://127.0.0.1${more};user=me;password={a;b}}}`, dbtable: "Orders" });
  expect(server.configs).toMatchObject([
    { options, authentication: { options: { userName: "me", password: "a;b}" } } },
  ]);
});

test("errors that need a person name their option, and a deadlock is worth another try", async () => {
  const failure = (message, fields) => Object.assign(new Error(message), fields);
  server.rows = () => {
    throw failure("deadlock victim", { class: 13, number: 1205 });
  };
  await expect(rig.load(source)).rejects.toMatchObject({ name: "Error", message: "deadlock victim" });
  server.probeError = new AggregateError([failure("Invalid object name", { class: 16, number: 208 })]);
  await expect(rig.open(source)).rejects.toMatchObject(refusal(/:5: .*Invalid object name/));
  server.loginError = failure("Login failed", { code: "ELOGIN" });
  await expect(rig.open(source)).rejects.toMatchObject(refusal(/:4: .*Login failed/));
});
