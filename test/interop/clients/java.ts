// The Java client, through the tools that come with Kafka.
import { fileURLToPath } from "node:url";
import { Program } from "../../support/program.ts";
import { kafkaClass } from "../tools/kafka-server.ts";
import { type Client, CODECS, type ConsumerEvent, jsonLines } from "./client.ts";

const CONSUMER_CONFIG = fileURLToPath(new URL("drivers/java-consumer.properties", import.meta.url));
const COOPERATIVE = "org.apache.kafka.clients.consumer.CooperativeStickyAssignor";

const PRODUCER_OPTIONS = [
  "--reader-property=parse.key=true",
  "--reader-property=key.separator=:",
  // The console producer waits longer and gives up sooner than the client library. These are the library's defaults.
  "--command-property=enable.idempotence=true",
  "--command-property=linger.ms=5",
  "--command-property=retries=2147483647",
  "--command-property=request.timeout.ms=30000",
];

function translate({ name, partitions, partition, offset, key, value }): ConsumerEvent[] {
  if (name === "record_data") return [{ kind: "record", partition, offset, key, value }];
  const kind = { partitions_assigned: "assigned", partitions_revoked: "revoked" }[name];
  return kind ? [{ kind, partitions: partitions.map((each) => each.partition) }] : [];
}

export async function java(): Promise<Client> {
  const consoleProducer = await kafkaClass("org.apache.kafka.tools.ConsoleProducer");
  const verifiableConsumer = await kafkaClass("org.apache.kafka.tools.VerifiableConsumer");
  return {
    codecs: CODECS,
    producer: ({ bootstrap, topic }, codec) => {
      const options = ["--bootstrap-server", bootstrap, "--topic", topic, "--compression-codec", codec];
      return new Program("java", [...consoleProducer, ...options, ...PRODUCER_OPTIONS]);
    },
    consumer: ({ bootstrap, topic }, { group, isCooperative, instanceId }) => {
      const options = ["--bootstrap-server", bootstrap, "--topic", topic, "--group-id", group];
      if (isCooperative) options.push("--assignment-strategy", COOPERATIVE);
      if (instanceId) options.push("--group-instance-id", instanceId);
      return new Program("java", [...verifiableConsumer, ...options, "--verbose", "--command-config", CONSUMER_CONFIG]);
    },
    events: (consumer) => jsonLines(consumer).flatMap(translate),
  };
}
