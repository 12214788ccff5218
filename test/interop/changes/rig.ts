// Runs `korvet ingest` on a real PostgreSQL, and holds its Delta tables against the source.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { korvet } from "../../support/korvet-server.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { queryTable } from "../../support/tables.ts";
import { PostgresServer } from "../tools/postgres-server.ts";

/** One server for the test file. */
export function usePostgres(config: Record<string, string> = {}) {
  let server: PostgresServer;
  beforeAll(async () => {
    server = await PostgresServer.start({ config: { max_replication_slots: "50", ...config } });
  });
  afterAll(() => server?.remove());
  return () => server;
}

interface Sections {
  source?: object;
  changes?: object;
  sink?: object;
}

/** A pipeline file and its Delta table, which go when the test ends. */
export class Pipeline {
  readonly postgres: PostgresServer;
  readonly file: string;
  readonly path: string;
  readonly #folder = scratchFolder();
  #sections: Sections = {};

  constructor(postgres: PostgresServer, sections: Sections) {
    this.postgres = postgres;
    this.file = join(this.#folder.path, "pipeline.yaml");
    this.path = join(this.#folder.path, "lake");
    this.edit(sections);
    onTestFinished(this.#folder.remove);
  }

  /** Replaces the given sections' options. */
  edit(sections: Sections) {
    const { source, changes, sink } = Object.assign(this.#sections, sections);
    const file = {
      source: { format: "jdbc", ...this.postgres.options, ...source },
      changes: { format: "postgres", ...changes },
      sink: { format: "delta", path: this.path, flushInterval: "200ms", ...sink },
    };
    writeFileSync(this.file, stringify(file));
  }

  start(...flags: string[]) {
    const program = korvet(["ingest", this.file, ...flags], { env: { TMPDIR: this.#folder.path } });
    onTestFinished(() => program.stop("SIGKILL"));
    return program;
  }

  /** Runs to the end of the changes so far. */
  async once(...flags: string[]) {
    const program = this.start("--once", ...flags);
    if ((await program.exited) !== 0) throw program.failure("failed");
    return program;
  }

  /** What a run that must fail prints. */
  async refusal(...flags: string[]) {
    const program = this.start("--once", ...flags);
    expect(await program.exited, program.stderr).toBe(1);
    return program.stderr;
  }

  /** Fails unless the Delta table has the columns and rows of a table of plain types, as PostgreSQL spells them. */
  async expectEqual(table: string, path = this.path) {
    const names = await this.postgres.sql(`SELECT attname FROM pg_attribute
      WHERE attrelid = '${table}'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attname`);
    const texts = names.map(({ attname }) => `${shortened(`"${attname}"::text`)} AS "${attname}"`);
    const wanted = await this.postgres.sql(`SELECT ${texts.join(", ")} FROM ${table}`);
    const stored = await queryTable(path, "SELECT column_name FROM (DESCRIBE t) ORDER BY 1");
    expect(stored?.map(({ column_name }) => column_name)).toEqual(names.map(({ attname }) => attname));
    expect(differences(await queryTable(path, `SELECT ${texts.join(", ")} FROM t`), wanted)).toEqual(SAME);
  }

  /** Fails unless the Delta table equals a fresh load of the source, in every type. */
  async expectEqualToLoad() {
    const [file, path] = ["load.yaml", "load"].map((name) => join(this.#folder.path, name));
    const source = { format: "jdbc", ...this.postgres.options, ...this.#sections.source };
    writeFileSync(file, stringify({ source, sink: { format: "delta", path, mode: "overwrite" } }));
    const load = korvet(["ingest", file]);
    expect(await load.exited, load.stderr).toBe(0);
    for (const folder of "tables" in source ? (source.tables as string[]) : [""]) {
      for (const sql of [
        "SELECT column_name, column_type FROM (DESCRIBE t)",
        "SELECT COLUMNS(*)::text FROM t ORDER BY id",
      ]) {
        expect(await queryTable(join(this.path, folder), sql)).toEqual(await queryTable(join(path, folder), sql));
      }
    }
  }
}

const shortened = (text: string) => `CASE WHEN length(${text}) > 40 THEN md5(${text}) ELSE ${text} END`;
const SAME = { missing: [], extra: [] };

/** The first few rows that only one side has, counting repeats. */
function differences(rows: object[], wanted: object[]) {
  const counts = new Map<string, number>();
  for (const [side, step] of [
    [rows, 1],
    [wanted, -1],
  ] as const) {
    for (const text of side.map((row) => JSON.stringify(row))) counts.set(text, (counts.get(text) ?? 0) + step);
  }
  const some = (sign: number) => [...counts].flatMap(([text, count]) => (count * sign > 0 ? text : [])).slice(0, 5);
  return { missing: some(-1), extra: some(1) };
}

/** SQL for text that PostgreSQL stores out of line, so that a change that leaves it alone does not carry it. */
export const toasted = (seed: string) =>
  `(SELECT string_agg(md5(${seed} || '-' || n), '') FROM generate_series(1, 120) n)`;
