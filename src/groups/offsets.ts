import { admitCommit as admitClassicCommit, type CommitKind, type MemberClaim } from "./classic/membership.ts";
import { admitCommit as admitConsumerCommit, admitFetch } from "./consumer/offset-rules.ts";
import { type PartitionKey, partitionKey } from "./consumer/partitions.ts";
import type { KnownTopic, TopicLookup } from "./context.ts";
import type { Decision, GroupError, Status, Write } from "./decision.ts";
import type { Group } from "./group.ts";
import { MAX_OFFSET_METADATA_BYTES } from "./limits.ts";
import { dropped, overtaken } from "./pending-offsets.ts";
import type { OffsetRecord, PendingRecord, StoredOffset } from "./records.ts";

/** A topic as a request names it: by id if it has one, else by name. */
interface TopicRef {
  readonly name: string;
  readonly id?: string | undefined;
}

interface TopicPartitions<Partition> extends TopicRef {
  readonly partitions: readonly Partition[];
}

interface PartitionOffset {
  readonly partition: number;
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly metadata: string;
}

export interface PartitionStatus {
  readonly partition: number;
  readonly error: Status;
}

export interface CommitRequest extends MemberClaim {
  readonly groupId: string;
  /** Set for a request too old to be told that a member epoch is stale. */
  readonly predatesMemberEpochs?: boolean;
  readonly retentionMs?: number | undefined;
  readonly topics: readonly TopicPartitions<PartitionOffset>[];
}

export interface FetchRequest {
  readonly groupId: string;
  /** A member of a consumer group says who it is. */
  readonly memberId?: string | null;
  readonly memberEpoch?: number;
  /** `null` asks for every committed offset. */
  readonly topics: readonly TopicPartitions<number>[] | null;
  /** Refuses a partition whose offset an open transaction may yet change (KIP-447). */
  readonly requireStable?: boolean;
}

export interface DeleteOffsetsRequest {
  readonly groupId: string;
  readonly topics: readonly TopicPartitions<number>[];
}

export interface OffsetsOutcome<Partition> {
  readonly error: Status;
  readonly topics: readonly TopicPartitions<Partition>[];
}

export type CommitOutcome = readonly TopicPartitions<PartitionStatus>[];
export type FetchOutcome = OffsetsOutcome<PartitionOffset & PartitionStatus>;

export function commitOffsets(group: Group, request: CommitRequest): Decision<CommitOutcome> {
  return decideCommit(group, request, "plain", (topicId, partition, value) => [
    { type: "offset", topicId, partition, value },
    ...overtaken(group.pending.at(topicId, partition)),
  ]);
}

export function decideCommit(
  group: Group,
  request: CommitRequest,
  kind: CommitKind,
  recordsOf: (topicId: string, partition: number, offset: StoredOffset) => (OffsetRecord | PendingRecord)[],
): Decision<CommitOutcome> {
  const { clock, topics } = group.context;
  const refusal = commitRefusal(group, request, kind);
  if (refusal) return { reply: commitRefused(topics, request, refusal) };

  const stamp = { committedAtMs: clock.nowMs(), retentionMs: request.retentionMs };
  const records: (OffsetRecord | PendingRecord)[] = [];
  const reply = judgeCommit(topics, request, (topic, { partition, offset, leaderEpoch, metadata }) => {
    if (Buffer.byteLength(metadata) > MAX_OFFSET_METADATA_BYTES) return "OFFSET_METADATA_TOO_LARGE";
    records.push(...recordsOf(topic.id, partition, { offset, leaderEpoch, metadata, ...stamp }));
    return "NONE";
  });
  return { reply, write: offsetWrite(group, records) };
}

function commitRefusal(group: Group, request: CommitRequest, kind: CommitKind): GroupError | undefined {
  const { generation, memberId, instanceId } = request;
  if (!group.exists && generation >= 0) return kind === "plain" ? "GROUP_ID_NOT_FOUND" : "ILLEGAL_GENERATION";
  // Before KIP-447 a producer does not say which member it commits for.
  if (kind === "transactional" && generation < 0 && memberId === "" && instanceId === null) return undefined;
  const { membership, context } = group;
  if (membership.kind === "classic") return admitClassicCommit(membership, request, kind);
  const refusal = admitConsumerCommit(membership, request, () => knownPartitions(context.topics, request));
  // Producers know of generations only.
  return refusal === "STALE_MEMBER_EPOCH" && kind === "transactional" ? "ILLEGAL_GENERATION" : refusal;
}

function knownPartitions(topics: TopicLookup, request: CommitRequest): PartitionKey[] {
  return mapPartitions(topics, request.topics, ({ partition }, topic) =>
    hasPartition(topic, partition) ? [partitionKey(topic.id, partition)] : [],
  ).flatMap(({ partitions }) => partitions.flat());
}

/** A partition that does not exist says so, whatever else is wrong. */
export function commitRefused(topics: TopicLookup, request: CommitRequest, error: GroupError): CommitOutcome {
  return judgeCommit(topics, request, () => error);
}

