import { Hono } from "hono/tiny";
import { MIB } from "../../base/units.ts";
import type { KnownSchema } from "../../schemas/identity.ts";
import type { Registry } from "../../schemas/registry.ts";
import { RegistryError } from "../../schemas/registry-error.ts";
import { SCHEMA_TYPES } from "../../schemas/schema.ts";
import type { Version } from "../../schemas/state.ts";
import { flag } from "../routes.ts";
import type { RegistryEnv } from "./access.ts";
import { schemaReply, textReply } from "./replies.ts";
import { type Call, paged, subjectsFor } from "./requests.ts";

const MAX_LIST_BYTES = 32 * MIB;

const inOrder = (a: Version, b: Version): number =>
  a.subject === b.subject ? a.version - b.version : a.subject < b.subject ? -1 : 1;

export function schemaRoutes(registry: Registry): Hono<RegistryEnv> {
  const { state } = registry;
  const routes = new Hono<RegistryEnv>();

  async function namedSchema(call: Call): Promise<KnownSchema> {
    const id = Number(call.req.param("id"));
    const schema = await registry.byId(id, call.var.access.mayRead);
    if (schema) return schema;
    if (!state.schemas.has(id)) throw new RegistryError("SCHEMA_NOT_FOUND", `Schema ${id} not found.`);
    throw call.var.access.refusal(`Reading schema ${id} needs Describe on a topic whose subject has it.`);
  }

  async function usesOf(call: Call): Promise<Version[]> {
    await registry.catchUp();
    await namedSchema(call);
    const uses = state.byId.all(Number(call.req.param("id"))).sort(inOrder);
    return uses.filter(
      ({ subject, isDeleted }) => (!isDeleted || flag(call, "deleted")) && call.var.access.mayRead(subject),
    );
  }

  routes.get("/schemas", async (call) => {
    const all = subjectsFor(call, registry).flatMap((subject) =>
      state.versionsOf(subject, flag(call, "deleted")).slice(flag(call, "latestOnly") ? -1 : 0),
    );
    const versions = paged(call, all);
    if (versions.reduce((sum, each) => sum + registry.schemaOf(each).schema.length, 0) > MAX_LIST_BYTES) {
      throw new RegistryError(
        "UNPROCESSABLE",
        `The list is over ${MAX_LIST_BYTES / MIB} MiB. Ask for a part, with offset and limit.`,
      );
    }
    return call.json(
      versions.map(({ subject, version, id }) => ({ subject, version, id, ...textReply(registry.schemaOf({ id })) })),
    );
  });
  routes.get("/schemas/types", (call) => call.json(SCHEMA_TYPES));
  routes.get("/schemas/ids/:id", async (call) => {
    const reply = await schemaReply(call, registry, await namedSchema(call));
    return call.json({ ...reply, maxId: flag(call, "fetchMaxId") ? state.lastId : undefined });
  });
  routes.get("/schemas/ids/:id/schema", async (call) =>
    call.body((await schemaReply(call, registry, await namedSchema(call))).schema),
  );
  routes.get("/schemas/ids/:id/subjects", async (call) =>
    call.json(paged(call, [...new Set((await usesOf(call)).map(({ subject }) => subject))])),
  );
  routes.get("/schemas/ids/:id/versions", async (call) =>
    call.json(paged(call, await usesOf(call)).map(({ subject, version }) => ({ subject, version }))),
  );
  routes.get("/contexts", (call) => call.json(["."]));
  // Confluent's serializers ask which subject a topic has, and with no answer name it after the topic.
  routes.get("/associations/resources/:namespace/:name", (call) => call.json([]));
  return routes;
}
