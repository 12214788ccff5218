import { messageOf } from "../../../base/errors.ts";
import { parseDdl } from "../../../delta/ddl.ts";
import type { StructType } from "../../../delta/schema.ts";
import type { Options } from "../../options.ts";
import type { Database, SessionSettings } from "./dialect.ts";
import { mysqlDatabase } from "./mysql/database.ts";
import { oracleDatabase } from "./oracle/database.ts";
import { postgresDatabase } from "./postgres/database.ts";
import { type Relation, relationOf } from "./relation.ts";
import { sqlServerDatabase } from "./sqlserver/database.ts";

const DEFAULT_PARTITIONS = 4;
const MAX_PARTITIONS = 100_000;
const MAX_TABLES = 10_000;

export interface JdbcOptions {
  /** For errors at an option's line. */
  readonly source: Options;
  readonly database: Database;
  readonly relations: readonly Relation[];
  readonly partitionColumn: string | undefined;
  /** The user's word that no row's `partitionColumn` changes during a load. */
  readonly isColumnStable: boolean;
  readonly bounds: { readonly lowerBound: string; readonly upperBound: string } | undefined;
  readonly numPartitions: number;
  /** How many chunks even a small table is cut into. */
  readonly minChunks: number;
  readonly queryTimeoutMs: number | undefined;
  readonly customSchema: StructType | undefined;
  readonly preferTimestampNtz: boolean;
}

type ReadUrl = (options: Options, rest: string, settings: SessionSettings, scheme: string) => Database;

const SCHEMES = new Map<string, ReadUrl>([
  ["postgresql", postgresDatabase],
  ["postgres", postgresDatabase],
  ["mysql", mysqlDatabase],
  ["mariadb", mysqlDatabase],
  ["sqlserver", sqlServerDatabase],
  ["oracle", oracleDatabase],
]);

const IGNORED: Readonly<Record<string, string>> = {
  "Korvet has its own drivers": "driver connectionProvider",
  "it is for writing":
    "batchsize isolationLevel truncate cascadeTruncate createTableOptions createTableColumnTypes tableComment",
  "all of the table or query is read":
    "pushDownPredicate pushDownAggregate pushDownLimit pushDownOffset pushDownTableSample pushDownJoin",
  "the database plans the queries without it": "hint",
};

export function readJdbcOptions(options: Options): JdbcOptions {
  for (const [reason, names] of Object.entries(IGNORED)) {
    for (const name of names.split(" ")) options.ignore(name, reason);
  }
  for (const name of ["keytab", "principal", "refreshKrb5Config"]) {
    options.refuse(name, "Korvet has no Kerberos", "Log in with user and password.");
  }
  const preferTimestampNtz = options.boolean("preferTimestampNTZ") ?? options.boolean("inferTimestampNTZType") ?? false;
  const numPartitions = options.integer("numPartitions", 1, MAX_PARTITIONS);
  const database = readDatabase(options, preferTimestampNtz);
  const relations = readRelations(options);
  return {
    source: options,
    database,
    relations,
    partitionColumn: options.text("partitionColumn"),
    isColumnStable: options.boolean("stablePartitionColumn") ?? false,
    bounds: readBounds(options),
    numPartitions: numPartitions ?? DEFAULT_PARTITIONS,
    minChunks: relations.length === 1 ? (numPartitions ?? 1) : 1,
    queryTimeoutMs: (options.integer("queryTimeout", 0) ?? 0) * 1000 || undefined,
    customSchema: readCustomSchema(options),
    preferTimestampNtz,
  };
}

function readDatabase(options: Options, preferTimestampNtz: boolean): Database {
  const url = options.required("url", "jdbc:postgresql://db.example.com/shop").trim();
  const [, typedScheme = "", rest = ""] = /^(?:jdbc:)?(\w+):(.*)$/is.exec(url) ?? [];
  const scheme = typedScheme.toLowerCase();
  const readUrl = SCHEMES.get(scheme);
  if (readUrl === undefined) {
    const fix = "Start it with jdbc:postgresql:, jdbc:mysql:, jdbc:mariadb:, jdbc:sqlserver: or jdbc:oracle:thin:.";
    throw options.error("url", "url does not name a database that Korvet has a driver for.", fix);
  }
  const statement = options.text("sessionInitStatement");
  const initialize: SessionSettings["initialize"] = async (run) => {
    try {
      if (statement) await run(statement);
    } catch (cause) {
      if (database.dialect.faultOf(cause) === undefined) throw cause;
      throw options.error("sessionInitStatement", `sessionInitStatement failed: ${messageOf(cause)}`, "Correct it.");
    }
  };
  // Users of MySQL's Java driver give -2147483648 to make it stream.
  const fetchRows = Math.max(options.integer("fetchsize", -(2 ** 31), 2 ** 31) ?? 0, 0) || undefined;
  const database = readUrl(options, rest, { initialize, fetchRows, preferTimestampNtz }, scheme);
  return database;
}

function readRelations(options: Options): Relation[] {
  const [first, second] = (["dbtable", "query", "tables"] as const).filter((name) => options.value(name) !== undefined);
  if (second !== undefined) throw options.error(second, `${first} and ${second} are both set.`, "Keep one of them.");
  const prepareQuery = options.text("prepareQuery");
  if (first !== "tables") {
    const option = first ?? "dbtable";
    return [
      relationOf(
        option,
        options.required(option, option === "query" ? "SELECT * FROM orders" : "orders"),
        prepareQuery,
      ),
    ];
  }
  const relations = (options.list("tables") ?? []).map((typed) => relationOf("tables", typed, prepareQuery));
  if (relations.length === 0 || relations.length > MAX_TABLES) {
    throw options.error("tables", `tables lists ${relations.length} tables.`, `List from 1 to ${MAX_TABLES}.`);
  }
  const odd = relations.findIndex(({ name }) => name === undefined);
  if (odd < 0) return relations;
  const fix = "List names such as orders or sales.orders. A query needs a pipeline of its own.";
  throw options.error("tables", `Entry ${odd + 1} of tables is not the name of a table.`, fix);
}

function readBounds(options: Options): JdbcOptions["bounds"] {
  const [lowerBound, upperBound] = [options.text("lowerBound"), options.text("upperBound")];
  if (lowerBound !== undefined && upperBound !== undefined) return { lowerBound, upperBound };
  if (lowerBound === undefined && upperBound === undefined) return undefined;
  const [given, missing] = lowerBound === undefined ? ["upperBound", "lowerBound"] : ["lowerBound", "upperBound"];
  const fix = `Add ${missing}, or remove ${given} and Korvet finds the cuts. Bounds leave no row out: a query does that.`;
  throw options.error(given, `${given} is set without ${missing}.`, fix);
}

function readCustomSchema(options: Options): StructType | undefined {
  const text = options.text("customSchema");
  try {
    return text === undefined ? undefined : parseDdl(text);
  } catch (cause) {
    throw options.error("customSchema", messageOf(cause), 'Write it as "amount DECIMAL(38, 10), born STRING".');
  }
}
