import type { PartitionKey } from "./partitions.ts";
import { assignRanges } from "./range.ts";
import type { Subscriber } from "./subscriber.ts";
import { assignUniformly } from "./uniform.ts";

/** Gives each partition of each topic to one of its subscribers. The result is in their order. */
type Assignor = (subscribers: readonly Subscriber[]) => Set<PartitionKey>[];

export const ASSIGNORS = { uniform: assignUniformly, range: assignRanges } satisfies Record<string, Assignor>;

export type AssignorName = keyof typeof ASSIGNORS;

export function isAssignorName(name: string): name is AssignorName {
  return Object.hasOwn(ASSIGNORS, name);
}

/** The one that most members ask for, and `uniform` on a tie. */
export function electAssignor(wishes: readonly (AssignorName | null)[]): AssignorName {
  const votes = (name: AssignorName): number => wishes.filter((wish) => wish === name).length;
  return votes("range") > votes("uniform") ? "range" : "uniform";
}
