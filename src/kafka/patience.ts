import type { Clock } from "../base/clock.ts";
import { KIB } from "../base/units.ts";

/** Kafka's connections.max.idle.ms. Clients expect it, and reconnect. */
export const MAX_IDLE_MS = 10 * 60_000;
const GRACE_MS = 2000;
/** A transfer gets the grace, and time by its size at this rate. */
const BYTES_PER_MS = KIB;
/** A request must also bring this much in each grace. The socket tells nothing of a reply until it has taken it all. */
const STEP_BYTES = 256 * KIB;

/** How long a client may take over a transfer that holds memory, if others are waiting for that memory. */
export class Patience {
  readonly #clock: Clock;
  #activeAtMs: number;
  #receiveByMs = Infinity;
  #nextStepByMs = Infinity;
  #stepBytes = 0;
  #sendByMs = Infinity;
  #sendCount = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#activeAtMs = clock.nowMs();
  }

  get isRequestLate(): boolean {
    return this.#clock.nowMs() > Math.min(this.#nextStepByMs, this.#receiveByMs);
  }

  get isReplyLate(): boolean {
    return this.#clock.nowMs() > this.#sendByMs;
  }

  get isIdle(): boolean {
    return this.#clock.nowMs() - this.#activeAtMs > MAX_IDLE_MS;
  }

  active(): void {
    this.#activeAtMs = this.#clock.nowMs();
  }

  startReceiving(bytes: number): void {
    this.#step();
    this.#receiveByMs = this.#activeAtMs + GRACE_MS + bytes / BYTES_PER_MS;
  }

  received(bytes: number): void {
    this.#stepBytes += bytes;
    if (this.#stepBytes >= STEP_BYTES) this.#step();
  }

  stopReceiving(): void {
    this.#receiveByMs = Infinity;
    this.#nextStepByMs = Infinity;
  }

  startSending(bytes: number): void {
    this.active();
    this.#sendCount++;
    this.#sendByMs = this.#activeAtMs + GRACE_MS + bytes / BYTES_PER_MS;
  }

  stopSending(): void {
    if (--this.#sendCount === 0) this.#sendByMs = Infinity;
  }

  #step(): void {
    this.active();
    this.#stepBytes = 0;
    this.#nextStepByMs = this.#activeAtMs + GRACE_MS;
  }
}
