import { totalmem } from "node:os";
import { Serial } from "../base/serial.ts";

/** Memory beyond DuckDB's limit, for work that is known to need it. */
export interface MemoryLoan {
  raiseTo(bytes: number): Promise<void>;
  giveBack(): Promise<void>;
}

/**
 * DuckDB's memory limit. It can spill neither a single value nor the buffers that each column has, so under a fixed
 * limit a long value or a wide table would stop a pipeline for good.
 */
export class DuckMemory {
  readonly #run: (sql: string) => Promise<void>;
  readonly #turns = new Serial();
  #ownBytes: number;
  #lentBytes = 0;

  constructor(ownBytes: number, run: (sql: string) => Promise<void>) {
    this.#ownBytes = ownBytes;
    this.#run = run;
  }

  get ownBytes(): number {
    return this.#ownBytes;
  }

  /** After work has run out of memory under `failedBytes`: doubles the limit, up to half of what the process may have. */
  async grow(failedBytes: number): Promise<void> {
    const mostBytes = Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2);
    this.#ownBytes = Math.max(this.#ownBytes, Math.min(2 * failedBytes, mostBytes));
    await this.#apply();
  }

  loan(): MemoryLoan {
    let heldBytes = 0;
    const hold = async (bytes: number): Promise<void> => {
      if (bytes === heldBytes) return;
      this.#lentBytes += bytes - heldBytes;
      heldBytes = bytes;
      await this.#apply();
    };
    return { raiseTo: (bytes) => hold(Math.max(bytes, heldBytes)), giveBack: () => hold(0) };
  }

  /** DuckDB refuses a limit below what it holds just now. The next change sets it right. */
  #apply(): Promise<void> {
    const set = (): Promise<void> => this.#run(`SET GLOBAL memory_limit = '${this.#ownBytes + this.#lentBytes}B'`);
    return this.#turns.run(set).catch(() => {});
  }
}
