import { rm } from "node:fs/promises";
import type { Duck } from "../duck.ts";
import { quotePath } from "../duck-text.ts";
import { copyToParquet } from "./copy-parquet.ts";

/** The results that one job keeps between its queries. Each is known by SQL that can stand after FROM. */
export class WorkTables {
  readonly #duck: Duck;
  readonly #droppers = new Map<string, () => Promise<void>>();

  static async during<T>(duck: Duck, job: (tables: WorkTables) => Promise<T>): Promise<T> {
    const tables = new WorkTables(duck);
    try {
      return await job(tables);
    } finally {
      await tables.drop(...tables.#droppers.keys());
    }
  }

  private constructor(duck: Duck) {
    this.#duck = duck;
  }

  /** Stores a result in a table, which spills to disk when memory is short. */
  async create(select: string): Promise<string> {
    const name = this.#duck.newTableName();
    await this.#duck.run(`CREATE TABLE ${name} AS ${select}`);
    this.#droppers.set(name, () => this.#duck.run(`DROP TABLE ${name}`));
    return name;
  }

  /** Stores a result in a file, where it takes no memory. For whole rows. */
  async spool(select: string): Promise<string> {
    const path = this.#duck.scratch.newPath(".parquet");
    const relation = `read_parquet(${quotePath(path)}, hive_partitioning = false)`;
    this.#droppers.set(relation, () => rm(path, { force: true }));
    await copyToParquet(this.#duck, select, path, "COMPRESSION snappy");
    return relation;
  }

  async drop(...relations: string[]): Promise<void> {
    for (const relation of relations) {
      await this.#droppers.get(relation)?.();
      this.#droppers.delete(relation);
    }
  }
}
