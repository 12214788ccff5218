import { expect, test } from "vitest";
import { optionsOf } from "../../../../test/support/workshop.ts";
import { connectionOf } from "./connection-options.ts";
import { loginOf } from "./login-options.ts";
import { kafkaSource } from "./topic-source.ts";

const JAAS = "kafka.sasl.jaas.config";
const PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule";
const HUB =
  "Endpoint=sb://shop.servicebus.windows.net/;SharedAccessKeyName=listen;SharedAccessKey=s3cret=;EntityPath=orders";

function check(given: object) {
  const options = optionsOf({ "kafka.bootstrap.servers": "localhost:9092", subscribe: "t", ...given });
  kafkaSource(options, {});
  options.checkAllUsed();
  return options.notices;
}

test.each([
  [`${PLAIN} required username="loader" password="a b;c=/d";`, "a b;c=/d"],
  [`kafkashaded.${PLAIN} REQUIRED\r\n  username = 'loader'\r\n  password='it"s';\r\n`, 'it"s'],
  [`${PLAIN} required /* note */ username=loader password=a-b_$1 // note\n;`, "a-b_$1"],
  [String.raw`${PLAIN} required username="loader" password="\"\\\t\101\q"`, '"\\\tAq'],
])("the JAAS entry %j gives its password", (entry, password) => {
  expect(loginOf(optionsOf({ [JAAS]: entry }))).toMatchObject({ mechanism: "PLAIN", username: "loader", password });
});

test("a connection string gives the address and the topic, and a namespace is known by its name", () => {
  const hub = { description: "shop.servicebus.windows.net:9093", isEventHubs: true };
  expect(connectionOf(optionsOf({ "eventhubs.connectionString": HUB }))).toMatchObject({
    ...hub,
    defaultTopic: "orders",
  });
  const login = { "kafka.sasl.username": "u", "kafka.sasl.password": "p" };
  expect(connectionOf(optionsOf({ "kafka.bootstrap.servers": hub.description, ...login }))).toMatchObject(hub);
});

test.each([
  [{ subscribe: undefined }, "subscribe is missing"],
  [{ subscribe: undefined, subscibe: "t" }, "Did you mean subscribe?"],
  [{ assign: '{"t":[0]}' }, "subscribe and assign are both set"],
  [{ subscribe: "a b" }, '"a b" cannot be the name of a topic'],
  [{ subscribe: undefined, subscribePattern: "(" }, "subscribePattern is no good"],
  [{ subscribe: undefined, assign: '{"t":["x"]}' }, "assign does not list partitions"],
  [{ startingOffsets: "first" }, "Choose from: earliest, latest"],
  [{ startingOffsets: '{"t":{"0":-3}}' }, "-3 is no offset"],
  [{ startingTimestamp: 1_767_225_600 }, "looks like seconds"],
  [{ startingTimestamp: "2026-01-01 08:00" }, "a time with its zone"],
  [{ startingTimestamp: "2026-02-30T08:00:00Z" }, "a time with its zone"],
  [{ endingTimestamp: 5 }, "--once stops"],
  [{ schema: "a NUMBR" }, "test.yaml:4: "],
  [{ schema: "a INT", valueFormat: "raw" }, "schema is not supported"],
  [{ valueFormat: "registry" }, "schemaRegistryUrl is missing"],
  [{ schemaRegistryUrl: "http://localhost:8081" }, 'Set "valueFormat: registry"'],
  [{ valueFormat: "registry", schemaRegistryUrl: "localhost:8081" }, "not an http or https address"],
  [{ valueFormat: "registry", schemaRegistryUrl: "http://a:s3cret@localhost" }, "holds a login"],
  [
    { valueFormat: "registry", "schema.registry.url": "http://localhost", "basic.auth.user.info": "s3cret" },
    "no colon",
  ],
  [{ "kafka.bootstrap.servers": "9092" }, "not a list of addresses"],
  [{ "kafka.auto.offset.reset": "latest" }, "Use startingOffsets"],
  [{ "kafka.security.protocl": "SSL" }, "Did you mean kafka.security.protocol?"],
  [{ "kafka.security.protocol": "sasl_ssl" }, "SASL_SSL needs a login"],
  [{ "kafka.sasl.mechanism": "OAUTHBEARER" }, "gets its tokens through Java classes"],
  [{ "kafka.ssl.truststore.location": "ca.pem" }, "TLS is off"],
  [{ [JAAS]: `${PLAIN} required username="loader" password=s3cret!;` }, "is not one JAAS entry"],
  [{ [JAAS]: `${PLAIN} required password="s3cret";` }, "lacks a username or password"],
  [{ [JAAS]: "s3cret required;" }, "names neither"],
  [{ [JAAS]: `${PLAIN} required username=a password=s3cret;`, "kafka.security.protocol": "SSL" }, "SSL has none"],
  [{ connectionString: "s3cret" }, "has no Endpoint"],
  [{ connectionString: "Endpoint=sb://a.b/;SharedAccessSignature=s3cret" }, "lacks SharedAccessKeyName"],
  [{ connectionString: HUB, "kafka.security.protocol": "SASL_PLAINTEXT" }, "Event Hubs does not take"],
])("%j is refused with its line, and no secret", async (given, words) => {
  const { message, fix } = await (async () => check(given))().catch((error) => error);
  expect(`${message} ${fix}`).toContain(words);
  expect(message).toMatch(/^test\.yaml:\d+: /);
  expect(message + fix).not.toContain("s3cret");
});

test("options of Spark's that have no effect here get a notice each", () => {
  const names = `minPartitions maxRecordsPerPartition minOffsetsPerTrigger maxTriggerDelay groupIdPrefix
    kafkaConsumer.pollTimeoutMs fetchOffset.numRetries fetchOffset.retryIntervalMs kafka.group.id kafka.isolation.level
    kafka.session.timeout.ms kafka.max.poll.records KAFKA.FETCH.MAX.WAIT.MS`.split(/\s+/);
  const notices = check({ ...Object.fromEntries(names.map((name) => [name, 1])), includeHeaders: true });
  expect(new Set(notices.map((notice) => /: (\S+) is ignored: /.exec(notice)[1]))).toEqual(new Set(names));
});
