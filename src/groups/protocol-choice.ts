/** A group speaks one protocol at a time. While it has no members, a join by the other takes it over with its offsets. */
import { type Refusal, refuse } from "../base/refusal.ts";
import { ClassicGroup } from "./classic/classic-group.ts";
import { type JoinRequest, join } from "./classic/join.ts";
import { type JoinOutcome, joinRefused } from "./classic/outcomes.ts";
import { vacatedSlots } from "./classic/storage.ts";
import { ConsumerGroup } from "./consumer/consumer-group.ts";
import { heartbeat } from "./consumer/heartbeat.ts";
import { JOIN_EPOCH } from "./consumer/member.ts";
import type { HeartbeatOutcome, HeartbeatRequest } from "./consumer/request.ts";
import type { Decision } from "./decision.ts";
import type { Group } from "./group.ts";

export function joinClassic(group: Group, request: JoinRequest): Decision<JoinOutcome> {
  const { id, context, timers, membership } = group;
  if (!group.exists && request.memberId !== "") return { reply: joinRefused("UNKNOWN_MEMBER_ID", request.memberId) };
  if (membership.kind === "classic") return join(membership, request);
  if (membership.state !== "Empty") {
    // JoinGroup's reply has no room for a message.
    context.logger.warn(
      { groupId: id, clientId: request.clientId },
      "Refused a classic member, as the group's members use group.protocol=consumer. Set that on it, or stop them first",
    );
    return { reply: joinRefused("INCONSISTENT_GROUP_PROTOCOL", request.memberId) };
  }
  // The store has an empty consumer group until the first generation takes its place.
  const classic = new ClassicGroup(id, context, timers);
  classic.sinceMs = membership.sinceMs;
  const decision = join(classic, request);
  if (classic.isInUse) group.membership = classic;
  return decision;
}

export function heartbeatAsConsumer(group: Group, request: HeartbeatRequest): Decision<HeartbeatOutcome> {
  const { id, context, timers, membership } = group;
  if (membership.kind === "consumer") return heartbeat(membership, request);
  if (request.memberEpoch !== JOIN_EPOCH) return { reply: notAConsumerGroup(group) };
  if (membership.state !== "Empty") {
    const message =
      `Group ${id} has members that use the classic protocol. Stop them all, then start them with ` +
      "group.protocol=consumer: the group keeps its offsets.";
    return { reply: refuse("GROUP_ID_NOT_FOUND", message) };
  }
  const consumers = new ConsumerGroup(id, context, timers);
  const { reply, write } = heartbeat(consumers, request);
  if (!write) return { reply };
  const apply = (): void => {
    timers.cancelAll();
    group.membership = consumers;
    write.apply();
  };
  return { reply, write: { records: [...vacatedSlots(membership, 0), ...write.records], apply } };
}

export function notAConsumerGroup({ id, exists }: Group): Refusal<"GROUP_ID_NOT_FOUND"> {
  return refuse("GROUP_ID_NOT_FOUND", exists ? `Group ${id} is not a consumer group.` : `Group ${id} not found.`);
}
