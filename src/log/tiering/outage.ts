import type { Clock } from "../../base/clock.ts";
import type { Logger } from "../../base/logger.ts";
import { ObjectError } from "../../objects/object-store.ts";

const FIRST_PAUSE_MS = 1000;

/** Paces one kind of work while object storage fails it, and logs when that begins and ends. */
export class Outage {
  readonly #work: string;
  readonly #maxPauseMs: number;
  readonly #clock: Clock;
  readonly #logger: Logger;
  #failure: { readonly error: ObjectError; readonly pauseMs: number; readonly untilMs: number } | undefined;

  /** `work` completes "The cold tier cannot ...". */
  constructor(work: string, maxPauseMs: number, clock: Clock, logger: Logger) {
    this.#work = work;
    this.#maxPauseMs = maxPauseMs;
    this.#clock = clock;
    this.#logger = logger;
  }

  /** The last failure, until it is time to try again. */
  get pausedBy(): ObjectError | undefined {
    return this.#failure && this.#clock.nowMs() < this.#failure.untilMs ? this.#failure.error : undefined;
  }

  /** Whether the task ran to its end. It does not begin during a pause. */
  async attempt(task: () => Promise<void>): Promise<boolean> {
    if (this.pausedBy) return false;
    try {
      await task();
      this.passed();
      return true;
    } catch (error) {
      if (!(error instanceof ObjectError)) throw error;
      this.failed(error);
      return false;
    }
  }

  failed(error: ObjectError): void {
    if (this.pausedBy) return;
    if (error.kind !== this.#failure?.error.kind) {
      this.#logger.error({ reason: error.message }, `The cold tier cannot ${this.#work}, and keeps trying`);
    }
    const pauseMs = this.#failure ? Math.min(this.#failure.pauseMs * 2, this.#maxPauseMs) : FIRST_PAUSE_MS;
    this.#failure = { error, pauseMs, untilMs: this.#clock.nowMs() + pauseMs };
  }

  passed(): void {
    if (!this.#failure || this.pausedBy) return;
    this.#logger.info({}, `The cold tier can ${this.#work} again`);
    this.#failure = undefined;
  }
}
