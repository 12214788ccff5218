import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { freePort } from "../../support/ports.ts";
import { Program } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { installSpark, type SparkVersion } from "./install.ts";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export type Options = Record<string, string | number | boolean>;

/** A row of the Kafka source. Bytes come as Latin-1 text; `task` numbers the Spark task that read the row. */
export interface Row {
  topic: string;
  partition: number;
  offset: number;
  timestamp: number;
  key: string | null;
  value: string | null;
  headers?: { key: string; value: string | null }[] | null;
  task: number;
}

/** One real PySpark driver, run by driver.py, that serves many tests. A failure in Spark rejects with its message. */
export class SparkDriver {
  readonly #folder = scratchFolder();
  #program: Program;
  #port: number;

  static async start(version: SparkVersion) {
    const driver = new SparkDriver();
    await driver.#start(version);
    return driver;
  }

  async #start(version: SparkVersion) {
    const { python, home, jars } = await installSpark(version);
    const settings = {
      "spark.master": "local[2]",
      "spark.ui.enabled": false,
      "spark.ui.showConsoleProgress": false,
      "spark.driver.host": "127.0.0.1",
      "spark.driver.bindAddress": "127.0.0.1",
      "spark.driver.extraClassPath": jars.join(":"),
      "spark.driver.extraJavaOptions": `-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xms512m -Dlog4j2.configurationFile=${pathOf("log4j2.properties")}`,
      "spark.local.dir": this.#folder.path,
      "spark.sql.shuffle.partitions": 1,
      "spark.sql.streaming.pollingDelay": "100ms",
      // Pooled clients would otherwise go on dialling brokers that earlier tests have removed.
      "spark.kafka.producer.cache.timeout": "10s",
      "spark.kafka.producer.cache.evictorThreadRunInterval": "5s",
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name} ${value}\n`);
    writeFileSync(join(this.#folder.path, "spark-defaults.conf"), lines.join(""));
    this.#port = await freePort();
    this.#program = new Program(python, [pathOf("driver.py"), String(this.#port)], {
      cwd: this.#folder.path,
      env: { SPARK_HOME: home, SPARK_CONF_DIR: this.#folder.path, SPARK_LOCAL_IP: "127.0.0.1", PYSPARK_PYTHON: python },
    });
    await this.#program.until("it was ready", () => this.#program.stdout.includes(`${version} is ready`), 300_000);
  }

  async call(command: string, args: object = {}) {
    const request = { method: "POST", body: JSON.stringify(args) };
    const response = await fetch(`http://127.0.0.1:${this.#port}/${command}`, request).catch(() => {
      throw this.#program.failure(`did not answer ${command}`);
    });
    const { result, error } = JSON.parse(await response.text());
    if (error) throw new Error(error);
    return result;
  }

  /** A path that nothing uses yet, for a checkpoint or for output. */
  newPath() {
    return join(this.#folder.path, randomUUID());
  }

  /** Returns a function that gives what Spark has logged since this call. */
  watchLog() {
    const from = this.#program.stderr.length;
    return () => this.#program.stderr.slice(from);
  }

  /** Returns a function that gives the cells of each row that console sinks have printed since this call. */
  watchConsole() {
    const from = this.#program.stdout.length;
    return () => {
      const rows = this.#program.stdout.slice(from).match(/^\|\d.*\|$/gm) ?? [];
      return rows.map((row) =>
        row
          .slice(1, -1)
          .split("|")
          .map((cell) => cell.trim()),
      );
    };
  }

  /** A batch query. */
  read(options: Options, format = "kafka"): Promise<Row[]> {
    return this.call("read", { format, options });
  }

  /** Writes the result of `sql` through the Kafka sink. */
  async write(sql: string, options: Options) {
    await this.call("write", { sql, options });
  }

  /** Starts a streaming query that keeps its rows. A `held` one waits, once it has read its first batch, until released. */
  async stream(options: Options, { checkpoint = this.newPath(), availableNow = false, held = false } = {}) {
    return new Query(this, await this.call("start", { options, checkpoint, available_now: availableNow, held }));
  }

  /** Starts a file of examples/spark/, as it is. */
  async example(file: string, ...args: string[]) {
    return new Query(this, await this.call("start_example", { path: pathOf(`../../../examples/spark/${file}`), args }));
  }

  async remove() {
    this.#program.child.stdin.end();
    await this.#program.exited;
    this.#folder.remove();
  }
}

/** A running streaming query. */
class Query {
  readonly #call: (command: string) => ReturnType<SparkDriver["call"]>;

  constructor(driver: SparkDriver, id: string) {
    this.#call = (command) => driver.call(command, { id });
  }

  /** Waits until the query has caught up with its topics, and returns its rows so far. */
  async drain() {
    await this.#call("drain");
    return this.rows();
  }

  /** Waits until the query ends by itself, and returns its rows. */
  async finish() {
    await this.#call("finish");
    return this.rows();
  }

  rows(): Promise<Row[]> {
    return this.#call("rows");
  }

  /** The input rows of each micro-batch, as Spark's progress reports count them. */
  batchSizes(): Promise<number[]> {
    return this.#call("batch_sizes");
  }

  isHeld(): Promise<boolean> {
    return this.#call("is_held");
  }

  async release() {
    await this.#call("release");
  }

  async stop() {
    await this.#call("stop");
  }
}
