import { describe, expect, test } from "vitest";
import { allow } from "../../../test/support/acls.ts";
import { apiApp } from "../../../test/support/api-app.ts";
import { hastyClock } from "../../../test/support/hasty-clock.ts";
import { MemoryTables } from "../../../test/support/memory-tables.ts";
import { recordingLogger } from "../../../test/support/recording-logger.ts";
import { ADMIN_TOKEN, memoryUsers } from "../../../test/support/users.ts";
import { loginThrottle } from "../../auth/throttle.ts";
import type { Operation } from "../../base/acl.ts";
import { THE_ADMIN } from "../../base/caller.ts";
import { Registry } from "../../schemas/registry.ts";
import { FollowedTable } from "../../store/followed-table.ts";
import { decoderOf, registryRoutes } from "./registry-routes.ts";

async function serve({ isEnforced = false, takesPasswords = true, tables = new MemoryTables() } = {}) {
  const people = await memoryUsers();
  const { users, audit } = people;
  const acls = await people.openAcls(isEnforced);
  const parts = { acls, registry: new Registry(await FollowedTable.open(tables.table("schemas"))) };
  const security = { users, audit, takesPasswords, throttle: loginThrottle(hastyClock(0)) };
  const routes = registryRoutes(parts, security, recordingLogger());
  const app = apiApp([routes as never], people);
  const send = (line: string, body?: unknown, headers = {}) => {
    const [method, path] = line.split(" ");
    const request = {
      method,
      body: JSON.stringify(body),
      headers: { "Content-Type": "application/vnd.schemaregistry.v1+json", ...headers },
    };
    return app.request(path!, request as RequestInit, { client: "127.0.0.1" });
  };
  /** Gives the reply, or an error as "status/code". */
  const ask = async (...request: Parameters<typeof send>) => {
    const response = await send(...request);
    const reply = (await response.json()) as { error_code: number | string };
    return response.ok ? reply : `${response.status}/${reply.error_code}`;
  };
  async function userWith(name: string, operation: Operation, resourceName: string) {
    await people.add(name);
    await acls.create(undefined, [allow(name, operation, "Topic", resourceName)]);
    return { Authorization: `Bearer ${await people.tokenOf(name)}` };
  }
  return { ...people, parts, send, ask, userWith };
}

const avro = (name: string, ...fields: object[]) => ({ schema: JSON.stringify({ type: "record", name, fields }) });
const [first, second] = [avro("Order"), avro("Order", { name: "note", type: "string", default: "" })];
const broken = avro("Order", { name: "id", type: "int" });
const referring = (version = 1) => ({
  ...avro("Sale", { name: "order", type: "Order" }),
  references: [{ name: "Order", subject: "a/b", version }],
});

/** Sends each request in turn, and expects its reply. */
function story(name: string, steps: [line: string, body: unknown, reply: unknown][]) {
  test(name, async () => {
    const { ask } = await serve();
    for (const [line, body, reply] of steps) expect(await ask(line, body), line).toEqual(reply);
  });
}
const _ = undefined;

story("a schema has one id, and a subject its versions", [
  ["POST /subjects/a/versions", first, { id: 1 }],
  ["POST /subjects/a/versions", first, { id: 1 }],
  ["POST /subjects/a/versions", second, { id: 2 }],
  ["POST /subjects/b/versions", { ...second, id: -1, version: 0, metadata: null }, { id: 2 }],
  ["GET /subjects/a/versions", _, [1, 2]],
  ["GET /subjects?offset=1&limit=1", _, ["b"]],
  ["GET /subjects/a/versions/latest", _, { subject: "a", version: 2, id: 2, ...second }],
  ["POST /subjects/a", first, { subject: "a", version: 1, id: 1, ...first }],
  ["GET /schemas/ids/1", _, first],
  ["GET /schemas/ids/2/subjects", _, ["a", "b"]],
  ["GET /schemas?latestOnly=true&subjectPrefix=a", _, [{ subject: "a", version: 2, id: 2, ...second }]],
]);

