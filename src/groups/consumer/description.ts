import { type AssignorName, electAssignor } from "./assignors.ts";
import type { ConsumerGroup, ConsumerState } from "./consumer-group.ts";
import type { Profile } from "./member.ts";
import { byTopic, type PartitionKey, type TopicAssignment } from "./partitions.ts";

type NamedAssignment = readonly (TopicAssignment & { readonly topicName: string })[];

export interface ConsumerGroupDescription {
  readonly kind: "described";
  readonly state: ConsumerState;
  readonly epoch: number;
  readonly assignmentEpoch: number;
  readonly assignor: AssignorName;
  readonly members: readonly (Profile & { epoch: number; assigned: NamedAssignment; target: NamedAssignment })[];
}

export function describe(group: ConsumerGroup): ConsumerGroupDescription {
  const named = (keys: Iterable<PartitionKey>): NamedAssignment =>
    byTopic(keys).flatMap((assignment) => {
      const topic = group.context.topics.byId(assignment.topicId);
      return topic ? [{ ...assignment, topicName: topic.name }] : [];
    });
  const members = [...group.members.values()].map(({ profile, epoch, assigned, revoking, target }) => ({
    ...profile,
    epoch,
    assigned: named([...assigned.keys(), ...revoking.keys()]),
    target: named(target),
  }));
  const { epoch, assignmentEpoch } = group.header;
  const assignor = electAssignor(members.map((member) => member.assignor));
  return { kind: "described", state: group.state, epoch, assignmentEpoch, assignor, members };
}
