// Sources whose rows a test sets, for tests of the engine and its sinks.
import { setImmediate as nextTurn } from "node:timers/promises";
import { field, struct } from "../../src/delta/schema.ts";
import type { OpenSource } from "../../src/ingest/source.ts";

const schema = struct([field("id", "integer"), field("value", "string")]);

export type Pair = [id: number, value: string];

export const pairs = (count: number, value = "a", first = 0): Pair[] =>
  Array.from({ length: count }, (_, index) => [first + index, value]);

function rowsOf(rows: Pair[]) {
  const values = [...rows.map(([id, value]) => `(${id}, '${value}')`), "(NULL, NULL)"].join(", ");
  const sql = `SELECT id::INTEGER AS id, value::VARCHAR AS value FROM (VALUES ${values}) t(id, value) WHERE id IS NOT NULL`;
  return { schema, sql, count: rows.length, release: async () => {} };
}

const common = { plan: async () => ({ facts: {}, lines: [] }), close: async () => {} };

/** Tables that are loaded in chunks of two rows, one chunk at a time. */
export class ScriptedDatabase {
  tables: Record<string, Pair[]>;
  /** Called before each chunk, as "TABLE/CHUNK". It may throw. */
  onChunk: (chunk: string) => unknown = () => {};
  readonly chunksRead: string[] = [];
  plan = "first plan";

  constructor(tables: Record<string, Pair[]>) {
    this.tables = tables;
  }

  readonly open: OpenSource = async () => ({
    ...common,
    tables: Object.keys(this.tables).map((name) => ({ name, identity: `table ${name}` })),
    load: async (requests) => ({ ...common, concurrency: 1, loads: requests.map(({ table }) => this.#load(table)) }),
  });

  #load(table: string) {
    const rows = this.tables[table];
    const read = async (chunk: number) => {
      await this.onChunk(`${table}/${chunk}`);
      this.chunksRead.push(`${table}/${chunk}`);
      return rowsOf(rows.slice(2 * chunk, 2 * chunk + 2));
    };
    return {
      table,
      schema,
      plan: this.plan,
      chunkCount: Math.ceil(rows.length / 2),
      estimatedRows: rows.length,
      position: undefined,
      async *read(chunk: number) {
        yield await read(chunk);
      },
    };
  }
}

/** A log whose position is an index, and whose batches are full at `batchRows`. */
export class ScriptedLog {
  rows: Pair[];
  identity = "the log";
  batchRows = 3;
  onGather: (position: number) => unknown = () => {};

  constructor(rows: Pair[]) {
    this.rows = rows;
  }

  readonly open: OpenSource = async () => ({
    ...common,
    tables: [{ name: "log", identity: this.identity }],
    follow: async ([feed], once) => {
      let taken = Number(feed.position ?? 0);
      let read = taken;
      const isCaughtUp = () => read === this.rows.length;
      return {
        get isCaughtUp() {
          return isCaughtUp();
        },
        gather: async () => {
          await nextTurn();
          await this.onGather(read);
          read = Math.min(taken + this.batchRows, this.rows.length);
          if (once && read === this.rows.length) return "ended";
          return read - taken === this.batchRows ? "full" : "more";
        },
        take: async () => {
          const rows = this.rows.slice(taken, read);
          taken = read;
          return rows.length === 0 ? [] : [{ table: "log", rows: rowsOf(rows), position: read }];
        },
        gauges: () => ({}),
        close: async () => {},
      };
    },
  });
}