story("errors have Confluent's codes", [
  ["POST /subjects/a/versions", first, { id: 1 }],
  ["POST /subjects/a/versions", broken, "409/409"],
  ["POST /subjects/a/versions", { schema: "{}", schemaType: "JSON" }, "409/409"],
  ["POST /subjects/a/versions", { schema: "{" }, "422/42201"],
  ["POST /subjects/a/versions", { ...first, schemaType: "XML" }, "422/42201"],
  ["POST /subjects/a/versions", { ...first, ruleSet: { domainRules: [{ type: "ENCRYPT" }] } }, "422/42201"],
  ["POST /subjects/a/versions", referring(), "422/42201"],
  ["POST /subjects/a/versions", { ...second, id: 9 }, "422/42205"],
  ["POST /subjects/a/versions", { schema: " ".repeat(5 << 20) }, "413/413"],
  ["POST /subjects/a%0A/versions", first, "422/42208"],
  ["POST /subjects/a", second, "404/40403"],
  ["GET /subjects/b/versions", _, "404/40401"],
  ["GET /subjects/a/versions/2", _, "404/40402"],
  ["GET /subjects/a/versions/0", _, "422/42202"],
  ["GET /schemas/ids/2", _, "404/40403"],
  ["GET /schemas/guids/x", _, "404/404"],
  ["GET /config/a", _, "404/40408"],
  ["GET /mode/a", _, "404/40409"],
  ["PUT /config", { compatibility: "SIDEWAYS" }, "422/42203"],
  ["PUT /config", { compatibilityGroup: "major" }, "422/42203"],
  ["PUT /mode", { mode: "OFF" }, "422/42204"],
]);

story("a soft delete keeps records readable, and a permanent one never frees the id", [
  ["POST /subjects/a/versions", first, { id: 1 }],
  ["DELETE /subjects/a?permanent=true", _, "404/40405"],
  ["DELETE /subjects/a/versions/1?permanent=true", _, "404/40407"],
  ["DELETE /subjects/a/versions/latest", _, 1],
  ["DELETE /subjects/a/versions/1", _, "404/40406"],
  ["DELETE /subjects/a", _, "404/40404"],
  ["GET /subjects", _, []],
  ["GET /subjects?deleted=true", _, ["a"]],
  ["GET /schemas/ids/1", _, first],
  ["POST /subjects/a/versions", broken, { id: 2 }],
  ["GET /subjects/a/versions?deletedOnly=true", _, [1]],
  ["DELETE /subjects/a", _, [2]],
  ["DELETE /subjects/a?permanent=true", _, [1, 2]],
  ["GET /schemas/ids/1", _, "404/40403"],
  ["POST /subjects/a/versions", second, { id: 3 }],
  ["PUT /mode/b", { mode: "IMPORT" }, { mode: "IMPORT" }],
  ["POST /subjects/b/versions", { ...broken, id: 1 }, "422/42205"],
]);

story("what is referred to stays", [
  ["POST /subjects/a%2Fb/versions", first, { id: 1 }],
  ["POST /subjects/c/versions", referring(-1), { id: 2 }],
  ["GET /schemas/ids/2", _, referring(1)],
  ["GET /subjects/a%2Fb/versions/1/referencedby", _, [2]],
  ["DELETE /subjects/a%2Fb", _, "422/42206"],
  ["DELETE /subjects/c", _, [1]],
  ["DELETE /subjects/a%2Fb", _, [1]],
  ["POST /subjects/d/versions", referring(), "422/42201"],
  ["DELETE /subjects/a%2Fb?permanent=true", _, "422/42206"],
  ["DELETE /subjects/c?permanent=true", _, [1]],
  ["DELETE /subjects/a%2Fb?permanent=true", _, [1]],
]);

