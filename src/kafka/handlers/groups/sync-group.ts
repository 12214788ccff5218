import { ErrorCode } from "../../../protocol/error-codes.ts";
import { SyncGroup } from "../../../protocol/messages/sync-group.ts";
import { handler } from "../../handler.ts";

export const syncGroup = handler(SyncGroup, async ({ generationId, groupInstanceId, ...request }, { broker }) => {
  const { error, ...outcome } = await broker.groups.sync({
    ...request,
    generation: generationId,
    instanceId: groupInstanceId,
  });
  return { ...outcome, errorCode: ErrorCode[error] };
});
