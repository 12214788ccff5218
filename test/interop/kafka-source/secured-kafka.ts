import { freePort } from "../../support/ports.ts";
import { KafkaServer } from "../tools/kafka-server.ts";
import { STORE_PASSWORD } from "./certificates.ts";

/** The tests give the broker's address beside it, so this endpoint is never dialled. */
export const CONNECTION_STRING =
  "Endpoint=sb://localhost/;SharedAccessKeyName=all;SharedAccessKey=a+b/c=;EntityPath=hub";
export const SCRAM_PASSWORD = "s3cret-word";
/** Kafka closes a connection whose request arrives late, so this leaves a busy machine some slack. */
export const SESSION_MS = 5000;

/**
 * Apache Kafka with three more listeners: `hubs` has SASL_SSL with PLAIN as Event Hubs has it, `scram` has SCRAM
 * without TLS and with short sessions, and `mutual` wants a client certificate.
 */
export async function securedKafka(file: (name: string) => string) {
  const [hubs, scram, mutual] = await Promise.all([0, 1, 2].map(async () => `127.0.0.1:${await freePort()}`));
  const module = (name: string) => `org.apache.kafka.common.security.${name}LoginModule required`;
  const config = {
    "listener.security.protocol.map":
      "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,HUBS:SASL_SSL,SCRAM:SASL_PLAINTEXT,MUTUAL:SSL",
    "ssl.keystore.location": file("broker.p12"),
    "ssl.keystore.password": STORE_PASSWORD,
    "ssl.truststore.location": file("trust.jks"),
    "ssl.truststore.password": STORE_PASSWORD,
    "socket.request.max.bytes": "1046528",
    "listener.name.hubs.sasl.enabled.mechanisms": "PLAIN",
    "listener.name.hubs.plain.sasl.jaas.config": `${module("plain.Plain")} user_$ConnectionString="${CONNECTION_STRING}";`,
    "listener.name.scram.sasl.enabled.mechanisms": "SCRAM-SHA-256,SCRAM-SHA-512",
    "listener.name.scram.scram-sha-256.sasl.jaas.config": `${module("scram.Scram")};`,
    "listener.name.scram.scram-sha-512.sasl.jaas.config": `${module("scram.Scram")};`,
    "connections.max.reauth.ms": String(SESSION_MS),
    "listener.name.mutual.ssl.client.auth": "required",
  };
  const server = await KafkaServer.start(config, undefined, {
    listeners: [`HUBS://${hubs}`, `SCRAM://${scram}`, `MUTUAL://${mutual}`],
    formatOptions: [256, 512].flatMap((bits) => [
      "--add-scram",
      `SCRAM-SHA-${bits}=[name=loader,password=${SCRAM_PASSWORD}]`,
    ]),
  });
  return { server, hubs, scram, mutual };
}
