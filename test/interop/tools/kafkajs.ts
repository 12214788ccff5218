import kafkajs, { type KafkaConfig } from "kafkajs";

/** A silent KafkaJS. By default it would give a busy broker only one second to take a connection. */
export function kafkaJs(bootstrap: string, config: Partial<KafkaConfig> = {}) {
  const patient = { connectionTimeout: 30_000, authenticationTimeout: 30_000 };
  return new kafkajs.Kafka({
    brokers: bootstrap.split(","),
    logLevel: kafkajs.logLevel.NOTHING,
    ...patient,
    ...config,
  });
}
