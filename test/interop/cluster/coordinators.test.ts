// A transactional copier, and the landing of what it writes, through a kill -9 of the broker that serves both.
import { Partitioners } from "kafkajs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { placeOn } from "../../../src/cluster/placement.ts";
import { DeleteTopics } from "../../../src/protocol/messages/delete-topics.ts";
import { shardIndexOf } from "../../../src/store/shards.ts";
import { KorvetCluster } from "../../support/korvet-cluster.ts";
import { queryTable } from "../../support/tables.ts";
import { wireTo } from "../../support/wire.ts";
import { kafkaJs } from "../tools/kafkajs.ts";
import { PATIENTLY } from "../tools/patience.ts";
import { RedisServer } from "../tools/redis-server.ts";

const COUNT = 60;
const PER_TRANSACTION = 10;

let redis: RedisServer;
let cluster: KorvetCluster;

beforeAll(async () => {
  redis = await RedisServer.start();
  cluster = await KorvetCluster.start(redis.uri, 3);
});

afterAll(async () => {
  await cluster?.remove();
  await redis?.remove();
});

async function get(server, path: string) {
  const headers = { authorization: `Bearer ${cluster.adminToken}` };
  return (await fetch(`http://127.0.0.1:${server.env.KORVET_HTTP_PORT}${path}`, { headers })).json();
}

const landingOn = async (server) => (await get(server, "/api/v1/pipelines")).pipelines[0];

/** An id whose coordinator is this broker. */
function idOn(nodeId: number, kind: "groups" | "transactions") {
  const ids = Array.from({ length: 200 }, (_, at) => `copier-${at}`);
  return ids.find((id) => placeOn(cluster.servers, `${kind}-${shardIndexOf(id)}`).nodeId === nodeId);
}

test("every record is copied and landed once", async () => {
  const wire = await wireTo(cluster.servers[0].port);
  expect((await wire.create("in", 1)).error).toBe("NONE");
  expect((await wire.create("out", 6, { "delta.table": "copies", "delta.flush.ms": 500 })).error).toBe("NONE");
  const doomed = cluster.withNodeId((await landingOn(cluster.servers[0])).broker);
  const survivor = cluster.servers.find((server) => server !== doomed);
  const [transactionalId, groupId] = [idOn(doomed.nodeId, "transactions"), idOn(survivor.nodeId, "groups")];

  const retry = { initialRetryTime: 100, maxRetryTime: 500, retries: 3 };
  const kafka = kafkaJs(cluster.bootstrap, { retry });
  let hasKilled = false;

  /** Goes on from the group's offset, as a copier that starts does. Record `n` stands for offset `n` of "in". */
  async function copy() {
    const producer = kafka.producer({ transactionalId, retry, createPartitioner: Partitioners.DefaultPartitioner });
    const admin = kafka.admin();
    try {
      await Promise.all([producer.connect(), admin.connect()]);
      let next: number | undefined;
      do {
        const transaction = await producer.transaction();
        next ??= Math.max(Number((await admin.fetchOffsets({ groupId, topics: ["in"] }))[0].partitions[0].offset), 0);
        if (next === COUNT) return await transaction.abort();
        const numbers = Array.from({ length: PER_TRANSACTION }, (_, at) => next + at);
        await transaction.send({
          topic: "out",
          messages: numbers.map((n) => ({ partition: n % 6, value: `{"n":${n}}` })),
        });
        next += PER_TRANSACTION;
        const topics = [{ topic: "in", partitions: [{ partition: 0, offset: String(next) }] }];
        await transaction.sendOffsets({ consumerGroupId: groupId, topics });
        if (next > COUNT / 2 && !hasKilled) {
          await expect.poll(() => landingOn(survivor)).toMatchObject({ rows: COUNT / 2, broker: doomed.nodeId });
          hasKilled = true;
          await doomed.kill();
        }
        await transaction.commit();
      } while (next < COUNT);
    } finally {
      await Promise.all([producer.disconnect(), admin.disconnect()]);
    }
  }
  await vi.waitFor(copy, PATIENTLY);

  await expect.poll(() => landingOn(survivor)).toMatchObject({ rows: COUNT, state: "following" });
  expect([hasKilled, (await landingOn(survivor)).broker === doomed.nodeId]).toEqual([true, false]);
  const table = await get(survivor, "/api/2.1/unity-catalog/tables/main.default.copies");
  const rows = await queryTable(table.storage_location, "SELECT n FROM t ORDER BY n");
  expect(rows.map(({ n }) => Number(n))).toEqual([...Array(COUNT).keys()]);

  // The partitions and the landing are on two brokers, and the deletion waits for word from all of them.
  const { responses } = await (await wireTo(survivor.port)).send(DeleteTopics, { topicNames: ["out"] }, 5);
  expect(responses).toMatchObject([{ errorCode: 0 }]);
});
