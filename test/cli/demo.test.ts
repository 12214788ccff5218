import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { usualOrAny } from "../../src/cli/demo/port.ts";
import { korvet } from "../support/korvet-server.ts";
import { freePort } from "../support/ports.ts";
import { run } from "../support/program.ts";
import { scratchFolder } from "../support/scratch.ts";

test("the demo lands its events, has a group that lags, ignores the user's settings and leaves nothing", async () => {
  const folder = scratchFolder();
  const settings = { KORVET_DATA_DIR: join(folder.path, "real"), KORVET_REDIS_URI: "not a URI", KORVET_AUTH: "sasl" };
  const demo = korvet(["demo", "--any-ports"], { env: { ...settings, TMPDIR: folder.path } });
  onTestFinished(() => demo.stop().then(() => folder.remove()));
  await demo.until("its banner", () => demo.stderr.includes("Ctrl-C"));
  const [own] = readdirSync(folder.path);
  const url = /KORVET_URL=(http:\/\/127\.0\.0\.1:\d+)/.exec(demo.stderr)[1];
  const headers = { Authorization: `Bearer ${readFileSync(join(folder.path, own, "admin-token"), "utf8").trim()}` };
  const get = async (path: string) => (await fetch(`${url}/api/v1/${path}`, { headers })).json();

  await demo.until("a member", async () => (await get("groups/shipping")).members.length === 1);
  await demo.until("more events", async () => (await get("groups/reports")).lag > 300);
  expect((await get("topics")).topics).toMatchObject([{ name: "shop-events", table: "main.shop.events" }]);
  await demo.until("rows", async () => (await get("pipelines")).pipelines[0]?.rows >= 300);
  expect((await get("pipelines")).pipelines).toMatchObject([{ rescued: 0, malformed: 0 }]);
  const query = /KORVET_URL=.*\n.*/.exec(demo.stderr)[0];
  expect(await run("sh", ["-c", query])).toMatch(/product +sales\n.* \d+\.\d\d\n/i);

  expect(await demo.stop("SIGINT")).toBe(0);
  expect(demo.stderr).not.toContain("has stopped");
  expect(readdirSync(folder.path)).toEqual([]);
});

test("a port that is taken gives way to any", async () => {
  const port = await freePort();
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  expect(await usualOrAny(port)).toBe(0);
  await once(server.close(), "close");
  expect(await usualOrAny(port)).toBe(port);
});
