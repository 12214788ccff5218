// Tables of every common type, loaded by `korvet ingest`, beside what Spark's own JDBC reader gives.
import { afterAll, beforeAll, expect, test } from "vitest";
import { pipelineFile } from "../../support/pipeline-file.ts";
import { mavenJars } from "../tools/install.ts";
import { MysqlServer } from "../tools/mysql-server.ts";
import { PostgresServer } from "../tools/postgres-server.ts";
import { startSpark } from "../tools/python-session.ts";

const DRIVERS = ["org.postgresql:postgresql:42.7.7", "com.mysql:mysql-connector-j:9.4.0"];
const [postgres, mysql, spark] = await Promise.all([
  PostgresServer.start(),
  MysqlServer.start(["--default-time-zone=+00:00"]),
  mavenJars("jdbc-drivers", DRIVERS).then((folder) => startSpark({ jars: [folder] })),
]);
afterAll(() => Promise.all([postgres.remove(), mysql.remove(), spark.stop()]));

/** Each type with two values; a third row is all NULL. Where Korvet differs on purpose, its type and values follow. */
type Samples = [type: string, first: string, second: string, ours?: unknown[]][];

const POSTGRES: Samples = [
  ["boolean", "true", "false"],
  ["smallint", "-32768", "32767"],
  ["integer", "-2147483648", "2147483647"],
  ["bigint", "-9223372036854775807", "9007199254740993"],
  ["oid", "1", "4294967295"],
  ["real", "1.1", "'NaN'"],
  ["double precision", "1.7976931348623157e308", "'-Infinity'"],
  ["numeric(38, 10)", "-1234567890123456789012345678.0123456789", "0"],
  ["numeric", "0.000000000000000001", "99999999999999999999"],
  ["money", "1.25", "999.99", ["decimal(19,2)", "1.25", "999.99"]],
  ["price", "1.25", "999.99"],
  ["text", "E'a,\"b\"\\n\\\\c\\r😀'", "''"],
  ["varchar(5)", "' a '", "'NULL'"],
  ["char(4)", "'a'", "''"],
  ["bytea", "'\\x00ff'", "''"],
  ["date", "'2024-02-29'", "'9999-12-31'"],
  ["timestamp", "'2024-03-10 02:30:00.000001'", "'1969-12-31 23:59:59.999999'"],
  ["timestamptz", "'2024-11-03 01:30:00.123456-04'", "'1900-01-01 00:00+00'"],
  // Spark cuts a time to milliseconds, and Korvet does not.
  ["time(3)", "'23:59:59.999'", "'00:00'"],
  ["timetz", "'12:00:00.5+02'", "'10:00-03'"],
  ["interval", "'1 year 2 mons -3 days 04:05:06.7'", "'0'"],
  ["bit(1)", "B'1'", "B'0'"],
  ["bit(4)", "B'1010'", "B'0000'"],
  ["varbit", "B'101'", "B''"],
  ["uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "gen_random_uuid()"],
  ["json", `'{"a":  1}'`, "'null'"],
  ["jsonb", `'{"n": 12345678901234567890.10}'`, "'[]'"],
  ["xml", "'<a>1</a>'", "'<b/>'"],
  ["inet", "'10.0.0.1/8'", "'::1'"],
  ["int4range", "'[1,5)'", "'empty'"],
  ["point", "'(1,2)'", "'(0.5,0)'"],
  ["mood", "'sad'", "'so so'"],
  ["pair", "ROW(1, 'a b')", "ROW(NULL, '')"],
  ["integer[]", "'{1,NULL}'", "'{}'"],
  ["integer[][]", "'{{1,2},{3,4}}'", "'{{5}}'"],
  ["text[]", `ARRAY['a,"b"', NULL, 'NULL', '']`, "'{}'"],
  ["numeric(5, 2)[]", "'{1.25,NULL}'", "'{0}'"],
  ["boolean[]", "'{t,f,NULL}'", "'{}'"],
  ["bytea[]", "ARRAY['\\x00ff'::bytea]", "'{}'"],
  ["date[]", "'{2024-02-29}'", "'{NULL}'"],
  ["timestamptz[]", "ARRAY['2024-01-01 10:00:00.000001+01'::timestamptz]", "'{}'"],
  ["uuid[]", "ARRAY[gen_random_uuid()]", "'{}'"],
];

const MYSQL: Samples = [
  ["boolean", "true", "false"],
  ["tinyint", "-128", "127"],
  ["tinyint unsigned", "0", "255"],
  ["smallint", "-32768", "1"],
  ["smallint unsigned", "0", "65535"],
  ["mediumint", "-8388608", "1"],
  ["mediumint unsigned", "0", "16777215"],
  ["int", "-2147483648", "1"],
  ["int unsigned", "0", "4294967295"],
  ["bigint", "-9223372036854775808", "9007199254740993"],
  ["bigint unsigned", "0", "18446744073709551615"],
  ["float", "1.1", "-2e30"],
  ["float unsigned", "1.5", "0"],
  ["double", "1.7976931348623157e308", "0.1"],
  ["decimal(38, 10)", "-1234567890123456789012345678.0123456789", "0"],
  ["decimal(5, 0) unsigned", "99999", "0"],
  ["bit(1)", "1", "0"],
  ["char(4)", "'abcd'", "'é bc'"],
  ["varchar(20)", "'a,\"b\"\\n\\\\c\\r😀'", "''"],
  ["longtext", "REPEAT('é', 70000)", "'NULL'"],
  ["binary(3)", "X'01'", "''"],
  ["blob", "X'00FF'", "''"],
  ["date", "'2024-02-29'", "'9999-12-31'"],
  ["datetime(6)", "'2024-03-10 02:30:00.000001'", "'1969-12-31 23:59:59.999999'"],
  ["timestamp(6) NULL", "'2024-11-03 01:30:00.123456'", "'1970-01-01 00:00:01'"],
  ["time(3)", "'23:59:59.999'", "'00:00'"],
  ["year", "2024", "1901"],
  ["json", `'{"n": 12345678901234567890}'`, "'null'"],
  // Spark gives ASCII digits, with each byte from 128 upward as 32 of them.
  ["bit(12)", "2730", "0", ["binary", "0aaa", "0000"]],
  // Spark pads these three with spaces that MySQL does not give.
  ["char(3)", "'a'", "''", ["string", "a", ""]],
  ["enum('sad', 'so so')", "'sad'", "'so so'", ["string", "sad", "so so"]],
  ["set('a', 'b')", "'a,b'", "''", ["string", "a,b", ""]],
  ["geometry", "POINT(1, 2)", "ST_GeomFromText('LINESTRING(0 0, 1 1)')"],
];

const tableOf = (samples: Samples) => `
  CREATE TABLE samples (id int PRIMARY KEY, ${samples.map(([type], index) => `c${index} ${type}`).join()});
  INSERT INTO samples VALUES (1, ${samples.map(([, first]) => first).join()}), (2, ${samples.map(([, , second]) => second).join()});
  INSERT INTO samples (id) VALUES (3)`;

beforeAll(async () => {
  await postgres.sql(`
  CREATE DOMAIN price AS numeric(5, 2); CREATE TYPE mood AS ENUM ('sad', 'so so'); CREATE TYPE pair AS (n int, t text);
  ${tableOf(POSTGRES)}`);
  await mysql.sql(tableOf(MYSQL));
});

test.each([
  ["PostgreSQL", false, postgres, POSTGRES, "org.postgresql.Driver"],
  ["PostgreSQL", true, postgres, POSTGRES, "org.postgresql.Driver"],
  ["MySQL", false, mysql, MYSQL, "com.mysql.cj.jdbc.Driver"],
  ["MySQL", true, mysql, MYSQL, "com.mysql.cj.jdbc.Driver"],
])(
  "%s gives Spark's types and values, with preferTimestampNTZ %s",
  async (_, preferTimestampNTZ, server, samples, driver) => {
    const partitioning = { partitionColumn: "id", lowerBound: 1, upperBound: 3, numPartitions: 2 };
    const options = { ...server.options, dbtable: "samples", driver, preferTimestampNTZ, ...partitioning };
    const { path, run } = pipelineFile({ format: "jdbc", ...options });
    await run();
    const [ours, theirs] = await spark.eval(
      `
    def columns(frame):
        rows = sorted(frame.collect(), key=lambda row: row.id)
        return {label: [kind, *(row[name] for row in rows)] for label, (name, kind) in zip(labels, frame.dtypes)}
    [columns(spark.read.format("delta").load(path)), columns(spark.read.format("jdbc").options(**options).load())]`,
      { path, options, labels: ["id", ...samples.map(([type]) => type)] },
    );
    expect(Object.keys(theirs)).toHaveLength(samples.length + 1);
    const deliberate = samples.filter(([, , , own]) => own).map(([type, , , own]) => [type, [...own, null]] as const);
    expect(ours).toEqual({ ...theirs, ...Object.fromEntries(deliberate) });
    for (const [type, own] of deliberate) expect(theirs[type]).not.toEqual(own);
  },
);
