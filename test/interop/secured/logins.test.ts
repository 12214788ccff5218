// The other ways to log in, and what real clients make of a refusal.
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { CLIENTS } from "../clients/clients.ts";
import { finish, forThisTest } from "../clients/topic.ts";
import { javaLogin, javaOptions, kcat, librdkafkaSettings } from "./client-settings.ts";
import { TOKEN_SECONDS } from "./identity-provider.ts";
import { propertiesIn } from "./recipe.ts";
import { useSite } from "./site.ts";

const site = useSite({ additions: ["Client certificates", "An identity provider"] });
beforeAll(() => site.onServer("echo first | korvet produce clicks"));

const READ = "-C -t clicks -c 1";

test.each(["PLAIN", "SCRAM-SHA-256"])("kcat logs in with %s", async (mechanism) => {
  expect(await site.run(`${kcat(site, { "sasl.mechanism": mechanism })} ${READ}`)).toBe("first\n");
});

test("kcat logs in with a client certificate, and not without one", async () => {
  expect(await site.run(site.block("Client certificates", 1))).toMatch(/^first\n/);
  const bare = `kcat -b ${site.address} -X security.protocol=SSL -X ssl.ca.location=ca.pem -L -m 1`;
  expect(await site.complaint(bare)).toContain("Failed to acquire metadata");
});

test("kcat and Java are told of a wrong password", async () => {
  const librdkafka = forThisTest(site.shell(`exec ${kcat(site, { "sasl.password": "not the password" })} -L -m 120`));
  await librdkafka.until("its complaint", () => librdkafka.stderr.includes("SASL authentication error"));
  await librdkafka.stop("SIGKILL");

  const java = `kafka-acls.sh --list ${javaOptions(site, javaLogin("PLAIN", "app", "not the password"))}`;
  expect(await site.complaint(java)).toMatch(/SaslAuthenticationException: Authentication failed/);
});

test("Java and confluent-kafka log in with a provider's token, and again on the same connection as it expires", async () => {
  await site.onServer("korvet topics create renewed; korvet acls add app --producer --topic renewed");
  const [forJava, forLibrdkafka] = [1, 2].map((index) => propertiesIn(site.block("An identity provider", index)));
  // Java would otherwise keep a token for a minute at least.
  const early = {
    "sasl.login.refresh.window.factor": "0.5",
    "sasl.login.refresh.min.period.seconds": "0",
    "sasl.login.refresh.buffer.seconds": "0",
  };
  const JAVA_TOOL_OPTIONS = `-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=${site.providerUrl}/token`;
  const java = `exec kafka-console-producer.sh --topic renewed ${javaOptions(site, { ...forJava, ...early })}`;
  const place = { bootstrap: site.address, topic: "renewed", settings: librdkafkaSettings(site, forLibrdkafka) };
  const producers = [
    site.shell(java, { JAVA_TOOL_OPTIONS }),
    (await CLIENTS["confluent-kafka"]()).producer(place, "none"),
  ];
  producers.forEach(forThisTest);

  let sentCount = 0;
  const send = () => {
    for (const { child } of producers) child.stdin.write(`key:${sentCount++}\n`);
  };
  const known = new Set();
  site.proxy.onRequest = (_, connection) => known.add(connection) && "forward";
  send();
  await expect.poll(() => site.values("renewed"), { interval: 250 }).toHaveLength(2);

  // The record of a producer that had to connect anew would be lost here.
  site.proxy.onRequest = (_, connection) => (known.has(connection) ? "forward" : "cut");
  for (const untilMs = Date.now() + 1000 * TOKEN_SECONDS; Date.now() < untilMs; await sleep(200)) send();
  send();
  await Promise.all(producers.map(finish));
  site.proxy.forwardAll();
  expect(await site.values("renewed")).toHaveLength(sentCount);
});
