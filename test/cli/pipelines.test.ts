// biome-ignore-all lint/suspicious/noTemplateCurlyInString: pipeline files have variables of this form
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { korvet } from "../support/korvet-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { countRows } from "../support/tables.ts";
import { until } from "../support/until.ts";
import { batchOf, KEPT, wireTo } from "../support/wire.ts";
import { tableServer } from "./table-server.ts";

const { server, run, reportLike, reportOf, pathOf, drop } = await tableServer({ SHOP: "shop" });

/** A new topic, and a pipeline file that reads it. */
async function rig(name: string, sink: (folder: string) => string) {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const file = join(folder.path, "Order Copy.yaml");
  const source = `source:\n  format: kafka\n  kafka.bootstrap.servers: ${server.bootstrap}\n  subscribe: \${SHOP}.${name}\n`;
  writeFileSync(file, `${source}sink:\n  ${sink(folder.path)}\n  flushInterval: 50ms\n`);
  await (await wireTo(server.port)).create(`shop.${name}`, 1, KEPT);
  const produce = async (...values: string[]) => (await wireTo(server.port)).produce(`shop.${name}`, batchOf(values));
  return { file, produce, lake: join(folder.path, "lake") };
}

test("korvet ingest plans without writing, loads once, and follows until it is interrupted", async () => {
  const { file, lake, produce } = await rig("orders", (folder) => `path: ${folder}/lake`);
  await produce('{"id":1}', '{"id":"two"}');
  expect(await run(["ingest", file, "--plan"])).toContain(`To:   ${lake}\nWill: follow\n`);
  expect(existsSync(lake)).toBe(false);
  expect(await run(["ingest", file, "--once"])).toMatch(
    /^Wrote 2 rows to .*lake in .*\n1 did not fit .* _rescued_data\.\n$/,
  );

  const following = korvet(["ingest", file, "--json"], { env: server.env });
  onTestFinished(() => following.stop("SIGKILL").then(() => {}));
  await produce('{"id":3}');
  await until(async () => (await countRows(lake)) === 3, 200);
  expect(await following.stop("SIGINT")).toBe(0);
  expect(JSON.parse(following.stdout)).toMatchObject({
    outcome: "stopped",
    rows: 1,
    tables: [{ rows: 3, rescued: 1 }],
  });
});

test("a full refresh of a pipeline that starts at latest reads all that the topic has", async () => {
  const { file, lake, produce } = await rig("refunds", (folder) => `path: ${folder}/lake`);
  writeFileSync(file, readFileSync(file, "utf8").replace("sink:", "  startingOffsets: latest\nsink:"));
  await produce('{"id":1}');
  expect(await run(["ingest", file, "--once"])).toContain("Wrote 0 rows");
  await run(["ingest", file, "--once", "--full-refresh"]);
  expect(await countRows(lake)).toBe(1);
});

test("the server runs a pipeline file, across its restarts, until it is paused or removed", async () => {
  const { file, produce } = await rig("sales", () => "table: copy");
  await produce('{"id":1}');
  expect(await run(["pipelines", "add", file])).toContain("Added pipeline order-copy");
  await reportLike("order-copy", { kind: "file", destination: "main.default.copy", state: "following", rows: 1 });
  expect(await run(["pipelines", "add", file, "--name", "again"], 1)).toContain("Pipeline order-copy writes to");
  expect(await drop("copy")).toMatchObject({ fix: expect.stringContaining("pipelines remove order-copy") });

  await server.kill();
  await server.start();
  await produce('{"id":2}');
  await reportLike("order-copy", { state: "following", rows: 2 });

  await run(["pipelines", "pause", "order-copy"]);
  await produce('{"id":3}');
  await server.program.stop();
  await server.start();
  expect(await reportOf("order-copy")).toMatchObject({ state: "paused", rows: 2 });
  await run(["pipelines", "resume", "order-copy"]);
  await reportLike("order-copy", { rows: 3 });

  await run(["pipelines", "remove", "order-copy"]);
  expect([await reportOf("order-copy"), await countRows(pathOf("copy"))]).toEqual([undefined, 3]);
});

test("a file that the server cannot run is refused with its line, and is not stored", async () => {
  const { file } = await rig("quotes", () => "table: ${UNSET_TABLE}");
  expect(await run(["pipelines", "add", file], 1)).toMatch(
    /Order Copy\.yaml, line 6: the variable UNSET_TABLE is not set/,
  );
  expect(await reportOf("order-copy")).toBeUndefined();
  expect(await run(["pipelines", "pause", "order-copy"], 1)).toContain("There is no pipeline order-copy");
});