story("a subject's config overrides the global one", [
  ["POST /subjects/a/versions", first, { id: 1 }],
  [
    "POST /compatibility/subjects/a/versions/1?verbose=true",
    broken,
    { is_compatible: false, messages: [expect.stringContaining("DEFAULT_VALUE at /id")] },
  ],
  ["PUT /config", { compatibility: "full" }, { compatibility: "FULL" }],
  ["GET /config/a?defaultToGlobal=true", _, { compatibilityLevel: "FULL" }],
  ["PUT /config/a", { compatibility: "NONE" }, { compatibility: "NONE" }],
  ["POST /compatibility/subjects/a/versions", broken, { is_compatible: true }],
  ["DELETE /config/a", _, { compatibilityLevel: "NONE" }],
  ["POST /compatibility/subjects/a/versions/latest", broken, { is_compatible: false }],
  ["POST /subjects/j/versions", { schemaType: "JSON", schema: '{"title":"","type":"null"}' }, { id: 2 }],
  ["POST /subjects/j", { schemaType: "JSON", schema: '{"type":"null","title":""}' }, "404/40403"],
  ["PUT /config", { normalize: true }, { normalize: true }],
  ["POST /subjects/j/versions", { schemaType: "JSON", schema: '{"type":"null","title":""}' }, { id: 2 }],
  ["GET /config", _, { compatibilityLevel: "FULL", normalize: true }],
]);

story("an import keeps ids and versions, and read-only mode refuses changes", [
  ["PUT /mode", { mode: "IMPORT" }, { mode: "IMPORT" }],
  ["POST /subjects/a/versions", first, "422/42205"],
  ["POST /subjects/a/versions", { ...first, id: 100, version: 3 }, { id: 100 }],
  ["POST /subjects/a/versions", { ...broken, id: 7, version: 5 }, { id: 7 }],
  ["POST /subjects/a/versions", { ...second, id: 7, version: 6 }, "422/42205"],
  ["POST /subjects/a/versions", { ...second, id: 8, version: 5 }, "422/42205"],
  ["PUT /mode", { mode: "READONLY" }, { mode: "READONLY" }],
  ["POST /subjects/a/versions", first, { id: 100 }],
  ["POST /subjects/a/versions", second, "422/42205"],
  ["DELETE /subjects/a", _, "422/42205"],
  ["PUT /mode", { mode: "IMPORT" }, "422/42205"],
  ["PUT /mode/a", { mode: "READWRITE" }, { mode: "READWRITE" }],
  ["POST /subjects/a/versions", second, { id: 101 }],
  ["GET /subjects/a/versions", _, [3, 5, 6]],
]);

test("brokers that register at once give no id twice, and each knows all", async () => {
  const tables = new MemoryTables();
  const brokers = [await serve({ tables }), await serve({ tables })];
  const names = "ABCDEFGH".split("");
  const replies = await Promise.all(
    names.map((name, at) => brokers[at % 2]!.ask(`POST /subjects/${name}/versions`, avro(name))),
  );
  for (const [at, { id }] of (replies as never as { id: number }[]).entries())
    for (const { ask } of [...brokers, await serve({ tables })])
      expect(await ask(`GET /schemas/ids/${id}`)).toEqual(avro(names[at]!));
});

test("with no logins, a page of another site still cannot post", async () => {
  const { ask, send } = await serve();
  expect(await ask("POST /subjects/a/versions", first, { Origin: "null" })).toBe("403/PERMISSION_DENIED");
  expect(await ask("POST /subjects/a/versions", first, { "Content-Type": "text/plain" })).toBe("415/415");
  expect(await ask("GET /subjects")).toEqual([]);
  const typeFor = async (Accept: string) =>
    (await send("GET /schemas/ids/1", _, { Accept })).headers.get("Content-Type");
  expect([await typeFor("*/*"), await typeFor("application/json")]).toEqual([
    "application/vnd.schemaregistry.v1+json",
    "application/json",
  ]);
});

