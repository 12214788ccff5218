import { afterAll, beforeAll, expect, test } from "vitest";
import { Fetch } from "../../../src/protocol/messages/fetch.ts";
import { korvet } from "../../support/korvet-server.ts";
import { addUser, apiOf, auditOf } from "../../support/secured-server.ts";
import { BY_NAME, batchOf, wireTo } from "../../support/wire.ts";
import { type ThreeBrokers, threeBrokers } from "./three-brokers.ts";

const MANY = [...Array(24).keys()];

let brokers: ThreeBrokers;
beforeAll(async () => {
  brokers = await threeBrokers("HAProxy", { KORVET_AUTH: "sasl" });
});
afterAll(() => brokers?.remove());

test("behind one address, the owner of a partition judges the user who logged in elsewhere", async () => {
  const { servers, adminToken } = brokers.cluster;
  const logIn = (username: string, password: string) =>
    wireTo(brokers.port, { mechanism: "SCRAM-SHA-256", username, password });
  await (await logIn("admin", adminToken)).create("orders", MANY.length);
  const loader = await logIn("loader", (await addUser(servers[0], "loader")).password);
  const errors = async () => {
    const outcomes = await Promise.all(MANY.map((index) => loader.produce("orders", batchOf(["order"]), { index })));
    return [...new Set(outcomes.map(({ error }) => error))];
  };

  expect(await errors()).toEqual(["TOPIC_AUTHORIZATION_FAILED"]);
  const denying = () =>
    servers.filter((server) => auditOf(server).some(({ user, outcome }) => user === "loader" && outcome === "denied"));
  await expect.poll(() => denying().length).toBeGreaterThan(1);

  const args = ["acls", "add", "loader", "--producer", "--consumer", "--topic", "orders", "--group-prefix", "any"];
  expect(await korvet(args, { env: servers[0].env }).exited).toBe(0);
  expect(await errors()).toEqual(["NONE"]);

  const partitions = MANY.map((partition) => ({ partition, fetchOffset: 1, partitionMaxBytes: 1000 }));
  const request = { minBytes: 1, maxWaitMs: 600_000, topics: [{ topic: "orders", partitions }] };
  const parked = loader.send(Fetch, request, BY_NAME).catch((error) => error.message);
  await (await apiOf(servers[1])).call("DELETE", "/api/v1/users/loader");
  expect(await parked).toMatch(/closed/);
});
