import { erasure } from "./admin.ts";
import { expireSession } from "./classic/membership.ts";
import { endInitialDelay, endJoinPhase, expireUnsynced, saveIfEmpty } from "./classic/rebalance.ts";
import { expireMember } from "./consumer/departures.ts";
import type { Write } from "./decision.ts";
import type { Group } from "./group.ts";
import type { Timeout } from "./timers.ts";

export function onTimeout(group: Group, timeout: Timeout): Write | undefined {
  if (!group.timers.take(timeout)) return undefined;
  const { membership } = group;
  if (timeout.kind === "idle") return erasure(group);
  if (membership.kind === "consumer") return "memberId" in timeout ? expireMember(membership, timeout) : undefined;
  switch (timeout.kind) {
    case "session":
    case "revocation":
      return expireSession(membership, timeout.memberId);
    case "initial-delay":
      return endInitialDelay(membership, timeout.remainingMs);
    case "join":
      return endJoinPhase(membership);
    case "sync":
      return expireUnsynced(membership);
    case "save":
      return saveIfEmpty(membership);
  }
}
