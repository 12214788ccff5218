import type { Clock } from "../../base/clock.ts";
import type { Stream } from "../source.ts";

// While there is a backlog, a sink that waited for full batches would leave a core idle.
const BACKLOG_FLUSH_MS = 1000;

/** When a stream's batch is due: after the flush interval, sooner during a backlog, and at once at a backlog's end. */
export class Cadence {
  readonly #stream: Pick<Stream, "isCaughtUp">;
  readonly #clock: Clock;
  readonly #flushMs: number;
  /** A backlog starts with the run or with a full batch, and lasts until the stream has caught up. */
  #isInBacklog: boolean;
  #startedMs: number;

  constructor(stream: Pick<Stream, "isCaughtUp">, clock: Clock, flushMs: number) {
    this.#stream = stream;
    this.#clock = clock;
    this.#flushMs = flushMs;
    this.#isInBacklog = stream.isCaughtUp === false;
    this.#startedMs = clock.nowMs();
  }

  get isIntervalOver(): boolean {
    const intervalMs = this.#isInBacklog ? Math.min(this.#flushMs, BACKLOG_FLUSH_MS) : this.#flushMs;
    return this.#clock.nowMs() >= this.#startedMs + intervalMs;
  }

  get hasBacklogEnded(): boolean {
    return this.#isInBacklog && this.#stream.isCaughtUp === true;
  }

  /** The last batch is about to be taken, and the next begins. */
  restart(wasFull: boolean): void {
    this.#isInBacklog = (this.#isInBacklog || wasFull) && this.#stream.isCaughtUp === false;
    this.#startedMs = this.#clock.nowMs();
  }
}
