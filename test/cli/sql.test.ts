import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { KorvetServer, korvet } from "../support/korvet-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { addUser } from "../support/secured-server.ts";
import { writeAll } from "../support/sql-rig.ts";
import { rowsOf, TableRig } from "../support/table-rig.ts";
import { countRows } from "../support/tables.ts";
import { until } from "../support/until.ts";
import { testDuck } from "../support/workshop.ts";
import { commandWith, inOwnProcess, inThisProcess } from "./command.ts";

const duck = await testDuck();
const { run, failure } = commandWith(() => [], inThisProcess);

async function orders() {
  const table = new TableRig(duck, { partitionColumns: ["region"], configuration: { "delta.appendOnly": "true" } });
  const columns = "orderId BIGINT, total DECIMAL(20,2), placed TIMESTAMP, tags ARRAY<STRING>, region STRING";
  const values = `VALUES (9007199254740993, 123456789012345678.90, '2026-01-31 09:00:00.000001', ['a'], '=eu'),
    (2, -1, NULL, NULL, 'us')`;
  await table.append(rowsOf(columns, values));
  return table.path;
}

test("prints a table by its path, with no server, in each format", async () => {
  const query = `SELECT * FROM delta.\`${await orders()}\` ORDER BY orderId`;
  expect((await run(["sql", query])).stdout.split("\n")).toEqual([
    "orderId           total                  placed                       tags   region",
    "2                 -1.00                  NULL                         NULL   us",
    '9007199254740993  123456789012345678.90  2026-01-31T09:00:00.000001Z  ["a"]  =eu',
    "",
  ]);
  expect((await run(["sql", "-", "--csv"], `\ufeff-- Orders\r\n${query};\r\n`)).stdout).toBe(
    "orderId,total,placed,tags,region\r\n2,-1.00,,,us\r\n" +
      `9007199254740993,123456789012345678.90,2026-01-31T09:00:00.000001Z,"[""a""]",'=eu\r\n`,
  );
  expect((await run(["sql", "--format", "json", `${query} DESC LIMIT 1`])).stdout).toBe(
    '[{"orderId":9007199254740993,"total":123456789012345678.90,"placed":"2026-01-31T09:00:00.000001Z","tags":["a"],"region":"=eu"}]\n',
  );
});

test("DESCRIBE gives the statement for Databricks", async () => {
  const path = await orders();
  const createTable = `CREATE TABLE k_v USING DELTA LOCATION '${path}'`;
  const { stdout } = await run(["sql", `DESCRIBE delta.'${path}'`]);
  expect(stdout).toMatch(/^tags +ARRAY<STRING> +true$/m);
  expect(stdout).toMatch(/^Partitioned by: +region\nVersion: +0\nFiles: +2\n.*\nRows: +2\n.*appendOnly=true$/m);
  expect(stdout).toContain(`\n${createTable};\n`);

  const relative = korvet(["sql", "--json", "DESCRIBE DETAIL './k=v'"], { cwd: dirname(path) });
  await relative.exited;
  expect(JSON.parse(relative.stdout)).toMatchObject({ name: null, location: path, files: 2, rows: 2, createTable });
});

test("a failure prints its cause and fix, and a write writes nothing", async () => {
  const path = await orders();
  expect(await failure(["sql", `SELECT totl FROM '${path}'`, "--csv"])).toMatch(/"totl" not found.*"total"/);
  expect(await failure(["sql", `COPY (SELECT 1) TO '${path}.csv'`])).toContain("COPY is refused");
  expect(existsSync(`${path}.csv`)).toBe(false);
});

test("an endless result ends quietly when its reader leaves, and leaves no files", async () => {
  const scratch = scratchFolder();
  onTestFinished(scratch.remove);
  const program = korvet(["sql", "FROM range(1000000000000)"], { env: { TMPDIR: scratch.path } });
  await program.until("its first rows", () => program.stdout.startsWith("range\n0\n1\n"));
  program.child.stdout.destroy();
  expect([await program.exited, program.stderr, readdirSync(scratch.path)]).toEqual([0, "", []]);
});

describe("with a server", () => {
  const files = scratchFolder();
  let server;
  beforeAll(async () => void (server = await KorvetServer.start()));
  afterAll(() => server.remove().then(files.remove));

  test("a user's script prints what the operator's does, up to a failure after its first rows", async () => {
    const analyst = await addUser(server, "analyst");
    writeAll(files.path, { "in/a.csv": "id,name\n1,é\u2028\n2,\n" });
    const setUp = `CREATE EXTERNAL LOCATION landing URL '${files.path}/in'; CREATE SCHEMA s; CREATE TABLE s.t (id INT);
      GRANT READ FILES ON EXTERNAL LOCATION landing TO analyst; GRANT ALL PRIVILEGES ON CATALOG main TO analyst`;
    expect(await inThisProcess(["sql", "-"], { input: setUp, env: server.env })).toMatchObject({ code: 0, stdout: "" });

    const script = `FROM csv.\`${files.path}/in\`; DROP TABLE IF EXISTS none; DESCRIBE s.t;
      SELECT if(i < 150000, '1', 'late')::INT AS n FROM range(200000) t(i); SELECT 'never'`;
    const [served, own] = await Promise.all(
      [analyst.env, server.env].map((env) => inOwnProcess(["sql", "-"], { input: script, env })),
    );
    const upToRows = ({ stdout, ...rest }) => ({ ...rest, stdout: stdout.replace(/(\n1)+\n$/, "\n1") });
    expect(upToRows(served)).toEqual(upToRows(own));
    expect(upToRows(served)).toEqual({
      code: 1,
      stdout: expect.stringMatching(/^id +name\n1 .*\n2 +NULL\n\ncolumn .*CREATE TABLE main.s.t .*\n\nn\n1$/s),
      stderr: expect.stringMatching(/^There is no table .*\nError: Statement 4 \(line 2\): .*'late'.*\nFix: TRY_CAST/),
    });
  });

  test("a landed topic is listed, queried and dropped by name", async () => {
    const command = (args, input = "") => inThisProcess(args, { input, env: server.env });
    const sql = (statement) => command(["sql", "--json", statement]);
    const json = async (statement) => {
      const { stdout, stderr } = await sql(statement);
      expect(stderr).toBe("");
      return JSON.parse(stdout);
    };

    const configs = ["--set", "delta.table=main.default.clicks", "--set", "delta.flush.ms=200"];
    expect(await command(["topics", "create", "clicks", ...configs])).toMatchObject({ code: 0 });
    await command(["produce", "clicks"], '{"page":"home"}\n{"page":"cart"}\n{"page":"home"}\n');
    const [{ location }] = await server.program.until("the table", async () => {
      const tables = await json("SHOW TABLES IN main.default");
      return tables.length > 0 && tables;
    });
    await until(async () => (await countRows(location)) === 3, 200);

    expect(await json("SELECT page, count(*) AS n FROM default.Clicks GROUP BY page ORDER BY n")).toEqual([
      { page: "cart", n: 1 },
      { page: "home", n: 2 },
    ]);
    expect((await sql("DROP TABLE sales.click")).stderr).toContain("The nearest name is main.default.clicks.");
    expect(await sql("DROP TABLE clicks")).toMatchObject({ code: 1, stderr: expect.stringContaining("is being fed") });

    await command(["topics", "delete", "clicks"]);
    await server.program.until("the drop", async () => (await sql("DROP TABLE clicks")).code === 0, 20_000);
    expect(existsSync(join(location, "_delta_log", `${"0".repeat(20)}.json`))).toBe(false);
  });
});
