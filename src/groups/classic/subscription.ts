import type { ClassicGroup } from "./classic-group.ts";
import { metadataOf } from "./member.ts";

/**
 * Tells whether the group may be reading a topic; any topic, if a subscription cannot be read. `undefined` if the
 * members are not consumers.
 */
export function subscriptionTest(group: ClassicGroup): ((topic: string) => boolean) | undefined {
  if (group.state !== "Empty" && group.protocolType !== "consumer") return undefined;
  const subscribed = new Set<string>();
  for (const member of group.members.values()) {
    const metadata = metadataOf(member, group.protocolName);
    const topics = metadata && topicsIn(metadata);
    if (!topics) return () => true;
    for (const topic of topics) subscribed.add(topic);
  }
  return (topic) => subscribed.has(topic);
}

/**
 * A subscription starts with its version and an array of topic names. Like Kafka, read no further: some clients give a
 * higher version without its fields.
 */
function topicsIn(metadata: Buffer): string[] | undefined {
  if (metadata.length < 6) return undefined;
  const count = metadata.readUInt32BE(2);
  const topics: string[] = [];
  for (let at = 6; topics.length < count; ) {
    const start = at + 2;
    if (start > metadata.length) return undefined;
    at = start + metadata.readUInt16BE(at);
    if (at > metadata.length) return undefined;
    topics.push(metadata.toString("utf8", start, at));
  }
  return topics;
}
