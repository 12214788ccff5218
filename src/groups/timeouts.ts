import { erasure } from "./admin.ts";
import { expireSession } from "./classic/membership.ts";
import { endInitialDelay, endJoinPhase, expireUnsynced, saveIfEmpty } from "./classic/rebalance.ts";
import type { Write } from "./decision.ts";
import type { Group } from "./group.ts";
import type { Timeout } from "./timers.ts";

export function onTimeout(group: Group, timeout: Timeout): Write | undefined {
  if (!group.timers.take(timeout)) return undefined;
  switch (timeout.kind) {
    case "session":
      return expireSession(group.membership, timeout.memberId);
    case "initial-delay":
      return endInitialDelay(group.membership, timeout.remainingMs);
    case "join":
      return endJoinPhase(group.membership);
    case "sync":
      return expireUnsynced(group.membership);
    case "save":
      return saveIfEmpty(group.membership);
    case "idle":
      return erasure(group);
  }
}
