import type { Clock } from "../base/clock.ts";
import { KIB } from "../base/units.ts";

/** Kafka's connections.max.idle.ms. Clients expect it, and reconnect. */
export const MAX_IDLE_MS = 10 * 60_000;
const GRACE_MS = 2000;
/** While receiving, each piece of this size earns the grace again. */
const PIECE_BYTES = 256 * KIB;
/** The socket tells nothing of a reply until it has taken all of it, so a reply gets time by its size. */
const SENT_BYTES_PER_MS = KIB;

/** How long a client may take over a transfer that holds memory, if others are waiting for that memory. */
export class Patience {
  readonly #clock: Clock;
  #activeAtMs: number;
  #receiveByMs = Infinity;
  #pieceBytes = 0;
  #sendByMs = Infinity;
  #sendCount = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#activeAtMs = clock.nowMs();
  }

  get isExhausted(): boolean {
    return this.#clock.nowMs() > Math.min(this.#receiveByMs, this.#sendByMs);
  }

  get isIdle(): boolean {
    return this.#clock.nowMs() - this.#activeAtMs > MAX_IDLE_MS;
  }

  active(): void {
    this.#activeAtMs = this.#clock.nowMs();
  }

  startReceiving(): void {
    this.active();
    this.#pieceBytes = 0;
    this.#receiveByMs = this.#activeAtMs + GRACE_MS;
  }

  received(bytes: number): void {
    this.#pieceBytes += bytes;
    if (this.#pieceBytes >= PIECE_BYTES) this.startReceiving();
  }

  stopReceiving(): void {
    this.#receiveByMs = Infinity;
  }

  startSending(bytes: number): void {
    this.active();
    this.#sendCount++;
    this.#sendByMs = this.#activeAtMs + GRACE_MS + bytes / SENT_BYTES_PER_MS;
  }

  stopSending(): void {
    if (--this.#sendCount === 0) this.#sendByMs = Infinity;
  }
}
