import { UserError } from "../../base/user-error.ts";
import type { Cluster } from "../../client/cluster.ts";
import { KafkaError } from "../../client/errors.ts";
import * as admin from "../../client/group-admin.ts";
import { groupLag } from "../../client/lag.ts";
import { locate, offsetRanges, type Position } from "../../client/offsets.ts";
import { Topic } from "../../client/topic.ts";
import { ErrorCode } from "../../protocol/error-codes.ts";
import { compareText, count, note, report, table } from "../output.ts";
import { type ClientOptions, selectPartitions, withCluster } from "./client-command.ts";

interface ResetOptions extends ClientOptions {
  readonly to: Position;
  readonly topic?: string[];
  readonly partition?: number;
  readonly dryRun?: boolean;
}

export function list(options: ClientOptions): Promise<void> {
  return withCluster(options, async (cluster) => {
    const groups = (await admin.listGroups(cluster)).sort((a, b) => compareText(a.group, b.group));
    const rows = groups.map(({ group, state, type, protocolType }) => [
      group,
      state || null,
      type || null,
      protocolType || null,
    ]);
    report(options, groups, table(["group", "state", "type", "protocol"], rows));
  });
}

export function describe(group: string, options: ClientOptions): Promise<void> {
  return withCluster(options, async (cluster) => {
    const described = await admin.describeGroup(cluster, group);
    const offsets = await admin.committedOffsets(cluster, group);
    if (described === undefined && offsets.length === 0) {
      throw new KafkaError(ErrorCode.GROUP_ID_NOT_FOUND, `describe group ${group}`, "it does not exist");
    }
    if (described === undefined)
      note("The group is neither a classic nor a consumer group, so its members are not shown.");
    const { state, members } = described ?? { state: "Unknown", members: [] };
    const partitions = await groupLag(cluster, offsets, members);
    const lags = partitions.flatMap((row) => row.lag ?? []);
    const lag = lags.length === 0 ? null : lags.reduce((sum, each) => sum + each);

    const memberRows = members.map((member) => [member.memberId, member.instanceId, member.clientId, member.host]);
    const rows = partitions.map((row) => [
      row.topic,
      row.partition,
      row.committedOffset,
      row.endOffset,
      row.lag,
      row.memberId,
    ]);
    report(
      options,
      { group, state, lag, members, partitions },
      table(["group", "state", "members", "lag"], [[group, state, described ? members.length : null, lag]]),
      table(["topic", "partition", "committed", "end", "lag", "member"], rows),
      ...(members.length > 0 ? [table(["member", "instance", "client", "host"], memberRows)] : []),
    );
  });
}

export function reset(group: string, options: ResetOptions): Promise<void> {
  return withCluster(options, async (cluster) => {
    const members = (await admin.describeGroup(cluster, group))?.members ?? [];
    if (members.length > 0 && !options.dryRun) {
      throw new KafkaError(
        ErrorCode.NON_EMPTY_GROUP,
        `reset group ${group}`,
        `it has ${count(members.length, "member")}`,
      );
    }
    const moves = await planReset(cluster, group, options);
    if (!options.dryRun) await admin.commitOffsets(cluster, group, moves);

    const rows = moves.map(({ topic, partition, oldOffset, offset }) => [topic, partition, oldOffset, offset]);
    report(options, moves, table(["topic", "partition", "old-offset", "offset"], rows));
    note(options.dryRun ? "This was a dry run: no offset was changed." : `Reset group ${group}.`);
  });
}

type Move = admin.GroupOffset & { readonly oldOffset: number | null };

async function planReset(cluster: Cluster, group: string, options: ResetOptions): Promise<Move[]> {
  const committed = await admin.committedOffsets(cluster, group);
  const names = [...new Set(options.topic ?? committed.map(({ topic }) => topic))].sort();
  if (names.length === 0) {
    throw new UserError(`Group ${group} has no offsets.`, "Check the name with `korvet groups list`, or give --topic.");
  }
  if (names.length > 1 && options.to.kind === "offset") {
    throw new UserError(`Each of ${names.join(", ")} has its own offsets.`, "Choose one with --topic.");
  }

  const moves: Move[] = [];
  for (const name of names) {
    const topic = await Topic.open(cluster, name);
    const old = new Map(committed.filter((row) => row.topic === name).map((row) => [row.partition, row.offset]));
    const ranges = await offsetRanges(topic, selectPartitions(topic, options.partition, options.to));
    for (const { partition, offset } of await locate(topic, ranges, options.to)) {
      moves.push({ topic: name, partition, oldOffset: old.get(partition) ?? null, offset });
    }
  }
  return moves;
}

export function remove(group: string, options: ClientOptions): Promise<void> {
  return withCluster(options, async (cluster) => {
    await admin.deleteGroup(cluster, group);
    note(`Deleted group ${group}.`);
  });
}
