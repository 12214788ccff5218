import { ErrorCode } from "../../../protocol/error-codes.ts";
import { Heartbeat } from "../../../protocol/messages/heartbeat.ts";
import { handler } from "../../handler.ts";

export const heartbeat = handler(Heartbeat, async ({ generationId, groupInstanceId, ...request }, { broker }) => {
  const error = await broker.groups.heartbeat({ ...request, generation: generationId, instanceId: groupInstanceId });
  return { errorCode: ErrorCode[error] };
});
