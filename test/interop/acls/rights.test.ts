// Puts the table of test/rights to Apache Kafka with its StandardAuthorizer, and to Korvet, and compares the replies.

import { afterAll, beforeAll, expect, test } from "vitest";
import { OPERATIONS } from "../../../src/base/acl.ts";
import { filterToWire } from "../../../src/protocol/acl-codes.ts";
import { API, castOf, isListed, ROWS, titleOf, versionsOf } from "../../rights/rows.ts";
import { type Client, errorsIn, stageScene, succeeding, valuesAt } from "../../rights/scene.ts";
import { allow, createAcls, deny } from "../../support/acls.ts";
import { embeddedBroker } from "../../support/embedded-broker.ts";
import { freePort } from "../../support/ports.ts";
import { wireTo } from "../../support/wire.ts";
import { Aliases } from "../differential/aliases.ts";
import { BrokerLink } from "../differential/broker-link.ts";
import { compareReplies } from "../differential/compare.ts";
import { Random } from "../differential/random.ts";
import { startReference } from "../differential/reference.ts";
import { settleMetadata } from "../differential/settle.ts";
import type { KafkaServer } from "../tools/kafka-server.ts";

const PASSWORD = "password";
const PLAYS = ROWS.map((row, at) => ({ row, prefix: `row${at}`, cast: castOf(row, `row${at}`) }));
const RANDOM_USERS = Array.from({ length: 40 }, (_, at) => `random${at}`);

let kafka: KafkaServer;
let link: BrokerLink;
let saslPort: number;
beforeAll(async () => {
  saslPort = await freePort();
  const names = [...PLAYS.flatMap(({ cast }) => cast.map(({ user }) => user)), ...RANDOM_USERS];
  const users = names.map((name) => `user_${name}="${PASSWORD}"`);
  const config = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT",
    "sasl.enabled.mechanisms": "PLAIN",
    "listener.name.sasl_plaintext.plain.sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule required ${users.join(" ")};`,
  };
  kafka = await startReference(config, { listeners: [`SASL_PLAINTEXT://127.0.0.1:${saslPort}`] });
  link = new BrokerLink(kafka.port);
});
afterAll(() => {
  link?.close();
  return kafka?.remove();
});

/** Kafka's broker learns of a topic, an ACL or a user a moment after its controller has replied. */
const untilKafkaKnows = () => settleMetadata(link);

const logIntoKafka = (username: string) => wireTo(saslPort, { mechanism: "PLAIN", username, password: PASSWORD });

async function stageAll(admin: Client) {
  for (const keyType of [0, 1]) await succeeding(admin, API.FindCoordinator, { keyType, coordinatorKeys: ["any"] });
  const scenes = await Promise.all(PLAYS.map(({ prefix }) => stageScene(admin, prefix)));
  await untilKafkaKnows();
  await Promise.all(PLAYS.map(async ({ row }, at) => row.prepare?.(admin, scenes[at])));
  await createAcls(admin, ...PLAYS.flatMap(({ cast }) => cast.flatMap(({ acls }) => acls)));
  return scenes;
}

/** What an allowed request or a list shows of the caller's rights. The differential suite compares the rest. */
const rightsIn = (reply, row, scene) => ({
  denials: errorsIn(reply).filter((error) => error.endsWith("AUTHORIZATION_FAILED")),
  operations: row.lists ? [] : valuesAt(reply, /uthorizedOperations$|^topicConfigErrorCode$/),
  isListed: row.lists && isListed(reply, row, scene),
});

test("each row is refused with the same reply as in Kafka, and let through by the same ACLs", async ({ annotate }) => {
  const korvet = await embeddedBroker({ auth: "sasl" });
  const kafkaAdmin = await wireTo(kafka.port);
  const served = (await kafkaAdmin.send(API.ApiVersions, {}, 0)).apiKeys;
  const [kafkaScenes, korvetScenes] = [await stageAll(kafkaAdmin), await stageAll(korvet.client)];
  await untilKafkaKnows();
  const differences = [];
  let requestCount = 0;

  for (const [at, { row, cast }] of PLAYS.entries()) {
    const api = API[row.api];
    // Kafka advertises Produce from 0, and serves it from 3.
    const oldest = row.api === "Produce" ? 3 : served.find(({ apiKey }) => apiKey === api.key).minVersion;
    for (const { user, lacks } of cast) {
      const inKafka = await logIntoKafka(user);
      const inKorvet = await korvet.loginAs(user, ...(row.isForAdmins && !lacks ? ["admins"] : []));
      for (const version of versionsOf(row, !lacks).filter((each) => each >= oldest)) {
        const theirs = await inKafka.send(api, row.request(kafkaScenes[at], version), version);
        const ours = await inKorvet.send(api, row.request(korvetScenes[at], version), version);
        const title = `${titleOf(row)} v${version}, as ${user}`;
        requestCount++;
        expect.soft(rightsIn(ours, row, korvetScenes[at]), title).toEqual(rightsIn(theirs, row, kafkaScenes[at]));
        if (!lacks || row.lists) continue;
        for (const { field, kafka, korvet } of compareReplies(api, theirs, ours, new Aliases())) {
          if (!field.startsWith("brokers[]"))
            differences.push(`${title}: ${field} is ${JSON.stringify([kafka, korvet])}`);
        }
      }
    }
  }
  await annotate(`${requestCount} requests`);
  expect(requestCount).toBeGreaterThan(3 * ROWS.length);
  expect(differences).toEqual([]);
});

