import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { logNameOf } from "../../src/broker/topic.ts";
import { FAMILIES } from "../../src/http/metrics/families.ts";
import { scraper } from "../../src/http/metrics/scraper.ts";
import { CAPS } from "../../src/http/metrics/snapshot.ts";
import { History, STEP_MS } from "../../src/http/overview-history.ts";
import { overviewRoutes } from "../../src/http/overview-routes.ts";
import { DeleteTopics } from "../../src/protocol/messages/delete-topics.ts";
import { apiApp } from "../support/api-app.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { MemoryCluster } from "../support/memory-cluster.ts";
import { ALERTS, DASHBOARD_QUERIES, seriesIn, valuesOf } from "../support/metrics.ts";
import { until } from "../support/until.ts";
import { ADMIN_TOKEN } from "../support/users.ts";
import { batchOf } from "../support/wire.ts";

const PIPELINE = {
  name: "orders",
  kind: "topic",
  state: "following",
  rows: 3,
  lastCommitAt: "2026-01-01T00:00:00Z",
  gauges: { recordsBehind: 2, walHeldBytes: 9 },
};

async function rig({ pipelines = [PIPELINE], ...options } = {}) {
  const embedded = await embeddedBroker(options);
  const { broker, client, clock } = embedded;
  const scrape = scraper(broker, { version: "1", durability: "strict", pipelines: () => pipelines });
  const history = new History(broker.counters, clock);
  const app = apiApp([overviewRoutes(broker, history, () => ({ version: "1", durability: "strict" }))], embedded, {
    isReady: () => broker.isReady(),
    metrics: { needsLogin: options.auth === "sasl", scrape },
  });
  await client.create("orders", 8);
  return {
    ...embedded,
    scrape,
    history,
    get: (url, token?, headers = {}) =>
      app.request(url, { headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers } }, { client: "" }),
    commit: async (groupId: string, offsets: Record<number, number>, name = "orders") => {
      const partitions = Object.entries(offsets).map(([at, offset]) => ({
        partition: +at,
        offset,
        leaderEpoch: -1,
        metadata: "",
      }));
      const topics = [{ name, partitions }];
      await broker.groups.commitOffsets({
        groupId,
        memberId: "",
        instanceId: null,
        generation: -1,
        user: "admin",
        topics,
      });
    },
  };
}

test("counts requests, errors and traffic, but no duplicate, and forgets a deleted topic", async () => {
  const { client, scrape, commit } = await rig();
  const batch = () => batchOf(["a", "b", "c"], { producerId: 7, producerEpoch: 0, baseSequence: 0 });
  await client.produce("orders", batch());
  await client.produce("orders", batch());
  await client.produce("orders", batch(), { index: 99 });
  await client.fetch("orders", 0);
  await client.fetch("orders", 50);
  await commit("billing", { 0: 1 });

  const text = await scrape();
  expect(seriesIn(text).filter(({ name }) => name === "korvet_request_errors_total")).toMatchObject([
    { labels: { api: "Produce", error: "UNKNOWN_TOPIC_OR_PARTITION" }, value: 1 },
    { labels: { api: "Fetch", error: "OFFSET_OUT_OF_RANGE" }, value: 1 },
  ]);
  expect(valuesOf(text, "korvet_requests_total", { api: "Produce" })).toEqual([3]);
  expect(valuesOf(text, "korvet_request_duration_seconds_bucket", { api: "Fetch", le: "+Inf" })).toEqual([2]);
  for (const flow of ["produced", "fetched", "topic_produced", "topic_fetched"]) {
    expect(valuesOf(text, `korvet_${flow}_records_total`)).toEqual([3]);
    expect(valuesOf(text, `korvet_${flow}_bytes_total`)).toEqual([batch().length]);
  }
  expect(valuesOf(text, "korvet_group_lag_records", { group: "billing", topic: "orders" })).toEqual([2]);
  expect(valuesOf(text, "korvet_connections")).toEqual([1]);

  await client.send(DeleteTopics, { topicNames: ["orders"] }, 5);
  expect(await scrape()).not.toContain('topic="orders"');
  expect(valuesOf(await scrape(), "korvet_produced_records_total")).toEqual([3]);
});

test("a fetch's wait for records is no part of its duration", async () => {
  const { client, clock, scrape, watchers } = await rig();
  await client.fetch("orders", 0);
  let nowMs = 0;
  const now = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  onTestFinished(() => now.mockRestore());
  const before = valuesOf(await scrape(), "korvet_request_duration_seconds_sum", { api: "Fetch" });
  const fetching = client.fetch("orders", 0, { minBytes: 1, maxWaitMs: 500 });
  await until(() => watchers("orders") > 0);
  nowMs += 500;
  await clock.advance(500);
  await fetching;
  expect(valuesOf(await scrape(), "korvet_request_duration_seconds_sum", { api: "Fetch" })).toEqual(before);
});

test("lag is missing while a partition's broker is silent, and the overview names that broker", async () => {
  const all = new MemoryCluster();
  const { broker, client, scrape, commit, get } = await rig({ cluster: all.join(1) });
  await client.create("wide", 40);
  const { id, indexes } = broker.topics.byName("wide");
  const groups = indexes.map((at) => `group-${at}`);
  for (const index of indexes) await client.produce("wide", batchOf(["a"]), { index });
  for (const groupId of groups)
    await commit(
      groupId,
      indexes.map(() => 0),
      "wide",
    );
  expect(valuesOf(await scrape(), "korvet_group_lag_records")).toEqual(groups.map(() => 40));

  all.join(2);
  all.unreachable.add(2);
  expect(indexes.some((index) => !broker.cluster.isMine(logNameOf(id, index)))).toBe(true);
  const text = await scrape();
  expect(valuesOf(text, "korvet_group_lag_records")).toEqual([]);
  expect(valuesOf(text, "korvet_group_members").length).toSatisfy((count) => count > 0 && count < 40);
  expect(await (await get("/api/v1/overview", ADMIN_TOKEN)).json()).toMatchObject({
    brokers: [
      { nodeId: 1, isSelf: true },
      { nodeId: 2, status: null },
    ],
    problems: ["Broker 2 does not answer."],
  });

  expect((await get("http://any.example/ready")).status).toBe(200);
  all.leave(1);
  expect((await get("/ready")).status).toBe(503);
});

