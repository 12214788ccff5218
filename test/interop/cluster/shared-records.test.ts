import { afterAll, beforeAll, expect, test } from "vitest";
import { CatalogClient } from "../../../src/catalog/catalog-client.ts";
import { DeleteTopics } from "../../../src/protocol/messages/delete-topics.ts";
import { Metadata } from "../../../src/protocol/messages/metadata.ts";
import { KorvetCluster } from "../../support/korvet-cluster.ts";
import { korvet } from "../../support/korvet-server.ts";
import { addUser, apiOf } from "../../support/secured-server.ts";
import { until } from "../../support/until.ts";
import { wireTo } from "../../support/wire.ts";
import { RedisServer } from "../tools/redis-server.ts";

let redis: RedisServer;
let cluster: KorvetCluster;

beforeAll(async () => {
  redis = await RedisServer.start();
  cluster = new KorvetCluster(redis.uri, { KORVET_AUTH: "sasl" });
  // At once, so that both find the store empty.
  const started = await Promise.allSettled([cluster.add(), cluster.add()]);
  for (const outcome of started) if (outcome.status === "rejected") throw outcome.reason;
});

afterAll(async () => {
  await cluster?.remove();
  await redis?.remove();
});

const logIn = (at: number, username = "admin", password = cluster.adminToken) =>
  wireTo(cluster.servers[at].port, { mechanism: "SCRAM-SHA-256", username, password });

const describeTopic = async (client, name: string, allowAutoTopicCreation = false) =>
  (await client.send(Metadata, { topics: [{ name }], allowAutoTopicCreation })).topics[0];

test("topics that two brokers make at once are one, and a deletion leaves no log", async () => {
  const clients = [await logIn(0), await logIn(1)];
  const [one, other] = await Promise.all(clients.map((client) => describeTopic(client, "auto", true)));
  expect([one.errorCode, other.errorCode, other.topicId]).toEqual([0, 0, one.topicId]);

  const made = await Promise.all(clients.map((client) => client.create("raced", 8)));
  expect(made.map(({ error }) => error).sort()).toEqual(["NONE", "TOPIC_ALREADY_EXISTS"]);
  for (const client of clients) expect((await describeTopic(client, "raced")).partitions).toHaveLength(8);

  const logKeys = () => redis.cli("KEYS", "*{log:*");
  expect(await logKeys()).not.toBe("");
  await clients[1].send(DeleteTopics, { topicNames: ["auto", "raced"] }, 5);
  expect((await clients[0].send(Metadata, { topics: null })).topics).toEqual([]);
  await expect.poll(logKeys).toBe("");
});

test("a user, its rights and its end hold on the other broker", async () => {
  const [first, second] = cluster.servers;
  const { password, token } = await addUser(first, "analyst");
  const analyst = await logIn(1, "analyst", password);
  expect((await analyst.create("reports")).error).toBe("TOPIC_AUTHORIZATION_FAILED");
  const args = ["acls", "add", "analyst", "--operation", "Create", "--topic", "reports"];
  expect(await korvet(args, { env: first.env }).exited).toBe(0);
  expect((await analyst.create("reports")).error).toBe("NONE");

  const [admin, reader] = [new CatalogClient(await apiOf(first)), new CatalogClient(await apiOf(second, token))];
  await admin.create("catalog", { name: "shop" });
  await admin.changeGrants({ type: "catalog", name: "shop" }, [{ principal: "analyst", add: ["USE CATALOG"] }]);
  expect((await reader.get("catalog", "shop")).name).toBe("shop");

  await (await apiOf(first)).call("DELETE", "/api/v1/users/analyst");
  await until(() => !analyst.connection.isOpen);
  await expect(reader.get("catalog", "shop")).rejects.toMatchObject({ code: "UNAUTHENTICATED" });

  const namesake = await addUser(second, "analyst");
  expect((await (await logIn(1, "analyst", password)).create("reports")).error).toBe("TOPIC_AUTHORIZATION_FAILED");
  expect(await new CatalogClient(namesake.api).list("catalog")).not.toContainEqual(
    expect.objectContaining({ name: "shop" }),
  );
});
