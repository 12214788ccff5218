// Requests and responses list partitions under their topics. These take such lists apart by owner, answer them and join them.
import { logNameOf } from "../../broker/topic.ts";
import { ZERO_UUID } from "../../protocol/schema.ts";
import type { RequestContext } from "../handler.ts";
import { byOwner, type Owner } from "./route.ts";

/** APIs call the name `name` or `topic`. A version has either a name or an id. */
interface Named {
  readonly name?: string;
  readonly topic?: string;
  readonly topicId?: string;
}

export type Listing<Field extends string> = Named & { readonly [F in Field]?: readonly unknown[] };
export type ItemOf<T extends Listing<Field>, Field extends string> = NonNullable<T[Field]>[number];

const idOf = ({ topicId }: Named): string | undefined => (topicId === ZERO_UUID ? undefined : topicId);
const keyOf = (entry: Named): string => idOf(entry) ?? entry.name ?? entry.topic ?? "";
export const partitionKey = (topic: Named, index: number | undefined): string => `${index} ${keyOf(topic)}`;

/** One list of topics for each owner. `field` holds a topic's partitions. */
export function splitTopics<Field extends string, T extends Listing<Field>>(
  topics: readonly T[],
  field: Field,
  indexOf: (partition: ItemOf<T, Field>) => number,
  context: RequestContext,
): { owner: Owner; topics: T[] }[] {
  const { topics: known, cluster } = context.broker;
  const listed = topics.flatMap((entry) => {
    const topic = idOf(entry) ? known.byId(keyOf(entry)) : known.byName(keyOf(entry));
    return (entry[field] ?? []).map((partition) => ({ entry, topic, partition }));
  });
  const shares = byOwner(listed, context, ({ topic, partition }) => {
    const index = indexOf(partition);
    return topic && index >= 0 && index < topic.partitionCount
      ? cluster.ownerOf(logNameOf(topic.id, index))
      : undefined;
  });
  return shares.map(({ owner, items }) => ({
    owner,
    topics: joinTopics(
      items.map(({ entry, partition }) => ({ ...entry, [field]: [partition] })),
      field,
    ),
  }));
}

/** Lists each topic once, as some clients keep only the last entry for a name. */
export function joinTopics<Field extends string, T extends Listing<Field>>(topics: readonly T[], field: Field): T[] {
  const joined = new Map<string, { entry: T; lists: (readonly unknown[])[] }>();
  for (const entry of topics) {
    const known = joined.get(keyOf(entry)) ?? { entry, lists: [] };
    known.lists.push(entry[field] ?? []);
    joined.set(keyOf(entry), known);
  }
  return [...joined.values()].map(({ entry, lists }) => ({ ...entry, [field]: lists.flat() }));
}

/** The same topics, with these fields added to each partition. */
export function failEach<T extends { partitions: object[] }, Failure>(
  topics: readonly T[],
  failure: Failure,
): { topics: (Omit<T, "partitions"> & { partitions: (T["partitions"][number] & Failure)[] })[] } {
  return {
    topics: topics.map((topic) => ({
      ...topic,
      partitions: topic.partitions.map((asked: T["partitions"][number]) => ({ ...asked, ...failure })),
    })),
  };
}
