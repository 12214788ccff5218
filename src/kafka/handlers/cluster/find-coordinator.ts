import { ErrorCode } from "../../../protocol/error-codes.ts";
import { FindCoordinator } from "../../../protocol/messages/find-coordinator.ts";
import { handler } from "../../handler.ts";

const GROUP = 0;
// Clients do not retry this error, so a transactional producer fails at once and shows the message.
const NO_COORDINATOR = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: "This server coordinates consumer groups only: it has no transactions or share groups.",
  nodeId: -1,
  host: "",
  port: -1,
};

export const findCoordinator = handler(
  FindCoordinator,
  async ({ keyType, coordinatorKeys }, { broker, advertised }) => {
    const coordinator = keyType === GROUP ? { nodeId: broker.nodeId, ...advertised } : NO_COORDINATOR;
    return { ...coordinator, coordinators: coordinatorKeys.map((key) => ({ key, ...coordinator })) };
  },
);
