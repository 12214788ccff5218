import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import type { Entry } from "../../../src/store/segments.ts";
import type { Store } from "../../../src/store/store.ts";
import { entry, expectEntries, failureOf, readAll, writableLog } from "../../support/store-contract/bench.ts";
import { eventually } from "./fixtures.ts";

/** Writes to logs and a table as a broker does, claiming afresh when it must, and keeps what was acknowledged. */
export class Load {
  /** How many calls failed, by failure. */
  readonly failures: Record<string, number> = {};
  readonly #store: Store;
  readonly #logs = new Map<string, ReturnType<typeof entry>[]>();
  readonly #committed: string[] = [];
  readonly #epochs: number[][] = [];
  readonly #writers: Promise<void>[];
  #isRunning = true;
  #serial = 0;

  constructor(store: Store, names = ["a", "b", "c", "d", "e", "f"]) {
    this.#store = store;
    this.#writers = [...names.map((name) => this.#append(name)), this.#commit()];
    onTestFinished(() => this.#stop());
  }

  /** Resolves once each writer has had more writes acknowledged. */
  async progress() {
    const counts = () => [...this.#logs.values(), this.#committed].map(({ length }) => length);
    const before = counts();
    await eventually(() => counts().every((count, n) => count > before[n] + 5)).toBe(true);
  }

  /** Stops, and finds each acknowledged write through `reader`, byte for byte, in logs without a gap. */
  async verify(reader: Store) {
    await this.progress();
    await this.#stop();
    for (const [name, acknowledged] of this.#logs) {
      let stored: Entry[];
      const read = async () => void (stored = await readAll(await reader.claimLog(name)));
      // A shard refuses for a moment while an old primary rejoins it as a replica. Any other failure counts.
      let failure: string;
      await eventually(async () => (failure = await failureOf(read()))).not.toBe("unavailable");
      expect(failure).toBe("none");
      expectEntries(
        acknowledged.map(({ baseOffset }) => stored[baseOffset] ?? entry(-1)),
        acknowledged,
      );
    }
    const records = await reader.table("load").list();
    expect(this.#committed.filter((key) => !records.has(key))).toEqual([]);
    for (const epochs of this.#epochs) expect(epochs).toEqual([...new Set(epochs)].sort((a, b) => a - b));
  }

  async #stop() {
    this.#isRunning = false;
    await Promise.all(this.#writers);
  }

  async #repeat(step: () => Promise<void>, onFailure?: (failure: string) => void) {
    while (this.#isRunning) {
      const failure = await failureOf(step());
      if (failure !== "none") {
        this.failures[failure] = (this.failures[failure] ?? 0) + 1;
        onFailure?.(failure);
      }
      await sleep(failure === "none" ? 5 : 50);
    }
  }

  #append(name: string) {
    const [acknowledged, epochs] = [[], []];
    this.#logs.set(name, acknowledged);
    this.#epochs.push(epochs);
    let log;
    const step = async () => {
      if (!log) {
        log = await writableLog(this.#store, name);
        epochs.push(log.epoch);
      }
      // No two attempts have the same bytes, so an offset that is used twice shows.
      const next = { ...entry(log.endOffset), bytes: Buffer.from(`write ${this.#serial++}`) };
      await log.append([next]);
      acknowledged.push(next);
      if (log.endOffset % 25 === 0) await log.roll("", "");
    };
    return this.#repeat(step, (failure) => {
      if (failure !== "unavailable") log = undefined;
    });
  }

  /** Sends a chain of commits at once, each of which expects the one before. A conflict means another order. */
  #commit() {
    const table = this.#store.table("load");
    return this.#repeat(async () => {
      const keys = Array.from({ length: 4 }, () => `${this.#serial++}`);
      const record = (key) => (key ? [{ key, value: "" }] : []);
      const commits = keys.map((key, n) => table.commit(record(key), record(keys[n - 1])));
      await Promise.allSettled(commits);
      for (const [n, commit] of commits.entries()) {
        expect(await commit).toBe("committed");
        this.#committed.push(keys[n]);
      }
    });
  }
}