test("random ACLs give the same rights as in Kafka, and filters find and delete the same of them", async () => {
  const random = new Random(process.env.SEED ?? "1");
  const korvet = await embeddedBroker({ auth: "sasl" });
  const admins = [await wireTo(kafka.port), korvet.client];
  const names = ["a", "ab", "abc", "b"];
  const anyAcl = (user: string) =>
    random.mostly(allow, deny, deny)(
      user,
      random.mostly(random.pick(OPERATIONS.slice(0, 11)), "All", "Write"),
      "Topic",
      random.pick(["*", ...names, ...names.map((name) => `${name}*`)]),
      random.mostly("*", "127.0.0.1", "127.0.0.2"),
    );
  const acls = RANDOM_USERS.flatMap((user) => random.list(1, 12, () => anyAcl(user)));
  for (const admin of admins) await createAcls(admin, ...acls);
  await untilKafkaKnows();

  const lookUp = {
    topics: names.map((name) => ({ name })),
    allowAutoTopicCreation: false,
    includeTopicAuthorizedOperations: true,
  };
  const rightsOf = async (client: Client) => ({
    topics: (await client.send(API.Metadata, lookUp)).topics.toSorted((a, b) => a.name.localeCompare(b.name)),
    idempotence: (await client.send(API.InitProducerId, { transactionalId: null })).errorCode,
  });
  const aclsIn = (reply) =>
    (
      reply.resources?.flatMap(({ acls, ...resource }) => acls.map((acl) => ({ ...resource, ...acl }))) ??
      reply.filterResults[0].matchingAcls
    )
      .map((acl) => JSON.stringify(acl))
      .sort();
  let foundCount = 0;
  for (const user of RANDOM_USERS) {
    expect(await rightsOf(await korvet.loginAs(user)), user).toEqual(await rightsOf(await logIntoKafka(user)));

    const fields = Object.entries({
      ...anyAcl(user),
      patternType: random.pick(["Match", "Match", "Literal", "Prefixed"]),
    });
    const filter = filterToWire({
      ...Object.fromEntries(fields.filter(() => random.oneIn(2))),
      principal: `User:${user}`,
    });
    const version = random.int(1, 3);
    for (const [api, request] of [
      [API.DescribeAcls, filter],
      [API.DeleteAcls, { filters: [filter] }],
    ] as const) {
      const [theirs, ours] = await Promise.all(admins.map((admin) => admin.send(api, request, version)));
      expect(aclsIn(ours), `${api.name} ${JSON.stringify(filter)}`).toEqual(aclsIn(theirs));
      foundCount += aclsIn(ours).length;
    }
  }
  expect(foundCount).toBeGreaterThan(0);
});

test("SCRAM credentials are altered, refused and described as in Kafka", async () => {
  const admins = [await wireTo(kafka.port), (await embeddedBroker({ auth: "sasl" })).client];
  const upsert = (name: string, fields = {}) => {
    return {
      name,
      mechanism: 1,
      iterations: 4096,
      salt: Buffer.alloc(16),
      saltedPassword: Buffer.alloc(32),
      ...fields,
    };
  };
  const expectSame = async (api, request) => {
    const [theirs, ours] = await Promise.all(admins.map((admin) => admin.send(api, request)));
    const byUser = ({ results }) =>
      Object.fromEntries(results.map(({ user, errorCode, credentialInfos }) => [user, { errorCode, credentialInfos }]));
    expect(byUser(ours)).toEqual(byUser(theirs));
  };
  await expectSame(API.AlterUserScramCredentials, {
    upsertions: [
      upsert("loader", { mechanism: 2, iterations: 8192, saltedPassword: Buffer.alloc(64) }),
      upsert("twice"),
      upsert("twice"),
      upsert("few", { iterations: 4095 }),
      upsert("many", { iterations: 16_385 }),
      upsert("odd", { mechanism: 3 }),
      upsert(""),
    ],
    deletions: [{ name: "nobody", mechanism: 1 }],
  });
  await untilKafkaKnows();
  await expectSame(API.DescribeUserScramCredentials, {
    users: ["loader", "few", "odd", "odd"].map((name) => ({ name })),
  });
  await expectSame(API.AlterUserScramCredentials, { deletions: [{ name: "loader", mechanism: 2 }] });
});