function judgeCommit(
  topics: TopicLookup,
  request: CommitRequest,
  judge: (topic: KnownTopic, commit: PartitionOffset) => Status,
): CommitOutcome {
  return mapPartitions(topics, request.topics, (commit, topic, ref) => {
    const { partition } = commit;
    if (!topic && ref.id !== undefined) return { partition, error: "UNKNOWN_TOPIC_ID" };
    return { partition, error: hasPartition(topic, partition) ? judge(topic, commit) : "UNKNOWN_TOPIC_OR_PARTITION" };
  });
}

export function fetchOffsets(group: Group, request: FetchRequest): FetchOutcome {
  const { topics } = group.context;
  const { memberId = null, memberEpoch = -1 } = request;
  const refusal = group.membership.kind === "consumer" && admitFetch(group.membership, memberId, memberEpoch);
  if (refusal) return { error: refusal, topics: [] };
  const asked = request.topics ? withoutRepeats(request.topics) : committedPartitions(group);
  const fetched = mapPartitions(topics, asked, (partition, topic, ref) => {
    if (request.requireStable && topic && group.pending.at(topic.id, partition).length > 0) {
      return { partition, ...NO_OFFSET, error: "UNSTABLE_OFFSET_COMMIT" as const };
    }
    const { offset, leaderEpoch, metadata } = (topic && group.offsets.ofTopic(topic.id).get(partition)) ?? NO_OFFSET;
    const error: Status = !topic && ref.id !== undefined ? "UNKNOWN_TOPIC_ID" : "NONE";
    return { partition, offset, leaderEpoch, metadata, error };
  });
  return { error: "NONE", topics: fetched };
}

const NO_OFFSET: Omit<StoredOffset, "committedAtMs"> = { offset: -1, leaderEpoch: -1, metadata: "" };

// Four bytes of request can fetch four thousand of metadata, so each partition is answered once.
function withoutRepeats(topics: readonly TopicPartitions<number>[]): TopicPartitions<number>[] {
  const merged = new Map<string, { ref: TopicRef; partitions: Set<number> }>();
  for (const { partitions, ...ref } of topics) {
    const topic = merged.get(ref.id ?? ref.name) ?? { ref, partitions: new Set() };
    for (const partition of partitions) topic.partitions.add(partition);
    merged.set(ref.id ?? ref.name, topic);
  }
  return [...merged.values()].map(({ ref, partitions }) => ({ ...ref, partitions: [...partitions] }));
}

function committedPartitions({ offsets, context }: Group): TopicPartitions<number>[] {
  return offsets.topicIds().flatMap((id) => {
    const topic = context.topics.byId(id);
    return topic ? [{ id, name: topic.name, partitions: [...offsets.ofTopic(id).keys()].sort((a, b) => a - b) }] : [];
  });
}

export function deleteOffsets(group: Group, request: DeleteOffsetsRequest): Decision<OffsetsOutcome<PartitionStatus>> {
  if (!group.exists) return { reply: { error: "GROUP_ID_NOT_FOUND", topics: [] } };
  const isSubscribed = group.subscriptionTest();
  if (!isSubscribed) return { reply: { error: "NON_EMPTY_GROUP", topics: [] } };

  const records: (OffsetRecord | PendingRecord)[] = [];
  const topics = mapPartitions(group.context.topics, request.topics, (partition, topic): PartitionStatus => {
    if (!hasPartition(topic, partition)) return { partition, error: "UNKNOWN_TOPIC_OR_PARTITION" };
    if (isSubscribed(topic.name)) return { partition, error: "GROUP_SUBSCRIBED_TO_TOPIC" };
    records.push({ type: "offset", topicId: topic.id, partition, value: undefined });
    records.push(...group.pending.at(topic.id, partition).map(dropped));
    return { partition, error: "NONE" };
  });
  return { reply: { error: "NONE", topics }, write: offsetWrite(group, records) };
}

export function forgetOffsets(group: Group, topicId: string): Write | undefined {
  return offsetWrite(group, group.offsets.tombstones(topicId));
}

export function offsetWrite(group: Group, records: readonly (OffsetRecord | PendingRecord)[]): Write | undefined {
  return records.length === 0 ? undefined : { records, apply: () => group.applyOffsets(records) };
}

function mapPartitions<In, Out>(
  topics: TopicLookup,
  asked: readonly TopicPartitions<In>[],
  answer: (partition: In, topic: KnownTopic | undefined, ref: TopicRef) => Out,
): TopicPartitions<Out>[] {
  return asked.map((ref) => {
    const topic = ref.id === undefined ? topics.byName(ref.name) : topics.byId(ref.id);
    return { ...ref, partitions: ref.partitions.map((partition) => answer(partition, topic, ref)) };
  });
}

function hasPartition(topic: KnownTopic | undefined, partition: number): topic is KnownTopic {
  return topic !== undefined && partition >= 0 && partition < topic.partitionCount;
}
