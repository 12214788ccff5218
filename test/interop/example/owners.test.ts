// What the example leaves out: topics, paths, and rights that are taken away. One real server, with real workers.
import { mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { stringify } from "yaml";
import { CatalogClient } from "../../../src/catalog/catalog-client.ts";
import { KorvetServer, korvet } from "../../support/korvet-server.ts";
import { freePort } from "../../support/ports.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { addUser, apiOf } from "../../support/secured-server.ts";
import { countRows, queryTable } from "../../support/tables.ts";
import { batchOf, KEPT, valuesIn, wireTo } from "../../support/wire.ts";
import { startMinio } from "../tools/minio-server.ts";
import { PATIENTLY } from "../tools/patience.ts";
import { FULL } from "../tools/tier.ts";

const ADMIN_TOKEN = "a-token-for-the-tests";
const minio = await startMinio();
const server = await KorvetServer.start({
  ...minio.env,
  KORVET_AUTH: "sasl",
  KORVET_ADMIN_TOKEN: ADMIN_TOKEN,
  KORVET_WAREHOUSE: `${minio.url}/warehouse`,
});
const scratch = scratchFolder();
const folder = realpathSync(scratch.path);
afterAll(async () => {
  await server.program.stop();
  await Promise.all([server.remove(), minio.stop()]);
  scratch.remove();
});
const admin = await apiOf(server);
const catalog = new CatalogClient(admin);

const wireAs = (username: string, password: string) => wireTo(server.port, { mechanism: "PLAIN", username, password });
const grant = (on, principal: string, ...add: string[]) => catalog.changeGrants(on, [{ principal, add }]);
const revoke = (on, principal: string, ...remove: string[]) => catalog.changeGrants(on, [{ principal, remove }]);
const SCHEMA = { type: "schema", name: "main.default" };
await grant({ type: "catalog", name: "main" }, "users", "USE CATALOG");
await grant(SCHEMA, "users", "USE SCHEMA");

async function run(args: string[], env = server.env, exitCode = 0) {
  const program = korvet(args, { env, input: "" });
  expect(await program.exited, program.stderr).toBe(exitCode);
  return program.stdout + program.stderr;
}
const acl = (verb: string, line: string) => run(["acls", verb, ...line.split(" ")]);
const add = ({ api }, name: string, file: object) =>
  api.call("PUT", `/api/v1/pipelines/${name}`, { fileName: name, text: stringify(file) });
const reportLike = (name: string, fields: object) =>
  vi.waitFor(async () => {
    const { pipelines } = await admin.call("GET", "/api/v1/pipelines");
    expect(pipelines.find((line) => line.name === name)).toMatchObject(fields);
  }, PATIENTLY);
const failing = (problem: RegExp) => ({ state: "failing", problem: expect.stringMatching(problem) });

test("a topic lands in a warehouse in a bucket with its owner's rights, as they come and go", async () => {
  const lander = await addUser(server, "lander");
  const [producer, client] = [await wireAs("admin", ADMIN_TOKEN), await wireAs("lander", lander.password)];
  const produce = (value: object) => producer.produce("clicks", batchOf([JSON.stringify(value)]));
  await producer.create("clicks", 1, KEPT);
  await produce({ n: 1 });
  await acl("add", "lander -t clicks -o Read -o AlterConfigs");
  const landing = { "delta.table": "clicks", "delta.flush.ms": 100 };
  expect(await client.configure("clicks", landing)).toMatchObject({
    error: "TOPIC_AUTHORIZATION_FAILED",
    errorMessage: expect.stringContaining("GRANT CREATE TABLE"),
  });
  await grant(SCHEMA, "lander", "CREATE TABLE");
  expect(await client.configure("clicks", landing)).toMatchObject({ error: "NONE" });
  await reportLike("clicks", { owner: "lander", state: "following", rows: 1 });
  const entry = () => catalog.get("table", "main.default.clicks");
  const { storage_location: location, owner } = await entry();
  expect(owner).toBe("lander");

  await catalog.update("table", "main.default.clicks", { owner: "admin" });
  await produce({ n: 2, page: "/" });
  await reportLike("clicks", { ...failing(/GRANT .*MODIFY.* ON TABLE main\.default\.clicks TO `?lander/), rows: 1 });
  await grant({ type: "table", name: "main.default.clicks" }, "lander", "SELECT", "MODIFY");
  await reportLike("clicks", { state: "following", rows: 2 });
  expect((await entry()).columns).toContainEqual(expect.objectContaining({ name: "page", type_name: "STRING" }));

  await acl("remove", "lander -t clicks -o Read");
  await reportLike("clicks", failing(/korvet acls add/));
  await produce({ n: 3 });
  await admin.call("DELETE", "/api/v1/users/lander");
  await reportLike("clicks", { state: "stopped", problem: expect.stringContaining("lander, has been deleted") });
  expect(await countRows(location, minio.env)).toBe(2);

  await producer.configure("clicks", landing);
  await reportLike("clicks", { owner: "admin", state: "following", rows: 3 });
  expect(await queryTable(location, "SELECT n::INT AS n FROM t ORDER BY n", minio.env)).toEqual(
    [1, 2, 3].map((n) => ({ n })),
  );
  await producer.configure("clicks", { "delta.table": null });
});

if (FULL) {
  test("the server dials no source for a user who may not write the sink", async () => {
    const stranger = await addUser(server, "stranger");
    const [port, onConnection] = [await freePort(), vi.fn((socket) => socket.destroy())];
    const database = createServer(onConnection).listen(port, "127.0.0.1");
    onTestFinished(() => void database.close());
    const source = { format: "jdbc", url: `jdbc:postgresql://127.0.0.1:${port}/shop`, dbtable: "t", user: "u" };
    for (const sink of [{ table: "t" }, { format: "kafka", topic: "t", positionTopic: "p" }])
      await expect(add(stranger, "probe", { source, sink })).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
    expect(onConnection).not.toHaveBeenCalled();
    await expect(add({ api: admin }, "probe", { source, sink: { table: "t" } })).rejects.toThrow("Cannot connect");
    expect(onConnection).toHaveBeenCalled();
  });

  test("a user's pipeline reads and writes paths only in its external locations, and follows no link", async () => {
    const filer = await addUser(server, "filer");
    const [inbox, lake, secret] = ["landing/inbox", "landing/lake", "landing-secret"].map((name) => join(folder, name));
    for (const path of [inbox, secret]) mkdirSync(path, { recursive: true });
    writeFileSync(join(inbox, "a.json"), '{"n":1}\n');
    writeFileSync(join(secret, "b.json"), '{"n":666}\n');
    symlinkSync(join(secret, "b.json"), join(inbox, "link.json"));
    const on = { type: "external_location", name: "landing" };
    await catalog.create(on.type, { name: on.name, url: join(folder, "landing") });
    await grant(on, "filer", "READ FILES", "WRITE FILES");
    const copy = (from: string, path: string) => ({
      source: { format: "files", path: from, minFileAge: 0 },
      sink: { path, flushInterval: 100 },
    });
    await expect(add(filer, "files", copy(secret, lake))).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
    await expect(add(filer, "files", copy(inbox, secret))).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
    await add(filer, "files", copy(inbox, lake));
    await reportLike("files", { rows: 1 });

    await revoke(on, "filer", "READ FILES");
    writeFileSync(join(inbox, "c.json"), '{"n":2}\n');
    await reportLike("files", { ...failing(/GRANT READ FILES/), rows: 1 });
    await grant(on, "filer", "READ FILES");
    await reportLike("files", { rows: 2 });
    expect(await queryTable(lake, "SELECT sum(n)::INT AS n FROM t")).toEqual([{ n: 3 }]);
    await filer.api.call("DELETE", "/api/v1/pipelines/files");
  });

  test("a pipeline between local topics has its owner's ACLs, in a process with nothing of the server's", async () => {
    const copier = await addUser(server, "copier");
    const client = await wireAs("admin", ADMIN_TOKEN);
    for (const topic of ["in", "copy.out"]) await client.create(topic, 1, KEPT);
    await client.produce("in", batchOf(["one"]));
    const file = {
      source: { format: "kafka", subscribe: "in", valueFormat: "raw" },
      sink: { format: "kafka", topic: "copy.out", positionTopic: "copy.positions", flushInterval: 100 },
    };
    await acl("add", "copier --topic-prefix copy. -o Read");
    await expect(add(copier, "copy", file)).rejects.toThrow("Cannot write to topic copy.out");
    await acl("add", "copier --topic-prefix copy. --producer");
    await expect(add(copier, "copy", file)).rejects.toMatchObject({ code: "PERMISSION_DENIED" });
    await acl("add", "copier -t in -o Read");
    await add(copier, "copy", file);
    await reportLike("copy", { rows: 1 });
    expect(valuesIn((await client.fetch("copy.out", 0)).records)).toEqual(["one"]);

    const { pid } = server.program.child;
    const workers = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ");
    expect(workers).toHaveLength(1);
    const seen = ["environ", "cmdline"].map((name) => readFileSync(`/proc/${workers[0]}/${name}`, "utf8")).join();
    expect(seen).toContain("worker-main");
    expect(seen).not.toMatch(/AWS_SECRET|HOME=|KORVET_/);
    await copier.api.call("DELETE", "/api/v1/pipelines/copy");
  });

  test("korvet ingest writes a table as the user of its token", async () => {
    const runner = await addUser(server, "runner");
    const [data, file] = [join(folder, "rows.json"), join(folder, "rows.yaml")];
    writeFileSync(data, '{"n":1}\n');
    writeFileSync(file, stringify({ source: { format: "files", path: data, minFileAge: 0 }, sink: { table: "rows" } }));
    expect(await run(["ingest", file, "--once"], runner.env, 1)).toContain("GRANT CREATE TABLE");
    await grant(SCHEMA, "runner", "CREATE TABLE");
    await run(["ingest", file, "--once"], runner.env);
    const { owner, columns, storage_location } = await catalog.get("table", "main.default.rows");
    expect([owner, columns[0].name, await countRows(storage_location, minio.env)]).toEqual(["runner", "n", 1]);
  });
}
