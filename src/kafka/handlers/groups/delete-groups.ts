import { ErrorCode } from "../../../protocol/error-codes.ts";
import { DeleteGroups } from "../../../protocol/messages/delete-groups.ts";
import { handler } from "../../handler.ts";

export const deleteGroups = handler(DeleteGroups, async (request, { broker }) => {
  const results = [...new Set(request.groupsNames)].map(async (groupId) => ({
    groupId,
    errorCode: ErrorCode[await broker.groups.delete(groupId)],
  }));
  return { results: await Promise.all(results) };
});
