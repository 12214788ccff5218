import { ErrorCode } from "../../../protocol/error-codes.ts";
import { ListGroups } from "../../../protocol/messages/list-groups.ts";
import { handler } from "../../handler.ts";

export const listGroups = handler(ListGroups, async (request, { broker }) => {
  const { error, groups } = await broker.groups.list({ states: request.statesFilter, types: request.typesFilter });
  return {
    errorCode: ErrorCode[error],
    groups: groups.map(({ state, type, ...group }) => ({ ...group, groupState: state, groupType: type })),
  };
});
