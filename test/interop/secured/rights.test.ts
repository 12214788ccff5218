// Kafka's own tools manage users and ACLs, and real clients meet the limits.
import { expect, test } from "vitest";
import { javaLogin, javaOptions, kcat, librdkafkaSettings } from "./client-settings.ts";
import { useSite } from "./site.ts";

const ADMIN_TOKEN = "the-admin-token-of-this-test";
const QUOTA_BYTES = 100_000;

const site = useSite({
  env: { KORVET_ADMIN_TOKEN: ADMIN_TOKEN, KORVET_QUOTAS_PRODUCE_BYTES_PER_SECOND: String(QUOTA_BYTES) },
});
const asAdmin = (command: string) =>
  site.run(`${command} ${javaOptions(site, javaLogin("PLAIN", "admin", ADMIN_TOKEN))}`);

test("kafka-configs makes a user, who may read once kafka-acls allows it, and until `korvet acls` takes that away", async () => {
  await site.onServer("echo first | korvet produce clicks");
  const user = "kafka-configs.sh --entity-type users --entity-name analyst";
  await asAdmin(`${user} --alter --add-config 'SCRAM-SHA-512=[iterations=8192,password=of-the-analyst]'`);
  expect(await asAdmin(`${user} --describe`)).toContain("SCRAM-SHA-512=iterations=8192");

  const analyst = kcat(site, { "sasl.username": "analyst", "sasl.password": "of-the-analyst" });
  const read = `${analyst} -G reports -o beginning -c 1 clicks`;
  const refusal = () => site.complaint(`${analyst} -C -t clicks -e`);
  expect(await refusal()).toContain("Topic authorization failed");

  await asAdmin("kafka-acls.sh --add --allow-principal User:analyst --consumer --topic clicks --group reports");
  expect(await site.run(read)).toBe("first\n");
  const ours = "analyst --consumer --topic clicks --group reports";
  const listed = await site.onServer("korvet acls list analyst --json");
  expect(JSON.parse(listed)).toHaveLength(3);
  expect(await site.onServer(`korvet acls remove ${ours} --json`)).toBe(listed);
  expect(await refusal()).toContain("Topic authorization failed");
});

test("kafka-acls lists what the recipe added", async () => {
  const listed = await asAdmin("kafka-acls.sh --list --principal User:app");
  expect(listed).toContain("resourceType=GROUP, name=app-, patternType=PREFIXED");
  expect(listed.match(/(?<=operation=)\w+/g).sort()).toEqual(["CREATE", "DESCRIBE", "READ", "READ", "WRITE"]);
});

test("Java is told of a missing ACL", async () => {
  const consume = `kafka-console-consumer.sh --topic clicks --group other --timeout-ms 120000 ${javaOptions(site)}`;
  expect(await site.complaint(consume)).toContain("Not authorized to access group: other");
});

test("confluent-kafka is slowed to the quota, is told so, and loses nothing", async () => {
  const before = (await site.values()).length;
  const script = `
import json
from confluent_kafka import Producer
throttles = []
settings = {"batch.size": 20000, "max.in.flight": 1, "throttle_cb": lambda event: throttles.append(event.throttle_time)}
producer = Producer({**${JSON.stringify(librdkafkaSettings(site))}, **settings})
for _ in range(30):
    producer.produce("clicks", "x" * ${QUOTA_BYTES / 10})
producer.flush()
print(json.dumps(throttles))`;
  expect(Math.max(0, ...JSON.parse(await site.run("python -", {}, script)))).toBeGreaterThan(0);
  expect(await site.values()).toHaveLength(before + 30);
});
