import type { CancelTimer, Clock } from "../base/clock.ts";

export interface MemberTimeout {
  readonly kind: "session" | "revocation";
  readonly memberId: string;
}

type GroupTimeout =
  | { readonly kind: "initial-delay"; readonly remainingMs: number }
  | { readonly kind: "join" | "sync" | "save" | "idle" };

export type Timeout = MemberTimeout | GroupTimeout;

type TimerName = MemberTimeout | Pick<GroupTimeout, "kind">;

function keyOf(name: TimerName): string {
  return "memberId" in name ? `${name.kind}/${name.memberId}` : name.kind;
}

/** One group's timers: at most one of each kind, for the group or for each member. */
export class Timers {
  readonly #clock: Clock;
  readonly #onDue: (timeout: Timeout) => void;
  readonly #running = new Map<string, { timeout: Timeout; cancel: CancelTimer }>();
  #closed = false;

  constructor(clock: Clock, onDue: (timeout: Timeout) => void) {
    this.#clock = clock;
    this.#onDue = onDue;
  }

  set(timeout: Timeout, delayMs: number): void {
    if (this.#closed) return;
    const key = keyOf(timeout);
    this.#running.get(key)?.cancel();
    this.#running.set(key, { timeout, cancel: this.#clock.after(delayMs, () => this.#onDue(timeout)) });
  }

  has(name: TimerName): boolean {
    return this.#running.has(keyOf(name));
  }

  cancel(name: TimerName): void {
    this.#running.get(keyOf(name))?.cancel();
    this.#running.delete(keyOf(name));
  }

  /** A due timeout waits its turn like any command. False if one ahead of it has since cancelled or renewed it. */
  take(timeout: Timeout): boolean {
    return this.#running.get(keyOf(timeout))?.timeout === timeout && this.#running.delete(keyOf(timeout));
  }

  cancelAll(): void {
    for (const { cancel } of this.#running.values()) cancel();
    this.#running.clear();
  }

  close(): void {
    this.#closed = true;
    this.cancelAll();
  }
}
