// The offsets of several tables that read the same topics.
import { UserError } from "../../../../base/user-error.ts";
import type { TopicsPosition } from "../../topics/position.ts";
import { type Place, positionOf } from "../../topics/subscribed-topics.ts";
import { REFRESH_FIX } from "../capture.ts";

export function offsetIn(position: TopicsPosition, topic: string, partition: number): number | undefined {
  return position.find((one) => one.topic === topic)?.offsets[partition];
}

/** For each partition that any of the positions has, the offset that `pick` takes from theirs. */
export function combined(positions: readonly TopicsPosition[], pick: (a: number, b: number) => number): TopicsPosition {
  const places = new Map<string, Place>();
  for (const { topic, id, offsets, epochs } of positions.flat()) {
    for (const [partition, offset] of Object.entries(offsets)) {
      const other = places.get(`${topic} ${partition}`);
      if (id !== undefined && (other?.topicId ?? id) !== id) {
        throw new UserError(
          `Topic ${topic} was deleted and created again, perhaps with changes that were not read.`,
          REFRESH_FIX,
        );
      }
      const own = { topic, partition: Number(partition), offset, epoch: epochs?.[partition] };
      // Of equal offsets the later position counts, unless it lacks the epoch.
      const keepsOther =
        other && (other.offset === offset ? own.epoch === undefined : pick(offset, other.offset) !== offset);
      places.set(`${topic} ${partition}`, { ...(keepsOther ? other : own), topicId: id ?? other?.topicId });
    }
  }
  return positionOf(places.values());
}

/** Where one reader must start to serve all. A table that has never heard of a partition needs all that is left of it. */
export function commonStart(positions: readonly TopicsPosition[], earliest: TopicsPosition): TopicsPosition {
  const unheardOf = earliest.map(({ topic, offsets }) => {
    const isPartlyKnown = (partition: number): boolean =>
      new Set(positions.map((position) => offsetIn(position, topic, partition) === undefined)).size === 2;
    return { topic, offsets: Object.fromEntries(Object.entries(offsets).filter(([at]) => isPartlyKnown(Number(at)))) };
  });
  return combined([...positions, unheardOf], Math.min);
}
