import { beforeAll, expect, test } from "vitest";
import { Program } from "../../support/program.ts";
import { jsonLines } from "./client.ts";
import { CLIENT_NAMES, CLIENTS, type ClientName, goDrivers, installClients } from "./clients.ts";
import { Group } from "./group.ts";
import { onTargets } from "./matrix.ts";
import { forThisTest, STEP, Topic } from "./topic.ts";

/** Who reads each client's batches: always another implementation, and every client with all four codecs gets a turn. */
const READERS: Record<ClientName, ClientName> = {
  Java: "confluent-kafka",
  "confluent-kafka": "kafka-python",
  "confluent-kafka 2.0.2": "Java",
  kcat: "sarama as Kafka 2.1",
  "kafka-python": "confluent-kafka 2.0.2",
  "kafka-python 2.0.2": "kcat",
  KafkaJS: "Java",
  "franz-go": "kafka-python 2.0.2",
  "sarama as Kafka 2.1": "franz-go",
};

/** The codec of the batch that holds each key. A broker serves batches as it stored them. */
async function storedCodecs(topic: Topic) {
  const inspector = forThisTest(new Program(await goDrivers(), ["franz-go", "inspect", JSON.stringify(topic.place)]));
  await inspector.until("every record", () => jsonLines(inspector).length >= topic.sent.length, STEP.timeout);
  return Object.fromEntries(jsonLines(inspector).map(({ key, codec }) => [key, codec]));
}

beforeAll(installClients);

onTargets(["disk"], (server) => {
  // librdkafka before 2.11.1 sends plain batches, with no error, unless the broker advertises the versions it looks for.
  test.for(CLIENT_NAMES)(
    "batches from %s are stored in the codec asked for, and another client reads them",
    async (name) => {
      const client = await CLIENTS[name]();
      const topic = await Topic.create(server().bootstrap);
      const asked = {};
      for (const codec of ["none", ...client.codecs] as const) {
        for (const { key } of await topic.produce(client, codec)) asked[key] = codec;
      }
      expect(await storedCodecs(topic)).toEqual(asked);

      const group = new Group(topic, await CLIENTS[READERS[name]]());
      await group.join();
      await group.expectToConsume(topic.sent);
      await topic.expectWholeLog(group.records);
    },
  );
});
