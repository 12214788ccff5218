// Leader epochs, by which a reader notices that a log has lost records that it has read (KIP-320).
import { Metadata } from "../protocol/messages/metadata.ts";
import { OffsetForLeaderEpoch } from "../protocol/messages/offset-for-leader-epoch.ts";
import type { Connection } from "./connection.ts";
import { accepted } from "./errors.ts";

interface EpochQuestion {
  readonly partition: number;
  /** The epoch that is asked about. */
  readonly epoch: number;
  /** The broker answers only while this is its own. */
  readonly leaderEpoch: number;
}

export interface EpochEnd {
  /** The latest that the log has at or below the one asked about. */
  readonly epoch: number;
  readonly endOffset: number;
}

/** Before Kafka 2.4 the epochs in Metadata may be stale, and before 2.3 only brokers may ask where one ends. */
export function keepsEpochs(broker: Connection): boolean {
  return broker.serves(Metadata, 9) && broker.serves(OffsetForLeaderEpoch, 3);
}

/** Where the epochs of some partitions of a topic end. Those that the leader does not know are left out. */
export async function askEpochEnds<Item extends EpochQuestion>(
  leader: Connection,
  topic: string,
  share: readonly Item[],
): Promise<[Item, EpochEnd][]> {
  if (!keepsEpochs(leader)) return [];
  const partitions = share.map(({ partition, epoch, leaderEpoch }) => ({
    partition,
    leaderEpoch: epoch,
    currentLeaderEpoch: leaderEpoch,
  }));
  const reply = await leader.send(OffsetForLeaderEpoch, { replicaId: -1, topics: [{ topic, partitions }] });
  const answers = new Map(reply.topics[0]?.partitions.map((answer) => [answer.partition, answer]));
  return share.flatMap((item): [Item, EpochEnd][] => {
    const action = `check the place in partition ${item.partition} of ${topic}`;
    const { leaderEpoch, endOffset } = accepted(answers.get(item.partition), action);
    return leaderEpoch < 0 || endOffset < 0 ? [] : [[item, { epoch: leaderEpoch, endOffset }]];
  });
}
