import type { Decision } from "../decision.ts";
import { RECONCILING_HEARTBEAT_MS, STABLE_HEARTBEAT_MS } from "../limits.ts";
import { placeOf, profileAfter } from "./admission.ts";
import type { ConsumerGroup } from "./consumer-group.ts";
import { depart } from "./departures.ts";
import { JOIN_EPOCH, newMember } from "./member.ts";
import { byTopic, keysOf, samePartitions } from "./partitions.ts";
import { reconcile } from "./reconcile.ts";
import type { HeartbeatOutcome, HeartbeatRequest } from "./request.ts";
import { changeWrite } from "./storage.ts";
import { planTargets } from "./target.ts";

/** In a stable group this stores nothing, and looks at no other member. */
export function heartbeat(group: ConsumerGroup, request: HeartbeatRequest): Decision<HeartbeatOutcome> {
  if (request.memberEpoch < JOIN_EPOCH) return depart(group, request);
  const before = placeOf(group, request);
  if (before && "error" in before) return { reply: before };
  const profile = profileAfter(group, before?.profile, request);
  if ("error" in profile) return { reply: profile };
  if (before) group.renewSession(before.profile.id);

  const known = before ?? newMember(group.nextSlot, profile);
  const described = known.profile === profile ? known : { ...known, profile };
  const { header, retargeted, revision } = planTargets(group, described, before?.profile);
  const targeted = retargeted.find(({ slot }) => slot === known.slot) ?? described;
  const reported = request.owned ? keysOf(request.owned) : undefined;
  const member = reconcile(group, targeted, header.assignmentEpoch, reported, request.memberEpoch === JOIN_EPOCH);

  const isNews = !samePartitions(member.assigned, known.assigned);
  const isQuiet = member === before && header === group.header;
  const reply: HeartbeatOutcome = {
    kind: "accepted",
    memberId: profile.id,
    memberEpoch: member.epoch,
    heartbeatIntervalMs: isQuiet && group.state === "Stable" ? STABLE_HEARTBEAT_MS : RECONCILING_HEARTBEAT_MS,
    assignment: isNews || isFull(request) ? byTopic(member.assigned.keys()) : null,
  };
  if (isQuiet) {
    group.checkedRevision = revision ?? group.checkedRevision;
    return { reply };
  }

  const write = changeWrite(group, {
    header: header !== group.header || group.state === "Empty" ? header : undefined,
    put: [...retargeted.filter(({ slot }) => slot !== member.slot), member],
  });
  const applyPlan = (): void => {
    if (header.assignmentEpoch > group.header.assignmentEpoch) noteAssignment(group, header.assignmentEpoch);
    group.checkedRevision = revision ?? group.checkedRevision;
    write.apply();
  };
  return { reply, write: { ...write, apply: applyPlan } };
}

/** A client says everything when it joins, and again after a request whose reply it missed. */
function isFull({ rebalanceTimeoutMs, topicNames, pattern, owned }: HeartbeatRequest): boolean {
  return rebalanceTimeoutMs !== null && (topicNames !== null || pattern !== null) && owned !== null;
}

function noteAssignment(group: ConsumerGroup, epoch: number): void {
  group.assignedAtMs = group.context.clock.nowMs();
  group.context.logger.info({ groupId: group.id, epoch }, "Group has a new assignment");
}
