import type { Duck } from "../duck.ts";

/** The DuckDB tables of one job. They spill to disk when memory is short. */
export class WorkTables {
  readonly #duck: Duck;
  readonly #names = new Set<string>();

  static async during<T>(duck: Duck, job: (tables: WorkTables) => Promise<T>): Promise<T> {
    const tables = new WorkTables(duck);
    try {
      return await job(tables);
    } finally {
      await tables.drop(...tables.#names);
    }
  }

  private constructor(duck: Duck) {
    this.#duck = duck;
  }

  /** Stores the result of a query, in its order, and returns the table's name. */
  async create(select: string): Promise<string> {
    const name = this.#duck.newTableName();
    await this.#duck.run(`CREATE TABLE ${name} AS ${select}`);
    this.#names.add(name);
    return name;
  }

  async drop(...names: string[]): Promise<void> {
    const held = names.filter((name) => this.#names.delete(name));
    if (held.length > 0) await this.#duck.run(held.map((name) => `DROP TABLE ${name}`).join("; "));
  }
}