describe("with logins", () => {
  test("Basic takes a password or a token, and a failure is audited", async () => {
    const { ask, users, events, tokenOf } = await serve({ isEnforced: true });
    await users.create(THE_ADMIN, "loader", { password: "with: a colon" });
    const basic = (secret: string) => ask("GET /subjects", _, { Authorization: `Basic ${btoa(`loader:${secret}`)}` });
    expect([await basic("with: a colon"), await basic(await tokenOf("loader")), await basic("wrong")]).toEqual([
      [],
      [],
      "401/401",
    ]);
    expect(events.at(-1)).toMatchObject({ action: "login", outcome: "denied", user: "loader" });
    await users.setPassword(THE_ADMIN, "loader", undefined);
    expect([await basic("with: a colon"), await ask("GET /subjects")]).toEqual(["401/401", "401/401"]);
  });

  test("where the network could read a password, Basic takes only tokens, and says so of a right one too", async () => {
    const { send, users, events, tokenOf } = await serve({ isEnforced: true, takesPasswords: false });
    await users.create(THE_ADMIN, "loader", { password: "long enough" });
    const basic = (login: string) => send("GET /subjects", _, { Authorization: `Basic ${btoa(login)}` });
    for (const password of ["long enough", "a wrong one"]) {
      const refusal = await basic(`loader:${password}`);
      expect([refusal.status, await refusal.text()]).toEqual([401, expect.stringContaining("no password over plain")]);
      expect(events.at(-1)).toMatchObject({ action: "login", outcome: "denied", user: "loader" });
    }
    const logins = [`loader:${await tokenOf("loader")}`, `Admin:${ADMIN_TOKEN}`, "admin:a wrong one"];
    expect(await Promise.all(logins.map(async (login) => (await basic(login)).status))).toEqual([200, 200, 401]);
  });

  test("a subject follows its topic's ACLs, and what it refers to can be read with it", async () => {
    const { ask, userWith, users, parts } = await serve({ isEnforced: true });
    const [owner, loader, analyst] = [
      await userWith("owner", "All", "*"),
      await userWith("loader", "Write", "orders"),
      await userWith("analyst", "Read", "sales"),
    ];
    expect(await ask("POST /subjects/a%2Fb/versions", first, owner)).toEqual({ id: 1 });
    expect(await ask("POST /subjects/sales-value/versions", referring(), owner)).toEqual({ id: 2 });
    expect(await ask("POST /subjects/orders-key/versions", second, loader)).toEqual({ id: 3 });
    expect(await ask("POST /subjects/orders-value/versions", referring(), loader)).toBe("422/42201");
    expect(await ask("GET /subjects", _, analyst)).toEqual(["sales-value"]);
    expect(await ask("GET /subjects/a%2Fb/versions/1", _, analyst)).toMatchObject(first);

    const refused: [string, unknown, object][] = [
      ["POST /subjects/sales-value/versions", first, analyst],
      ["GET /schemas/ids/3", _, analyst],
      ["GET /subjects/a%2Fb/versions/1", _, loader],
      ["DELETE /subjects/orders-key", _, loader],
      ["PUT /config/orders-key", { compatibility: "NONE" }, loader],
      ["PUT /config", { compatibility: "NONE" }, owner],
      ["PUT /mode/sales-value", { mode: "IMPORT" }, owner],
      ["POST /subjects/c/versions", { ...broken, id: 2 ** 31 - 1 }, owner],
    ];
    for (const request of refused) expect(await ask(...request), request[0]).toBe("403/40301");

    const decode = decoderOf(parts, { var: { caller: users.named("analyst") }, env: {} } as never);
    expect(await decode(Buffer.from("000000000300", "hex"))).toEqual({ schemaId: 3, problem: expect.any(String) });
    expect(await decode(Buffer.from("0000000002", "hex"))).toEqual({
      schemaId: 2,
      format: "avro",
      text: '{"order":{}}',
    });
  });
});
