// A table in DuckDB that takes what a gatherer yields, as the Delta sink would.
import { duckType, quoteName } from "../../src/delta/duck-text.ts";
import { decimalOf, sparkType } from "../../src/delta/schema.ts";
import { kafkaRows } from "../../src/ingest/columns/kafka-rows.ts";

/** The same shape with text for each number and time. Numbers widen exactly by way of it. */
function asText(type) {
  if (typeof type === "string") return type === "boolean" || type === "binary" ? type : "string";
  if (type.type === "array") return { ...type, elementType: asText(type.elementType) };
  if (type.type === "map") return { ...type, keyType: "string", valueType: asText(type.valueType) };
  return { ...type, fields: type.fields.map((inner) => ({ ...inner, type: asText(inner.type) })) };
}

export const isNumeric = (type) => type === "long" || type === "double" || decimalOf(type) !== undefined;

export class GatheredTable {
  schema;
  misfits = { rescued: 0, malformed: 0 };
  /** How often the stored rows were asked for. */
  reads = 0;
  gatherer;
  #duck;
  #format;
  #name;
  #offset = 0;

  constructor(duck, format = {}, schema?) {
    this.#duck = duck;
    this.#format = { format: "json", ...format };
    this.schema = schema;
    this.restart();
  }

  restart() {
    const target = {
      schema: () => this.schema,
      rows: async (columns) => {
        this.reads++;
        return { sql: `SELECT ${columns.map(quoteName)} FROM ${this.#name}`, release: async () => {} };
      },
    };
    this.gatherer = kafkaRows(this.#format, { duck: this.#duck, target, namesTopic: false });
    return this;
  }

  /** Each is a value, or an object with the parts of a record. */
  add(...records) {
    for (const each of records) {
      const { key = null, value = null, ...rest } = each?.constructor === Object ? each : { value: each };
      const bytes = (text) => (text === null ? null : Buffer.from(text));
      const record = {
        offset: this.#offset++,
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
    const name = this.#duck.newTableName();
    await this.#duck.run(`CREATE TABLE ${name} AS ${rows.sql}`);
    if (this.#name) await this.#duck.run(`INSERT INTO ${name} BY NAME ${this.#textSql()}; DROP TABLE ${this.#name}`);
    this.#name = name;
    this.schema = JSON.parse(JSON.stringify(rows.schema));
    this.misfits.rescued += misfits.rescued;
    this.misfits.malformed += misfits.malformed;
    await rows.release();
    return this;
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
