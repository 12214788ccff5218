import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { Cluster } from "../../../src/client/cluster.ts";
import { commitOffsets } from "../../../src/client/group-admin.ts";
import { KorvetCluster } from "../../support/korvet-cluster.ts";
import { ALERTS, DASHBOARD_QUERIES, valuesOf } from "../../support/metrics.ts";
import { freePort } from "../../support/ports.ts";
import { Program, run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { batchOf, KEPT, wireTo } from "../../support/wire.ts";
import { prometheusBin } from "../tools/prometheus.ts";
import { RedisServer } from "../tools/redis-server.ts";

const bin = await prometheusBin();
const RULES = join(process.cwd(), "deploy/monitoring/alerts.yml");
const CASES = "test/interop/monitoring/alert-cases.yml";
const PARTITIONS = [...Array(24).keys()];
const promtool = (args: string[], input = "") => run(join(bin, "promtool"), args, { input });

test("promtool accepts the alerts, and each passes its case", async () => {
  expect(await promtool(["check", "rules", RULES])).toContain(`${ALERTS.length} rules found`);
  expect(await promtool(["test", "rules", CASES])).toContain("SUCCESS");
  const tested = parse(readFileSync(CASES, "utf8")).tests.map((each) => each.alert_rule_test[0].alertname);
  expect(tested).toEqual(ALERTS.map(({ alert }) => alert));
});

let redis: RedisServer;
let cluster: KorvetCluster;
beforeAll(async () => {
  redis = await RedisServer.start({ config: { maxmemory: "256mb" } });
  // With one advertised address, a broker forwards what is not its own.
  const shared = String(await freePort());
  cluster = await KorvetCluster.start(redis.uri, 0, { KORVET_AUTH: "sasl", KORVET_SERVER_ADVERTISED_PORT: shared });
  await cluster.add({ KORVET_SERVER_PORT: shared });
  await cluster.add();
});
afterAll(async () => {
  await cluster?.remove();
  await redis?.remove();
});

const targets = () => cluster.servers.map(({ env }) => `127.0.0.1:${env.KORVET_HTTP_PORT}`);
const call = (target: string, path: string, body?: object) =>
  fetch(`http://${target}${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${cluster.adminToken}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

/** With the docs' configuration, as a user who is no admin. */
async function startPrometheus() {
  const [target] = targets();
  await call(target, "/api/v1/user-groups", { name: "monitoring" });
  await call(target, "/api/v1/users", { name: "prometheus", groups: ["monitoring"] });
  const { token } = await (await call(target, "/api/v1/users/prometheus/tokens", {})).json();
  const config = parse(/```yaml\n(.*?)```/s.exec(readFileSync("docs/monitoring.md", "utf8"))[1]);
  config.scrape_configs[0].static_configs = [{ targets: targets() }];
  const folder = scratchFolder();
  writeFileSync(join(folder.path, "korvet-token"), token);
  writeFileSync(
    join(folder.path, "prometheus.yml"),
    stringify({ ...config, rule_files: [RULES], global: { scrape_interval: "1s" } }),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const args = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  const program = new Program(join(bin, "prometheus"), args, { cwd: folder.path });
  onTestFinished(() => program.stop("SIGKILL").then(() => folder.remove()));
  await program.until("it was ready", () => program.stderr.includes("Server is ready"));
  return async (expr: string) => {
    const query = expr.replaceAll("$job", "korvet").replaceAll("$__rate_interval", "1m");
    const { data, error } = await (
      await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(query)}`)
    ).json();
    expect(error).toBeUndefined();
    return data.result.map(({ value }) => Number(value[1])).filter(Number.isFinite);
  };
}

test("two brokers report each thing once, and every query of the dashboard has data", async () => {
  const query = await startPrometheus();
  const [{ port }] = cluster.servers;
  const login = { mechanism: "SCRAM-SHA-256", username: "admin", password: cluster.adminToken } as const;
  const wire = await wireTo(port, login);
  const client = new Cluster([{ host: "127.0.0.1", port }], { login });
  onTestFinished(() => client.close());
  await wire.create("orders", PARTITIONS.length, {
    ...KEPT,
    "delta.table": "main.default.orders",
    "delta.flush.ms": 500,
  });
  const records = () => batchOf(['{"id":1}', '{"id":2}']);
  for (const index of PARTITIONS)
    expect(await wire.produce("orders", records(), { index })).toMatchObject({ error: "NONE" });
  await commitOffsets(
    client,
    "billing",
    PARTITIONS.map((partition) => ({ topic: "orders", partition, offset: 1 })),
  );

  const scrapeAll = () => Promise.all(targets().map(async (target) => (await call(target, "/metrics")).text()));
  // Scrapes that overlap share one answer, so the first may be that of an earlier one by Prometheus.
  await scrapeAll();
  const scrapes = await scrapeAll();
  for (const text of scrapes) await promtool(["check", "metrics"], text);
  const values = (name: string, labels?) => valuesOf(scrapes.join("\n"), `korvet_${name}`, labels);
  const [here, there] = values("topic_produced_records_total");
  expect(here + there).toBe(2 * PARTITIONS.length);
  expect(values("requests_total", { api: "Produce" })).toEqual([PARTITIONS.length, 0]);
  expect(values("group_lag_records")).toEqual([PARTITIONS.length]);
  expect(values("pipeline_state")).toEqual([1]);
  expect(values("partitions")).toEqual([PARTITIONS.length]);
  expect(values("cluster_members")).toEqual([2, 2]);

  const empty = async () => {
    // Rates need traffic between two scrapes.
    await wire.produce("orders", records());
    await wire.fetch("orders", 1_000_000);
    await wire.offsetAt("orders", -1);
    const results = await Promise.all(DASHBOARD_QUERIES.map(({ expr }) => query(expr)));
    return DASHBOARD_QUERIES.filter((_, at) => results[at].length === 0);
  };
  await expect.poll(empty, { interval: 500 }).toEqual([]);
  await expect
    .poll(async () => (await call(targets()[1], "/api/v1/overview")).json(), { interval: 250 })
    .toMatchObject({
      brokers: Array(2).fill({ status: { connections: expect.any(Number) } }),
      points: expect.toSatisfy((points) => points.some(({ produceP99Ms }) => produceP99Ms > 0)),
    });
});

test("without Redis a broker is unready, and can still be scraped", async () => {
  const [target] = targets();
  expect((await fetch(`http://${target}/ready`)).status).toBe(200);
  await redis.kill();
  expect((await fetch(`http://${target}/ready`)).status).toBe(503);
  const healthy = async () => valuesOf(await (await call(target, "/metrics")).text(), "korvet_store_healthy");
  await expect.poll(healthy).toEqual([0]);
});
