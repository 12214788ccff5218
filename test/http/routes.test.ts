// Every route of the app as `korvet serve` wires it.
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { inspectRoutes } from "hono/dev";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { THE_ADMIN } from "../../src/base/caller.ts";
import { loadSettings } from "../../src/cli/load-settings.ts";
import { startBroker } from "../../src/cli/start-broker.ts";
import { startHttp } from "../../src/cli/start-http.ts";
import { Cluster } from "../../src/client/cluster.ts";
import { createTopic } from "../../src/client/topic-admin.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { DOCUMENTED_ROUTES, departure } from "../support/openapi.ts";
import { recordingLogger } from "../support/recording-logger.ts";
import { scratchFolder } from "../support/scratch.ts";
import { auditOf } from "../support/secured-server.ts";
import { ADMIN_TOKEN } from "../support/users.ts";
import { type Row, tableRows, userRows } from "./route-rows.ts";

async function serve(more = {}) {
  const folder = scratchFolder();
  const landing = join(folder.path, "landing");
  mkdirSync(landing);
  writeFileSync(join(landing, "one.json"), '{"id":1}\n');
  const ports = { KORVET_SERVER_PORT: "0", KORVET_HTTP_PORT: "0" };
  const env = {
    ...ports,
    KORVET_AUTH: "sasl",
    KORVET_ADMIN_TOKEN: ADMIN_TOKEN,
    KORVET_DATA_DIR: join(folder.path, "data"),
    ...more,
  };
  const { settings } = await loadSettings(env);
  const broker = await startBroker(settings, recordingLogger());
  const http = await startHttp(settings, broker, recordingLogger());
  const { users } = broker.security;
  const client = new Cluster([broker.bound], {
    login: { mechanism: "SCRAM-SHA-256", username: "admin", password: ADMIN_TOKEN },
  });
  await createTopic(client, "events", 1, []).finally(() => client.close());
  const tokenFor = async (name: string, ...groups: string[]) => {
    await users.create(THE_ADMIN, name, { groups });
    return users.createToken(THE_ADMIN, name);
  };
  const [outsider, operator, analyst] = [
    await tokenFor("outsider"),
    await tokenFor("operator", "admins"),
    await tokenFor("analyst"),
  ];
  let tableId = "none";

  async function send({ route, params = [], query = "", body }: Row, as?: { token: string }) {
    const [method, pattern] = route.split(" ");
    const values = [...params];
    const url = `http://127.0.0.1:${http.facts().http.port}${pattern.replace(/:\w+/g, () => values.shift())}${query}`;
    const headers = { "Content-Type": "application/json", ...(as && { Authorization: `Bearer ${as.token}` }) };
    const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    tableId = /"table_id":"([^"]+)"/.exec(text)?.[1] ?? tableId;
    if (DOCUMENTED_ROUTES.includes(route))
      expect(departure(route, response.status, response.headers.get("Content-Type"), text), text).toBeUndefined();
    return { status: response.status, text };
  }

  const routes = inspectRoutes(http.app).filter(({ isMiddleware }) => !isMiddleware);
  return {
    env,
    outsider,
    operator,
    send,
    routes: routes.map(({ method, path }) => `${method} ${path}`).sort(),
    rows: [...userRows(analyst.id), ...tableRows(landing, () => tableId)],
    async stop() {
      await http.stop();
      await broker.stop();
      folder.remove();
    },
  };
}

// Each has tests of its own.
const OPEN_ROUTES = [
  "GET /health",
  "GET /ready",
  "GET /",
  "GET /assets/:name",
  "GET /session",
  "POST /session",
  "DELETE /session",
];
const ROUTES_WITH_ROWS = [...userRows(""), ...tableRows("", () => "")].map(({ route }) => route);

describe("with the embedded catalog", () => {
  let server: Awaited<ReturnType<typeof serve>>;
  beforeAll(async () => {
    server = await serve();
  });
  afterAll(() => server.stop());

  test("every route that needs a right has a row, and every row a route", () => {
    expect(server.routes).toEqual([...ROUTES_WITH_ROWS, ...OPEN_ROUTES].sort());
  });

  test("the OpenAPI file has every route under /api/v1, and no other", () => {
    expect(DOCUMENTED_ROUTES.toSorted()).toEqual(server.routes.filter((route) => route.includes(" /api/v1/")));
  });

  test.each(ROUTES_WITH_ROWS)("%s serves only those with the right", async (route) => {
    const row = server.rows.find((other) => other.route === route);
    expect(await server.send(row)).toMatchObject({ status: 401 });

    const before = auditOf(server).length;
    const refusal = await server.send(row, server.outsider);
    if (row.shows) expect(JSON.parse(refusal.text)).toEqual(row.shows);
    else {
      expect(refusal.status, refusal.text).toBe(403);
      expect(auditOf(server).slice(before)).toContainEqual(
        expect.objectContaining({ outcome: "denied", user: "outsider" }),
      );
    }

    const control = await server.send(row, server.operator);
    expect(control.status, control.text).toBe(200);
  });
});

test("with an outside catalog, only an admin's requests reach it", async () => {
  let reached = 0;
  const outside = createServer((_, response) => response.end("{}")).on("request", () => reached++);
  const server = await serve({ KORVET_CATALOG_URL: `http://127.0.0.1:${await listenOnLoopback(outside)}` });
  onTestFinished(() => server.stop());
  expect(server.routes.filter((route) => !ROUTES_WITH_ROWS.includes(route))).toEqual(OPEN_ROUTES.toSorted());
  const rows = server.rows.filter(({ route }) => server.routes.includes(route) && /unity-catalog|access/.test(route));
  for (const row of rows) {
    const statuses = [(await server.send(row)).status, (await server.send(row, server.outsider)).status];
    expect(statuses, row.route).toEqual([401, 403]);
  }
  expect(reached).toBe(0);
  for (const row of rows) expect([401, 403], row.route).not.toContain((await server.send(row, server.operator)).status);
  expect(reached).toBeGreaterThan(0);
});
