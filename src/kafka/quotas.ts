// Byte rates, as KIP-219 has them: a client over its quota gets its reply at once, with the time that it should hold
// back, and is not read meanwhile. That holds a client too that is too old to heed the time.

import { LRUCache } from "lru-cache";
import { sizeOfChunks } from "../base/chunks.ts";
import type { Clock } from "../base/clock.ts";
import { MIB } from "../base/units.ts";
import { Fetch } from "../protocol/messages/fetch.ts";
import { Produce } from "../protocol/messages/produce.ts";
import { type Answer, type Handler, handler, type RequestContext } from "./handler.ts";
import type { Session } from "./session.ts";

/** After a pause, this much time's bytes pass unslowed. */
const BURST_MS = 1000;
const MAX_THROTTLE_MS = 2 ** 31 - 1;

export interface ByteRates {
  readonly produceBytesPerSecond?: number | undefined;
  readonly fetchBytesPerSecond?: number | undefined;
}

/** One rate, which each account has to itself. */
class Quota {
  readonly bytesPerSecond: number;
  /** When each account will have earned what it has used. Client ids are the clients' to choose, hence the bound. */
  readonly #evenAtMs = new LRUCache<string, number>({
    maxSize: 2 * MIB,
    sizeCalculation: (_, key) => key.length + 100,
  });

  constructor(bytesPerSecond: number) {
    this.bytesPerSecond = bytesPerSecond;
  }

  evenAtMs(account: string): number {
    return this.#evenAtMs.get(account) ?? -Infinity;
  }

  charge(account: string, bytes: number, nowMs: number): number {
    const evenAtMs = Math.max(this.evenAtMs(account), nowMs - BURST_MS) + (1000 * bytes) / this.bytesPerSecond;
    this.#evenAtMs.set(account, evenAtMs);
    return evenAtMs;
  }
}

/** By API key. */
export type Quotas = ReadonlyMap<number, Quota>;

export function quotasOf({ produceBytesPerSecond, fetchBytesPerSecond }: ByteRates): Quotas {
  const quotas = new Map<number, Quota>();
  if (produceBytesPerSecond) quotas.set(Produce.key, new Quota(produceBytesPerSecond));
  if (fetchBytesPerSecond) quotas.set(Fetch.key, new Quota(fetchBytesPerSecond));
  return quotas;
}

/** One connection's use of the quotas. */
export class Meter {
  readonly #quotas: Quotas;
  readonly #session: Session;
  readonly #clock: Clock;
  #clientId = "";
  #mutedUntilMs = -Infinity;

  constructor(quotas: Quotas, session: Session, clock: Clock) {
    this.#quotas = quotas;
    this.#session = session;
    this.#clock = clock;
  }

  /** How long a request must wait. A debt is the user's, so a new connection is no way round it. */
  waitMs(apiKey: number, caller: { id: string }): number {
    const evenAtMs = this.#quotas.get(apiKey)?.evenAtMs(this.#account(caller)) ?? -Infinity;
    return Math.max(this.#mutedUntilMs, evenAtMs) - this.#clock.nowMs();
  }

  /** The handler of one request of this size, with its bytes counted if its API has a quota. */
  metered(inner: Handler, sizeBytes: number): Handler {
    const quota = this.#quotas.get(inner.api.key);
    if (!quota) return inner;
    if (inner.api.key === Fetch.key) return this.#meteredFetch(inner as Handler<typeof Fetch>, quota);
    return handler(Produce, async (request, context) => {
      const throttleTimeMs = this.#charge(quota, context, sizeBytes);
      const answer = await (inner as Handler<typeof Produce>).handle(request, context);
      return typeof answer === "string" ? answer : { ...answer, throttleTimeMs };
    });
  }

  #meteredFetch(inner: Handler<typeof Fetch>, quota: Quota): Handler {
    const charged = (answer: Answer<typeof Fetch>, context: RequestContext): Answer<typeof Fetch> => {
      if (typeof answer === "string") return answer;
      const pieces = (answer.responses ?? []).flatMap(({ partitions = [] }) =>
        partitions.flatMap(({ records }) => records ?? []),
      );
      return { ...answer, throttleTimeMs: this.#charge(quota, context, sizeOfChunks(pieces)) };
    };
    return handler(Fetch, (request, context) => {
      // A reply of many seconds' worth would mute the connection past the client's timeouts.
      const maxBytes = Math.min(request.maxBytes, quota.bytesPerSecond);
      const minBytes = Math.min(request.minBytes, maxBytes);
      // An `await` would keep the request in memory while the fetch is parked.
      return inner.handle({ ...request, maxBytes, minBytes }, context).then((answer) => charged(answer, context));
    });
  }

  #charge(quota: Quota, { caller, clientId }: RequestContext, bytes: number): number {
    const nowMs = this.#clock.nowMs();
    this.#clientId = clientId;
    this.#mutedUntilMs = quota.charge(this.#account(caller), bytes, nowMs);
    return Math.min(Math.max(0, Math.ceil(this.#mutedUntilMs - nowMs)), MAX_THROTTLE_MS);
  }

  #account(caller: { id: string }): string {
    return this.#session.isAnonymous ? `client ${this.#clientId}` : `user ${caller.id}`;
  }
}
