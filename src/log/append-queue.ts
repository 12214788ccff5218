import type { CheckedBatch } from "./group-commit.ts";

export interface Queued<Outcome> extends CheckedBatch {
  readonly settle: (outcome: Outcome) => void;
  readonly fail: (error: unknown) => void;
}

interface Committer<Outcome> {
  /** Settles each batch of the group, or rejects, which fails them all. */
  readonly commit: (group: readonly Queued<Outcome>[]) => Promise<void>;
  /** Told of such a failure before the batches are. */
  readonly onCrash: () => void;
  /** A larger batch is a group by itself. */
  readonly maxGroupBytes: () => number;
}

/** Keeps one write in flight. The batches that arrive meanwhile form the next, in the order of the calls. */
export class AppendQueue<Outcome> {
  readonly #committer: Committer<Outcome>;
  readonly #waiting: Queued<Outcome>[] = [];
  #draining: Promise<void> | undefined;

  constructor(committer: Committer<Outcome>) {
    this.#committer = committer;
  }

  add({ bytes, header, marker, verifiedAtOffset }: CheckedBatch): Promise<Outcome> {
    return new Promise((settle, fail) => {
      this.#waiting.push({ bytes, header, marker, verifiedAtOffset, settle, fail });
      this.#draining ??= this.#drain();
    });
  }

  /** Resolves when every batch is answered. Missing if none is waiting. */
  get draining(): Promise<void> | undefined {
    return this.#draining;
  }

  async #drain(): Promise<void> {
    // The other requests of the same read from the socket join the first.
    await new Promise((resolve) => process.nextTick(resolve));
    while (this.#waiting.length > 0) {
      const group = this.#takeGroup();
      await this.#committer.commit(group).catch((error: unknown) => {
        this.#committer.onCrash();
        for (const { fail } of group) fail(error);
      });
    }
    this.#draining = undefined;
  }

  #takeGroup(): Queued<Outcome>[] {
    const maxBytes = this.#committer.maxGroupBytes();
    let sizeBytes = 0;
    const firstLeft = this.#waiting.findIndex(({ bytes }) => (sizeBytes += bytes.length) > maxBytes);
    return this.#waiting.splice(0, firstLeft < 0 ? this.#waiting.length : Math.max(firstLeft, 1));
  }
}
