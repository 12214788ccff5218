import { ErrorCode } from "../../../protocol/error-codes.ts";
import { FindCoordinator } from "../../../protocol/messages/find-coordinator.ts";
import { handler } from "../../handler.ts";

const GROUP = 0;
const TRANSACTION = 1;
// Clients do not retry this error, so a share consumer fails at once and shows the message.
const NO_COORDINATOR = {
  errorCode: ErrorCode.INVALID_REQUEST,
  errorMessage: "This server coordinates consumer groups and transactions only: it has no share groups.",
  nodeId: -1,
  host: "",
  port: -1,
};

export const findCoordinator = handler(
  FindCoordinator,
  async ({ keyType, coordinatorKeys }, { broker, advertised }) => {
    const coordinator =
      keyType === GROUP || keyType === TRANSACTION ? { nodeId: broker.nodeId, ...advertised } : NO_COORDINATOR;
    return { ...coordinator, coordinators: coordinatorKeys.map((key) => ({ key, ...coordinator })) };
  },
);
