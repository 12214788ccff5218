import { setTimeout as sleep } from "node:timers/promises";
import type { Attempt, Bucket, Diagnosis } from "./bucket.ts";
import { ObjectError } from "./object-store.ts";
import type { Lease } from "./storage-keys.ts";

export interface Patience {
  /** How long the service may stay silent. */
  readonly silenceMs: number;
  /** The longest wait before each retry. */
  readonly retryWaitsMs: readonly number[];
}

export const PATIENCE: Patience = { silenceMs: 30_000, retryWaitsMs: [200, 1000, 3000] };

/** The SDKs do not tell how far a body has been sent, so a write gets the time that it takes at this rate. */
const SLOWEST_BYTES_PER_MS = 64;
const UNTRUSTED = /self.signed certificate|unable to (verify|get local issuer)|certificate has expired|altnames/i;
const GIVEN_KEYS_FIX =
  "The keys came from the catalog: check that the storage credential behind this location has the right there.";

/** Sends the requests of one bucket: bounds their time, retries what may pass, and words what does not. */
export class Requests {
  readonly #bucket: Bucket;
  readonly #patience: Patience;
  readonly #lease: Lease | undefined;
  readonly #accessFix: string;
  #hasBeenLetIn = false;

  constructor(bucket: Bucket, patience: Patience, lease: Lease | undefined) {
    this.#lease = lease;
    this.#accessFix = lease ? GIVEN_KEYS_FIX : bucket.accessFix;
    this.#bucket = bucket;
    this.#patience = patience;
  }

  /** `verb` and `key` are for the error message. */
  async send<T>(verb: string, key: string, attempt: Attempt<T>, bodyBytes = 0): Promise<T> {
    for (let retries = 0; ; retries++) {
      try {
        // Asked here first, as an SDK may hide why it got no keys.
        await this.#lease?.current();
        const result = await bounded(attempt, writeLimitMs(this.#patience, bodyBytes));
        this.#hasBeenLetIn = true;
        return result;
      } catch (error) {
        // An earlier try may have been stored, so a refusal after one is no proof that nothing happened.
        if (error instanceof ObjectError) throw retries === 0 ? error : new ObjectError("unavailable", error.message);
        const diagnosis = this.#bucket.diagnose(error);
        const fix = this.#fixFor(diagnosis);
        const waitMs = this.#patience.retryWaitsMs[retries];
        if (fix === undefined && waitMs !== undefined) {
          await sleep((waitMs * (1 + Math.random())) / 2);
          continue;
        }
        const kind = fix !== undefined && retries === 0 ? "refused" : "unavailable";
        const problem = `Cannot ${verb} ${this.#bucket.name.url}/${key}: ${safeLine(diagnosis.detail)}.`;
        // The SDK's error is not kept as the cause, since it holds the signed request.
        throw new ObjectError(kind, `${problem} ${fix ?? "Check the network, the endpoint and the service's health."}`);
      }
    }
  }

  /** `undefined` for a failure that may pass by itself. */
  #fixFor({ meaning, status, detail }: Diagnosis): string | undefined {
    if (meaning === "passing") return undefined;
    if (meaning === "no-bucket") return "Check the name, or create it: Korvet creates no bucket or container.";
    // Credentials that worked are being renewed, from a service that can have a bad moment too.
    if (meaning === "no-credentials") return this.#hasBeenLetIn ? undefined : this.#accessFix;
    if (status === 401 || status === 403) return this.#accessFix;
    if (status === undefined) {
      return UNTRUSTED.test(detail) ? "If a private CA signed it, name that CA in NODE_EXTRA_CA_CERTS." : undefined;
    }
    const isRejection = status === 501 || (status >= 300 && status < 500 && status !== 408 && status !== 429);
    return isRejection ? "Check the location, the endpoint and the bucket's settings." : undefined;
  }
}

export function writeLimitMs(patience: Patience, bodyBytes: number): number {
  return patience.silenceMs + Math.ceil(bodyBytes / SLOWEST_BYTES_PER_MS);
}

/** Aborts the attempt, and rejects, once it has made no progress for so long. */
export async function bounded<T>(attempt: Attempt<T>, limitMs: number): Promise<T> {
  const controller = new AbortController();
  const { signal } = controller;
  // Racing bounds also what takes no signal, such as the search for credentials.
  const expiry = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const timer = setTimeout(() => controller.abort(new Error(`no answer in ${Math.ceil(limitMs / 1000)} s`)), limitMs);
  try {
    return await Promise.race([expiry, attempt(signal, () => timer.refresh())]);
  } finally {
    clearTimeout(timer);
  }
}

/** The first line, without the query or login of any URL, or the piece of a key file that a JSON parser quotes. */
export function safeLine(detail: string): string {
  const line = detail.trim().split("\n", 1).join("").slice(0, 400);
  return line
    .replace(/Unexpected token.*/, "not JSON")
    .replace(/\?\S+|(?<=\/\/)[^\s/]+@/g, "")
    .replace(/[.\s]+$/, "");
}
