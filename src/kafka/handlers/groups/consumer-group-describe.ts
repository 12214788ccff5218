import { ErrorCode } from "../../../protocol/error-codes.ts";
import { ConsumerGroupDescribe } from "../../../protocol/messages/consumer-group-describe.ts";
import { handler } from "../../handler.ts";
import { GROUP_OPERATIONS } from "../operations.ts";
import { eachGroup } from "./each-group.ts";

const CONSUMER_PROTOCOL_MEMBER = 1;

export const consumerGroupDescribe = handler(ConsumerGroupDescribe, async (request, { broker }) => {
  const groups = await eachGroup(new Set(request.groupIds), async (groupId) => {
    const group = await broker.groups.describeConsumers(groupId);
    if (group.kind === "refused") {
      return { groupId, errorCode: ErrorCode[group.error], errorMessage: group.message };
    }
    return {
      groupId,
      groupState: group.state,
      groupEpoch: group.epoch,
      assignmentEpoch: group.assignmentEpoch,
      assignorName: group.assignor,
      members: group.members.map((member) => ({
        memberId: member.id,
        instanceId: member.instanceId,
        rackId: member.rackId,
        memberEpoch: member.epoch,
        clientId: member.clientId,
        clientHost: `/${member.clientHost}`,
        subscribedTopicNames: member.topicNames,
        subscribedTopicRegex: member.pattern,
        assignment: { topicPartitions: member.assigned },
        targetAssignment: { topicPartitions: member.target },
        memberType: CONSUMER_PROTOCOL_MEMBER,
      })),
      authorizedOperations: request.includeAuthorizedOperations ? GROUP_OPERATIONS : undefined,
    };
  });
  return { groups };
});
