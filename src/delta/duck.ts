import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import type { DuckDBConnection, DuckDBInstance, JS } from "@duckdb/node-api";
import pLimit, { type LimitFunction } from "p-limit";
import { messageOf } from "../base/errors.ts";
import { Serial } from "../base/serial.ts";
import { MIB } from "../base/units.ts";
import { DuckMemory } from "./duck-memory.ts";
import { asRefusal } from "./duck-refusal.ts";
import { ScratchFolder } from "./scratch-folder.ts";

export interface DuckOptions {
  /** Where to make the scratch folder. */
  readonly scratchDir: string;
  /** What DuckDB may hold before it spills to the scratch folder. */
  readonly memoryBytes: number;
  /** Whether one query is to have all the cores. */
  readonly runsOneQuery?: boolean;
}

const require = createRequire(import.meta.url);

// With less, threads that each buffer a row group run out of memory.
const BYTES_PER_THREAD = 96 * MIB;
/** A running query holds one of Node.js's four pool threads, and file I/O needs one too. */
export const MAX_QUERIES = 3;

function threadsFor(memoryBytes: number): number {
  return Math.max(1, Math.min(availableParallelism(), Math.floor(memoryBytes / BYTES_PER_THREAD)));
}

// The same words begin the error of a limit that is set too low, which must not make it grow.
const isOutOfMemory = (error: unknown): boolean => /Out of Memory Error: (?!Failed to change)/.test(messageOf(error));

/** The binding's own decoder drops U+FEFF from the start of every string, which makes another value of it. */
function keepByteOrderMarks(): void {
  const accessors = require("@duckdb/node-api/lib/vectors/dataAccessors.js");
  accessors.textDecoder = new TextDecoder("utf-8", { ignoreBOM: true });
}

/** The process's DuckDB, which reads and writes Parquet, merges and queries. Its time zone is UTC. */
export class Duck {
  readonly scratch: ScratchFolder;
  /** For merges and the like: each uses much of the memory, so they take turns. */
  readonly heavyWork = new Serial();
  /** For plain writes, each of which uses one thread. */
  readonly lightWork: LimitFunction;
  readonly memory: DuckMemory;
  readonly #instance: DuckDBInstance;
  #namesMade = 0;

  static async open({ scratchDir, memoryBytes, runsOneQuery }: DuckOptions): Promise<Duck> {
    // `import` would first scan the text of all its 180 files for the names that they export.
    const { DuckDBInstance }: typeof import("@duckdb/node-api") = require("@duckdb/node-api");
    keepByteOrderMarks();
    const scratch = await ScratchFolder.create(scratchDir);
    const instance = await DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      // These two keep the process about 100 MB smaller during a large merge.
      enable_external_file_cache: "false",
      allocator_background_threads: "true",
      memory_limit: `${memoryBytes}B`,
      threads: String(threadsFor(memoryBytes)),
      // A query's own thread spins while a background one has its task. Most writes are one task, so on two cores none is kept.
      external_threads: String(runsOneQuery ? 1 : Math.min(threadsFor(memoryBytes), 2)),
      temp_directory: scratch.newPath(),
    });
    const duck = new Duck(instance, scratch, memoryBytes);
    await duck.run("SET GLOBAL TimeZone = 'UTC'");
    return duck;
  }

  private constructor(instance: DuckDBInstance, scratch: ScratchFolder, memoryBytes: number) {
    this.lightWork = pLimit(Math.min(threadsFor(memoryBytes), MAX_QUERIES));
    this.memory = new DuckMemory(memoryBytes, (sql) => this.run(sql));
    this.#instance = instance;
    this.scratch = scratch;
  }

  /** Lends a connection. Each caller gets its own, so calls may overlap. Work that runs out of memory may be tried again. */
  async connected<T>(use: (connection: DuckDBConnection) => Promise<T>): Promise<T> {
    const connection = await this.#instance.connect();
    const { ownBytes } = this.memory;
    try {
      return await use(connection);
    } catch (error) {
      if (isOutOfMemory(error)) await this.memory.grow(ownBytes);
      throw asRefusal(error);
    } finally {
      connection.closeSync();
    }
  }

  async run(sql: string): Promise<void> {
    await this.connected((connection) => connection.run(sql));
  }

  /** For small results. A BIGINT comes as a `bigint`; cast a decimal or a time to text to keep it exact. */
  async all<Row = Record<string, JS>>(sql: string): Promise<Row[]> {
    return this.connected(async (connection) => (await connection.runAndReadAll(sql)).getRowObjectsJS() as Row[]);
  }

  /** A name that no table has yet, and that needs no quotes. */
  newTableName(): string {
    return `korvet_${++this.#namesMade}`;
  }

  async close(): Promise<void> {
    this.#instance.closeSync();
    await this.scratch.remove();
  }
}
