/** What a member reports. */
export interface MemberEvent {
  kind: "assigned" | "revoked" | "lost" | "record";
  topic: string;
  partition: number;
  atMicros: number;
  offset?: number;
  key?: string;
}

export const placeOf = ({ topic, partition }: Pick<MemberEvent, "topic" | "partition">) => `${topic}/${partition}`;

/** Replays the members' events in order of time, and describes each one that breaks "one owner at a time". */
export function ownershipFaults(histories: MemberEvent[][]) {
  const timeline = histories.flatMap((events, member) => events.map((event) => ({ ...event, member })));
  const owners = new Map<string, number>();
  const faults: string[] = [];
  for (const { kind, member, ...event } of timeline.sort((a, b) => a.atMicros - b.atMicros)) {
    const place = placeOf(event);
    const owner = owners.get(place);
    if (owner !== (kind === "assigned" ? undefined : member)) {
      faults.push(`member ${member}: ${kind} ${place}, owned by ${owner ?? "nobody"}`);
    }
    if (kind === "assigned") owners.set(place, member);
    else if (kind !== "record" && owner === member) owners.delete(place);
  }
  return faults;
}
