import { ErrorCode } from "../../../protocol/error-codes.ts";
import { InitProducerId } from "../../../protocol/messages/init-producer-id.ts";
import { handler } from "../../handler.ts";

export const initProducerId = handler(InitProducerId, async ({ transactionalId }, { broker }) => {
  if (transactionalId !== null) return { errorCode: ErrorCode.INVALID_REQUEST, producerEpoch: -1 };
  const producerId = await broker.producerIds.next();
  // Of the errors that fit, this is the one that every client retries.
  if (producerId === undefined) return { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, producerEpoch: -1 };
  return { producerId, producerEpoch: 0 };
});
