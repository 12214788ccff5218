import { present } from "../../base/assert.ts";
import type { Write } from "../decision.ts";
import type { GroupRecord, StoredConsumerGroup, StoredGrants } from "../records.ts";
import type { ConsumerGroup } from "./consumer-group.ts";
import type { Grants, Member } from "./member.ts";
import { byTopic, keysOf, partitionKey } from "./partitions.ts";

interface Changes {
  readonly header?: StoredConsumerGroup | undefined;
  readonly put?: readonly Member[];
  readonly removed?: readonly Member[];
}

export function changeWrite(group: ConsumerGroup, { header, put = [], removed = [] }: Changes): Write {
  return {
    records: [
      ...(header ? [{ type: "group", value: header } as const] : []),
      ...removed.map(({ slot }) => ({ type: "consumer", slot, value: undefined }) as const),
      ...put.map(memberRecord),
    ],
    apply() {
      if (header) group.setHeader(header);
      for (const member of removed) group.remove(member);
      for (const member of put) group.put(member);
    },
  };
}

/** Each member gets a whole session in which to find the coordinator again. */
export function restore(group: ConsumerGroup, header: StoredConsumerGroup, records: readonly GroupRecord[]): void {
  group.setHeader(header);
  for (const { slot, value } of records.filter((record) => record.type === "consumer")) {
    const { target, assigned, revoking, ...rest } = present(value, "a stored member");
    group.put({
      ...rest,
      slot,
      target: new Set(keysOf(target)),
      assigned: grantsOf(assigned),
      revoking: grantsOf(revoking),
    });
  }
}

function memberRecord({ slot, target, assigned, revoking, profile, ...epochs }: Member): GroupRecord {
  const partitions = { target: byTopic(target), assigned: storedGrants(assigned), revoking: storedGrants(revoking) };
  return { type: "consumer", slot, value: { profile, ...epochs, ...partitions } };
}

function storedGrants(grants: Grants): StoredGrants {
  return byTopic(grants.keys()).map(({ topicId, partitions }) => ({
    topicId,
    partitions,
    epochs: partitions.map((partition) => present(grants.get(partitionKey(topicId, partition)), "a grant")),
  }));
}

function grantsOf(stored: StoredGrants): Grants {
  return new Map(
    stored.flatMap((topic) =>
      keysOf([topic]).map((key, at) => [key, present(topic.epochs[at], "a grant's epoch")] as const),
    ),
  );
}
