import { createSecureContext } from "node:tls";
import { Kafka, logLevel } from "kafkajs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { THE_ADMIN } from "../../src/base/caller.ts";
import { loadSettings } from "../../src/cli/load-settings.ts";
import { bindListeners } from "../../src/cli/start-listeners.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { serverCertificate } from "../support/certificates.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { ADMIN_TOKEN } from "../support/users.ts";
import { batchOf, produceRequest, valuesIn, wireTo } from "../support/wire.ts";

const folder = scratchFolder();
afterAll(folder.remove);
const { authority, certFile, keyFile } = await serverCertificate(folder.path);
const CERTIFICATE = { KORVET_TLS_CERT_FILE: certFile, KORVET_TLS_KEY_FILE: keyFile };
const TLS = { context: createSecureContext({ ca: authority.pem }), checksHostName: true };
const ADMIN = { mechanism: "PLAIN", username: "admin", password: ADMIN_TOKEN } as const;

/** The listeners that these variables ask for, in front of an embedded broker. */
async function listening(env: Record<string, string>) {
  const { settings } = await loadSettings({ KORVET_AUTH: "sasl", KORVET_SERVER_PORT: "0", ...env });
  const server = await embeddedBroker({ auth: settings.auth });
  const listeners = await bindListeners(settings, server.logger);
  onTestFinished(() => listeners.stop());
  listeners.serve(server.broker, { ...server, throttle: { try: (_, attempt) => attempt() } }, server.acls);
  return { ...server, ...listeners, port: listeners.main.bound.port };
}

const advertisedTo = async (client) => (await (await client).send(Metadata, {})).brokers[0];

test("KafkaJS produces over TLS with each mechanism", async () => {
  const { port, users, tokenOf, client } = await listening(CERTIFICATE);
  await client.create("t");
  const user = { username: "loader@example.com", password: "a password" };
  await users.create(THE_ADMIN, user.username, { password: user.password, groups: ["admins"] });
  const oauthBearerProvider = async () => ({ value: await tokenOf(user.username), extensions: { zone: "a" } });
  const mechanisms = ["plain", "scram-sha-256", "scram-sha-512", "oauthbearer"];
  for (const mechanism of mechanisms) {
    const sasl = { mechanism, ...user, oauthBearerProvider };
    const brokers = [`127.0.0.1:${port}`];
    const ssl = { ca: authority.pem, servername: "localhost" };
    const producer = new Kafka({ brokers, ssl, sasl, logLevel: logLevel.NOTHING }).producer();
    await producer.connect();
    await producer.send({ topic: "t", messages: [{ value: mechanism, timestamp: "1000" }] });
    await producer.disconnect();
  }
  expect(valuesIn((await client.fetch("t", 0)).records)).toEqual(mechanisms);
});

test("a second listener has its own address and TLS choice, and shares the limits", async () => {
  const { port, internal } = await listening({
    ...CERTIFICATE,
    KORVET_SERVER_ADVERTISED_HOST: "localhost",
    KORVET_SERVER_ADVERTISED_PORT: "443",
    KORVET_INTERNAL_PORT: "0",
    KORVET_INTERNAL_TLS: "off",
    KORVET_CONNECTIONS_MAX: "2",
  });
  const inside = internal.bound.port;
  await expect(advertisedTo(wireTo(inside))).rejects.toThrow("closed");
  expect(await advertisedTo(wireTo(port, ADMIN, TLS))).toMatchObject({ host: "localhost", port: 443 });
  expect(await advertisedTo(wireTo(inside, ADMIN))).toMatchObject({ host: "127.0.0.1", port: inside });
  await expect(wireTo(inside, ADMIN)).rejects.toThrow("closed");
});

test.each([
  [{}, /takes no PLAIN login/],
  [{ ...CERTIFICATE, KORVET_SERVER_TLS: "off" }, /takes no PLAIN login/],
  [{ KORVET_SERVER_TLS: "load-balancer" }, /admitted/],
])("beyond loopback, PLAIN in plaintext needs the operator's word: %#", async (env, outcome) => {
  const { port } = await listening({ KORVET_SERVER_HOST: "0.0.0.0", ...env });
  expect(await wireTo(port, ADMIN).then(() => "admitted", String)).toMatch(outcome);
});

test.each(["none", "sasl"])("with KORVET_AUTH=%s, the private listener takes only lent tokens", async (auth) => {
  const { port, privateAddress, users, client } = await listening({
    KORVET_AUTH: auth,
    KORVET_QUOTAS_PRODUCE_BYTES_PER_SECOND: "1024",
  });
  await client.create("t");
  const loan = users.lendToken(await users.create(THE_ADMIN, "loader", { groups: ["admins"] }));
  const lent = { mechanism: "PLAIN", username: "loader", password: loan.token } as const;
  await expect(advertisedTo(wireTo(privateAddress.port))).rejects.toThrow("closed");
  await expect(wireTo(privateAddress.port, ADMIN)).rejects.toThrow("refused");
  await expect(wireTo(port, lent)).rejects.toThrow("refused");

  const worker = await wireTo(privateAddress.port, lent);
  expect(await advertisedTo(worker)).toMatchObject(privateAddress);
  const large = produceRequest("t", batchOf(["a".repeat(10_000)]));
  expect((await worker.send(Produce, large, 12)).throttleTimeMs).toBe(0);
  expect((await (await wireTo(port, ADMIN)).send(Produce, large, 12)).throttleTimeMs).toBeGreaterThan(8000);
  loan.revoke();
  await until(() => !worker.connection.isOpen);
});
