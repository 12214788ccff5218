import { ErrorCode } from "../../../protocol/error-codes.ts";
import { decodeEmbedded } from "../../../protocol/framing.ts";
import { MalformedMessage } from "../../../protocol/malformed-message.ts";
import { ConsumerProtocolSubscription } from "../../../protocol/messages/consumer-protocol-subscription.ts";
import { OffsetDelete } from "../../../protocol/messages/offset-delete.ts";
import { handler } from "../../handler.ts";

export const offsetDelete = handler(OffsetDelete, async (request, { broker }) => {
  const outcome = await broker.groups.deleteOffsets({
    groupId: request.groupId,
    topics: request.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => partitionIndex),
    })),
    topicsOfSubscription,
  });
  return {
    errorCode: ErrorCode[outcome.error],
    topics: outcome.topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partition, error }) => ({
        partitionIndex: partition,
        errorCode: ErrorCode[error],
      })),
    })),
  };
});

// Like Kafka, read only what version 0 has: some clients give a higher version without its fields.
const SubscriptionPrefix = { ...ConsumerProtocolSubscription, maxVersion: 0 };

function topicsOfSubscription(metadata: Buffer): string[] | undefined {
  try {
    return decodeEmbedded(SubscriptionPrefix, metadata).topics;
  } catch (error) {
    if (error instanceof MalformedMessage) return undefined;
    throw error;
  }
}
