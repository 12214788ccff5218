import { onTestFinished, test } from "vitest";
import { kafkajs } from "./interop/clients/kafkajs.ts";
import { produceConsumeRebalanceCommit } from "./interop/clients/scenario.ts";
import { KorvetServer } from "./support/korvet-server.ts";

test("KafkaJS produces, consumes in a group, rebalances and commits", async () => {
  const server = await KorvetServer.start({ KORVET_GROUPS_INITIAL_REBALANCE_DELAY_MS: "0" });
  onTestFinished(() => server.remove());
  await produceConsumeRebalanceCommit(kafkajs, server.bootstrap);
});
