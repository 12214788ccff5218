// The way into a place, for a caller whose right to it has been checked.

import { ApiError } from "../base/api-error.ts";
import type { LongLivedSecret, Passage } from "../objects/storage-keys.ts";
import { secretOf } from "./credentials.ts";
import { isFolder } from "./paths.ts";
import type { Use } from "./rights.ts";
import type { Session } from "./session.ts";

/** A place that the caller has been found to have a right to. */
export interface Permit {
  readonly place: string;
  readonly use: Use;
  /** Whether the server's identity may stand in, if no external location holds the place. */
  readonly isServers: boolean;
  /** For the audit log, such as `table:main.sales.orders`. */
  readonly resource: string;
}

/** `undefined` for a folder, or the server's identity. Throws if the place is out of reach. */
export function secretFor(session: Session, place: string, isServers: boolean): LongLivedSecret | undefined {
  const location = session.places.locationHolding(place);
  if (location === undefined) {
    if (isServers) return undefined;
    const problem = `The external location that held ${place} has been dropped.`;
    throw new ApiError("FAILED_PRECONDITION", problem, "An admin can run CREATE EXTERNAL LOCATION for it again.");
  }
  if (isFolder(place)) return undefined;
  const credential = session.records.get({ type: "credential", name: location.credential ?? "" });
  if (credential) return secretOf(session, credential);
  const problem = `The storage credential of the external location ${location.name} has been dropped.`;
  throw new ApiError("FAILED_PRECONDITION", problem, "Give the location another.");
}

/** With `isForOutside`, a bucket's passage always has keys, as its taker lacks the server's identity. */
export async function passageOf(session: Session, permit: Permit, isForOutside = false): Promise<Passage> {
  const { place: location, use, resource } = permit;
  const secret = secretFor(session, location, permit.isServers);
  if (isFolder(location) || (secret === undefined && !isForOutside)) return { location };
  const user = session.caller.name;
  const keys = await session.vend({ location, use, secret, user });
  session.audit({ action: "credentials.vend", outcome: "allowed", user, resource, detail: `${use} ${location}` });
  return { location, keys };
}
