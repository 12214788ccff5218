// What the three clouds' ways of making keys have in common.

import { messageOf } from "../../base/errors.ts";
import { HOUR_MS } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import type { Environment } from "../bucket.ts";
import { checkedEndpoint } from "../endpoint.ts";
import type { BucketName } from "../location.ts";
import { ObjectError } from "../object-store.ts";
import { bounded, PATIENCE, safeLine } from "../requests.ts";
import type { LongLivedSecret, StorageKeys, VendRequest } from "../storage-keys.ts";

/** The most that AWS gives a role that was assumed from another. */
export const LIFE_MS = HOUR_MS;

export interface Order extends Omit<VendRequest, "secret"> {
  readonly bucket: BucketName;
  /** Empty for the whole bucket. */
  readonly path: string;
  readonly env: Environment;
  readonly nowMs: number;
}

export type Vended = StorageKeys & { readonly expiresMs: number };

/** A credential's own endpoint. The server's identity is never shown to an address that a user chose. */
export function endpointOf({ endpoint }: LongLivedSecret, hasOwnKey: boolean): string | undefined {
  if (!endpoint || hasOwnKey) return checkedEndpoint(endpoint, "The storage credential's endpoint");
  throw new UserError("The storage credential has an endpoint, but no key of its own.", "Give it both, or neither.");
}

/** Bounds the time of a call to a cloud, and words its failure. `isRefusal` tells what needs a person, who gets `fix`. */
export async function askCloud<T>(
  { location }: Order,
  call: (signal: AbortSignal) => Promise<T>,
  isRefusal: (error: unknown) => boolean,
  fix: string,
): Promise<T> {
  try {
    return await bounded(call, PATIENCE.silenceMs);
  } catch (error) {
    if (error instanceof UserError) throw error;
    // The SDK's error is not kept as the cause, since it holds the signed request.
    const detail = safeLine(messageOf(error) || String(error));
    const problem = `Cannot make temporary keys to ${location}: ${detail}.`;
    throw isRefusal(error) ? new UserError(problem, fix) : new ObjectError("unavailable", problem);
  }
}

export const isRejection = (status: unknown): boolean =>
  typeof status === "number" && status >= 400 && status < 500 && status !== 408 && status !== 429;
