// Tables that take what a gatherer yields.
import { onTestFinished } from "vitest";
import { systemClock as clock } from "../../src/base/clock.ts";
import { duckType, quoteName } from "../../src/delta/duck-text.ts";
import { decimalOf, fieldNamed, sparkType } from "../../src/delta/schema.ts";
import { kafkaRows } from "../../src/ingest/columns/kafka-rows.ts";
import { DeltaOutlet } from "../../src/ingest/sinks/delta-outlet.ts";
import { fileStore } from "../../src/objects/file-store.ts";
import { recordingLogger } from "./recording-logger.ts";
import { scratchFolder } from "./scratch.ts";

/** The same shape with text for each number and time. Numbers widen exactly by way of it. */
function asText(type) {
  if (typeof type === "string") return type === "boolean" || type === "binary" ? type : "string";
  if (type.type === "array") return { ...type, elementType: asText(type.elementType) };
  if (type.type === "map") return { ...type, keyType: "string", valueType: asText(type.valueType) };
  return { ...type, fields: type.fields.map((inner) => ({ ...inner, type: asText(inner.type) })) };
}

export const isNumeric = (type) => type === "long" || type === "double" || decimalOf(type) !== undefined;

abstract class Gathering {
  misfits = { rescued: 0, malformed: 0 };
  gatherer;
  offset = 0;

  /** Each is a value, or an object with the parts of a record. */
  add(...records) {
    for (const each of records) {
      const { key = null, value = null, ...rest } = each?.constructor === Object ? each : { value: each };
      const bytes = (text) => (text === null ? null : Buffer.from(text));
      const record = {
        offset: this.offset++,
        timestampMs: 0,
        headers: [],
        key: bytes(key),
        value: bytes(value),
        ...rest,
      };
      this.gatherer.add({ topic: "t", partition: 3, isLogAppendTime: false, record });
      record.value?.fill(0);
    }
    return this;
  }

  async commit(...records) {
    const { rows, misfits } = await this.add(...records).gatherer.take();
    await this.store(rows);
    this.misfits.rescued += misfits.rescued;
    this.misfits.malformed += misfits.malformed;
    await rows.release();
    return this;
  }

  abstract store(rows): Promise<void>;
}

/** Lives in DuckDB, which is quicker than the Delta sink. */
export class GatheredTable extends Gathering {
  schema;
  /** How often the stored rows were asked for. */
  reads = 0;
  #duck;
  #format;
  #name;

  constructor(duck, format = {}, schema?) {
    super();
    this.#duck = duck;
    this.#format = { format: "json", ...format };
    this.schema = schema;
    this.restart();
  }

  restart() {
    const target = {
      schema: () => this.schema,
      partitionColumns: () => [],
      rows: async (columns) => {
        this.reads++;
        return { sql: `SELECT ${columns.map(quoteName)} FROM ${this.#name}`, release: async () => {} };
      },
    };
    this.gatherer = kafkaRows(this.#format, {
      duck: this.#duck,
      decoder: this.#format.decoder,
      target,
      namesTopic: false,
    });
    return this;
  }

  async store(rows) {
    const name = this.#duck.newTableName();
    await this.#duck.run(`CREATE TABLE ${name} AS ${rows.sql}`);
    if (this.#name) await this.#duck.run(`INSERT INTO ${name} BY NAME ${this.#textSql()}; DROP TABLE ${this.#name}`);
    this.#name = name;
    this.schema = JSON.parse(JSON.stringify(rows.schema));
  }

  /** All rows by offset, with numbers and times as text. */
  rows() {
    return this.#duck.all(
      `${this.#textSql()} ORDER BY ${this.#format.format === "raw" ? '"offset"' : "_offset"}::BIGINT`,
    );
  }

  async drop() {
    await this.#duck.run(`DROP TABLE ${this.#name}`);
  }

  async column(name) {
    return (await this.rows()).map((row) => row[name]);
  }

  async query(expression) {
    return (await this.#duck.all(`SELECT ${expression} AS v FROM ${this.#name} ORDER BY _offset`)).map(({ v }) => v);
  }

  /** The columns that came from the JSON, as Spark spells them. */
  types() {
    const fields = this.schema.fields.slice(0, this.#format.format === "raw" ? undefined : -7);
    return fields.map(({ name, type }) => `${name} ${sparkType(type)}`).join(", ");
  }

  #textSql() {
    const casts = this.schema.fields.map(
      ({ name, type }) => `${quoteName(name)}::${duckType(asText(type))} AS ${quoteName(name)}`,
    );
    return `SELECT * REPLACE (${casts}) FROM ${this.#name}`;
  }
}

/** Lives in a folder, and is written by the Delta sink. */
export class LandedTable extends Gathering {
  #duck;
  #format;
  #parts;
  #outlet;

  constructor(duck, { partitionBy, properties = {}, ...format }) {
    super();
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    const context = {
      duck,
      clock,
      logger: recordingLogger(),
      pipelineName: "test",
    };
    const place = { description: "t", open: async () => fileStore(folder.path), checkWrite: async () => {} };
    const settings = { partitionBy, properties, mergeKeys: format.mergeKeys };
    this.#duck = duck;
    this.#format = { format: "json", ...format };
    this.#parts = { context, settings, table: {}, place };
  }

  async restart() {
    await this.gatherer?.close();
    this.#outlet = await DeltaOutlet.open(this.#parts);
    const { decoder } = this.#format;
    this.gatherer = kafkaRows(this.#format, {
      duck: this.#duck,
      decoder,
      target: this.#outlet.target,
      namesTopic: false,
    });
    return this;
  }

  async store(rows) {
    await this.#outlet.commit({ table: "t", rows, position: this.offset }, this.offset);
  }

  typeOf(column) {
    return sparkType(fieldNamed(this.#outlet.target.schema(), column).type);
  }

  /** Each row by offset, as a list of the expressions' texts. */
  async query(...expressions) {
    const rows = await this.#outlet.target.rows();
    const texts = expressions.map((each) => `(${each})::VARCHAR`);
    const order = this.#format.format === "raw" ? '"offset"' : "_offset";
    const found = await this.#duck.all(`SELECT [${texts.join()}] AS v FROM (${rows.sql}) ORDER BY ${order}`);
    await rows.release();
    return found.map(({ v }) => v);
  }
}
