import { ErrorCode } from "../../../protocol/error-codes.ts";
import { DescribeGroups } from "../../../protocol/messages/describe-groups.ts";
import { handler } from "../../handler.ts";

// Kafka's ACL operations on a group, as bit numbers. Every client may do them all.
const GROUP_OPERATIONS = { read: 3, delete: 6, describe: 8, describeConfigs: 10, alterConfigs: 11 };
const ALL_OPERATIONS = Object.values(GROUP_OPERATIONS).reduce((mask, bit) => mask | (1 << bit), 0);

export const describeGroups = handler(DescribeGroups, async (request, { broker, version }) => {
  const groups = [];
  for (const groupId of new Set(request.groups)) {
    const group = await broker.groups.describe(groupId);
    const isMissing = group.error === "GROUP_ID_NOT_FOUND";
    // Before KIP-1043 a missing group is no error: it is only "Dead".
    const error = isMissing && version < 6 ? "NONE" : group.error;
    groups.push({
      groupId,
      errorCode: ErrorCode[error],
      errorMessage: isMissing ? `Group ${groupId} not found.` : null,
      groupState: group.state,
      protocolType: group.protocolType,
      protocolData: group.protocolName,
      members: group.members.map(({ instanceId, metadata, assignment, ...member }) => ({
        ...member,
        groupInstanceId: instanceId,
        // Kafka gives the address as Java prints it.
        clientHost: `/${member.clientHost}`,
        memberMetadata: metadata,
        memberAssignment: assignment,
      })),
      authorizedOperations: request.includeAuthorizedOperations && error === "NONE" ? ALL_OPERATIONS : undefined,
    });
  }
  return { groups };
});
