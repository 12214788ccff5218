// Other readers and writers of Delta tables, each in a Python process that serves many tests.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Serial } from "../../../src/base/serial.ts";
import { Program, type ProgramOptions } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { installSpark, jarsBeyond } from "../spark/install.ts";
import { mavenJars, pythonWith } from "./install.ts";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export class PythonSession {
  readonly program: Program;
  readonly #serial = new Serial();
  readonly #cleanUp: () => void;

  constructor(python: string, options: ProgramOptions = {}, cleanUp = () => {}) {
    this.program = new Program(python, [pathOf("python_session.py")], options);
    this.#cleanUp = cleanUp;
  }

  /**
   * Runs code, which may be indented as a whole, with `args` as variables, and gives its last expression. A Spark Row
   * comes as an object, bytes as hex, and decimals, times and integers past 2^53 as text. An exception rejects.
   */
  eval(code: string, args: object = {}) {
    const indent = /^\n( *)/.exec(code)?.[1] ?? "";
    return this.#serial.run(async () => {
      const { program } = this;
      program.stdout = "";
      program.child.stdin.write(`${JSON.stringify({ code: code.replaceAll(`\n${indent}`, "\n").trim(), args })}\n`);
      const find = () => /^@reply (.*)\n/m.exec(program.stdout)?.[1];
      const { result, error } = JSON.parse(await program.until("a reply", find, 1_800_000));
      if (error) throw new Error(error);
      return result;
    });
  }

  async stop() {
    this.program.child.stdin.end();
    await this.program.exited;
    this.#cleanUp();
  }
}

export const DELTALAKE = ["deltalake==1.7.0", "pyarrow==25.0.0"];

/** Has `DeltaTable`, `QueryBuilder`, `write_deltalake` and `pa`. */
export async function startDeltalake() {
  const env = { AWS_EC2_METADATA_DISABLED: "true" };
  const session = new PythonSession(await pythonWith("deltalake", DELTALAKE), { env });
  await session.eval("import pyarrow as pa\nfrom deltalake import DeltaTable, QueryBuilder, write_deltalake");
  return session;
}

interface SparkOptions {
  /** Jar files, or folders of them. */
  jars?: string[];
  conf?: Record<string, string | number | boolean>;
  /** Lets `s3://` and `s3a://` paths reach this server. */
  s3?: { endpoint: string; accessKey: string; secretKey: string };
}

// These halve the time of a short test, and would slow a long job.
const QUICK_START = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xms512m";
export const SPARK_LOGGING = `-Dlog4j2.configurationFile=${pathOf("../spark/log4j2.properties")}`;

/** Spark with delta-spark and the Kafka connector, in UTC. Has `spark`, and `F` for its functions. */
export async function startSpark({ jars = [], conf = {}, s3 }: SparkOptions = {}) {
  const { python, home, jars: connector } = await installSpark("4.1.1");
  const folders = [await mavenJars("delta-spark", ["io.delta:delta-spark_4.1_2.13:4.3.1"])];
  if (s3) folders.push(await mavenJars("hadoop-aws", ["org.apache.hadoop:hadoop-aws:3.4.2"]));
  const extra = [...folders, ...jars].flatMap((path) => (path.endsWith(".jar") ? path : jarsBeyond(home, path)));
  const folder = scratchFolder();
  const settings = {
    "spark.master": "local[2]",
    "spark.ui.enabled": false,
    "spark.ui.showConsoleProgress": false,
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraClassPath": [...connector, ...extra].join(":"),
    "spark.driver.extraJavaOptions": `${QUICK_START} ${SPARK_LOGGING}`,
    "spark.local.dir": folder.path,
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": 1,
    "spark.databricks.delta.snapshotPartitions": 1,
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    ...(s3 && {
      "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
      "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
      "spark.hadoop.fs.s3a.endpoint": s3.endpoint,
      "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
      "spark.hadoop.fs.s3a.path.style.access": true,
      "spark.hadoop.fs.s3a.access.key": s3.accessKey,
      "spark.hadoop.fs.s3a.secret.key": s3.secretKey,
    }),
    ...conf,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} ${value}\n`);
  writeFileSync(join(folder.path, "spark-defaults.conf"), lines.join(""));
  const env = {
    SPARK_HOME: home,
    SPARK_CONF_DIR: folder.path,
    SPARK_LOCAL_IP: "127.0.0.1",
    PYSPARK_PYTHON: python,
    AWS_EC2_METADATA_DISABLED: "true",
    TZ: "UTC",
  };
  const session = new PythonSession(python, { cwd: folder.path, env }, folder.remove);
  await session.eval(`
    from pyspark.sql import SparkSession, functions as F
    spark = SparkSession.builder.getOrCreate()`);
  return session;
}