test("any name stays one label, a cap keeps what matters, and scrapes that overlap are one", async () => {
  const pipelines = Array.from({ length: CAPS.pipelines + 1 }, (_, at) => ({ ...PIPELINE, name: `p${at}` }));
  Object.assign(pipelines.at(-1), { state: "failing", problem: "No." });
  const { scrape, commit } = await rig({ pipelines });
  const group = 'a"} 1\nkorvet_problems{b="\\';
  await commit(group, { 0: 0 });
  expect(scrape()).toBe(scrape());

  const text = await scrape();
  expect(valuesOf(text, "korvet_group_members", { group })).toEqual([0]);
  expect(valuesOf(text, "korvet_pipeline_state")).toHaveLength(CAPS.pipelines);
  expect(valuesOf(text, "korvet_pipeline_state", { state: "failing" })).toEqual([1]);
  expect(valuesOf(text, "korvet_metrics_omitted", { kind: "pipelines" })).toEqual([1]);
});

test("/metrics answers to any address but no strange name, and with logins only to admins and monitoring", async () => {
  const open = await rig();
  const statusAt = async (host, headers?) => (await open.get(`http://${host}/metrics`, undefined, headers)).status;
  expect(await Promise.all(["localhost", "192.0.2.7:8080", "[2001:db8::1]"].map((host) => statusAt(host)))).toEqual([
    200, 200, 200,
  ]);
  expect(await statusAt("192.0.2.7.example")).toBe(403);
  expect(await statusAt("192.0.2.7", { Origin: "http://page.example" })).toBe(403);

  const { get, add, tokenOf } = await rig({ auth: "sasl" });
  await add("analyst");
  await add("prometheus", "monitoring");
  const tokens = [undefined, await tokenOf("analyst"), await tokenOf("prometheus"), ADMIN_TOKEN];
  expect(await Promise.all(tokens.map(async (token) => (await get("/metrics", token)).status))).toEqual([
    401, 403, 200, 200,
  ]);
});

test("the overview has a point for each step of the last 15 minutes", async () => {
  const { broker, client, clock, get, history } = await rig();
  await client.produce("orders", batchOf(Array(10).fill("a")));
  for (let count = 0; count < 999; count++) broker.counters.appends.observe(7);
  await clock.advance(2 * STEP_MS);
  const { points } = await (await get("/api/v1/overview", ADMIN_TOKEN)).json();
  expect(points).toMatchObject([
    { timeMs: 1_005_000, recordsIn: 2, fetchP99Ms: null, storeP99Ms: expect.closeTo(9.95, 1) },
    { timeMs: 1_010_000, recordsIn: 0, produceP99Ms: null },
  ]);
  await broker.close();
  await clock.advance(180 * STEP_MS);
  expect(history.steps).toHaveLength(180);
});

test("every metric and label of the dashboard and the alerts is in a scrape", async () => {
  const { broker, client, scrape, commit } = await rig();
  // As Redis gives it. A disk has no capacity.
  broker.store.room = () => ({ spareBytes: 1, capacityBytes: 2, isShort: false });
  await client.produce("orders", batchOf(["a"]));
  await client.fetch("orders", 50);
  await commit("billing", { 0: 0 });
  const series = seriesIn(await scrape());
  const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].flatMap(([, list]) => list.split(", "));
  const unknownIn = (expr: string, words = "") => {
    const metrics = found(expr, /\b((?:korvet|process|nodejs)_\w+)/g);
    const used = series.filter(({ name }) => metrics.includes(name));
    const known = ["job", "instance", ...used.flatMap(({ name, labels }) => [name, ...Object.keys(labels)])];
    const labels = [
      ...found(expr, /(?:by|on) \((.*?)\)/g),
      ...found(expr, /(\w+)[=!]~?"/g),
      ...found(words, /\{\{(?: \$labels\.)?(\w+)/g),
    ];
    return [...metrics, ...labels].filter((word) => !known.includes(word));
  };
  expect(unknownIn('sum by (a) (korvet_b + korvet_info{c="1"})', "{{d}}")).toEqual(["korvet_b", "a", "c", "d"]);
  expect(DASHBOARD_QUERIES.flatMap(({ expr, legendFormat }) => unknownIn(expr, legendFormat))).toEqual([]);
  expect(ALERTS.flatMap(({ expr, annotations }) => unknownIn(expr, annotations.summary))).toEqual([]);
});

test("docs/monitoring.md has every metric and alert", async () => {
  const page = readFileSync("docs/monitoring.md", "utf8");
  expect(ALERTS.map(({ alert }) => alert).filter((alert) => !page.includes(`\`${alert}\``))).toEqual([]);
  const rows = FAMILIES.map(
    ({ name, type, labels, help }) => `| \`${name}\` | ${type} | ${labels.join(", ")} | ${help.slice(0, -1)} |`,
  );
  const table = ["| Metric | Type | Labels | Meaning |", "|---|---|---|---|", ...rows].join("\n");
  const generated = /(?<=<!-- Generated .*-->\n)[^]*(?=<!-- End)/;
  expect(page).toMatch(generated);
  await expect(page.replace(generated, `\n${table}\n\n`)).toMatchFileSnapshot("../../docs/monitoring.md");
});
