import { Serial } from "../../base/serial.ts";
import type { Duck } from "../../delta/duck.ts";

const pools = new WeakMap<Duck, { readonly turns: Serial; ownBytes?: number; extraBytes: number }>();

/**
 * Raises DuckDB's memory limit. It can spill neither a single value nor the buffers that each column has, so a long
 * record or a wide table would otherwise stop the table for good.
 */
export class ExtraMemory {
  readonly #duck: Duck;
  #bytes = 0;

  constructor(duck: Duck) {
    this.#duck = duck;
  }

  /** It lasts until `giveBack`, as merges and compaction meet the same values again. */
  async raiseTo(bytes: number): Promise<void> {
    if (bytes > this.#bytes) await this.#set(bytes);
  }

  async giveBack(): Promise<void> {
    // DuckDB refuses a limit below what it holds just now. The next change sets it right.
    if (this.#bytes > 0) await this.#set(0).catch(() => {});
  }

  #set(bytes: number): Promise<void> {
    const duck = this.#duck;
    const pool = pools.get(duck) ?? { turns: new Serial(), extraBytes: 0 };
    pools.set(duck, pool);
    pool.extraBytes += bytes - this.#bytes;
    this.#bytes = bytes;
    return pool.turns.run(async () => {
      const [limit] = await duck.all("SELECT parse_formatted_bytes(current_setting('memory_limit')) AS bytes");
      pool.ownBytes ??= Number(limit?.bytes);
      await duck.run(`SET GLOBAL memory_limit = '${pool.ownBytes + pool.extraBytes}B'`);
    });
  }
}
