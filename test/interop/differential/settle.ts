// Kafka answers some requests before their effects are complete. These wait until it is at rest.
import { ErrorCode } from "../../../src/protocol/error-codes.ts";
import { DescribeConfigs } from "../../../src/protocol/messages/describe-configs.ts";
import { FindCoordinator } from "../../../src/protocol/messages/find-coordinator.ts";
import { Heartbeat } from "../../../src/protocol/messages/heartbeat.ts";
import { IncrementalAlterConfigs } from "../../../src/protocol/messages/incremental-alter-configs.ts";
import { InitProducerId } from "../../../src/protocol/messages/init-producer-id.ts";
import { ListTransactions } from "../../../src/protocol/messages/list-transactions.ts";
import type { BrokerLink } from "./broker-link.ts";

const GROUP_RESOURCE = { resourceType: 32, resourceName: "barrier" };
const BARRIER_CONFIG = "consumer.session.timeout.ms";
let barrierCount = 0;

/**
 * Kafka's broker learns of changes from its controller, one image at a time, and shows an image before it has acted on
 * it. So this makes two more changes: once the second shows, all that came before the first has been acted on.
 */
export async function settleMetadata(kafka: BrokerLink) {
  for (let round = 0; round < 2; round++) {
    const value = String(45_000 + barrierCount++);
    const configs = [{ name: BARRIER_CONFIG, value }];
    await kafka.send(IncrementalAlterConfigs, { resources: [{ ...GROUP_RESOURCE, configs }] });
    const resources = [{ ...GROUP_RESOURCE, configurationKeys: [BARRIER_CONFIG] }];
    await kafka.until(DescribeConfigs, { resources }, ({ results }) => results[0].configs[0]?.value === value);
  }
}

/** Waits until the markers of every decided transaction are written. */
export async function settleTransactions(broker: BrokerLink) {
  const stateFilters = ["PrepareCommit", "PrepareAbort", "PrepareEpochFence"];
  await broker.until(
    ListTransactions,
    { stateFilters },
    (reply) => !reply.errorCode && !reply.transactionStates.length,
  );
}

/** Kafka makes its coordinators' topics, and fetches a block of producer ids, on first use. */
export async function loadCoordinators(broker: BrokerLink) {
  for (const keyType of [0, 1])
    await broker.until(FindCoordinator, { key: "any", keyType }, (reply) => !reply.errorCode, 1);
  await broker.until(Heartbeat, { groupId: "any" }, ({ errorCode }) => errorCode === ErrorCode.UNKNOWN_MEMBER_ID);
  const producer = { transactionalId: "any", transactionTimeoutMs: 1000 };
  await broker.until(InitProducerId, producer, ({ errorCode }) => !errorCode);
}
