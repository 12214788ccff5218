import { Hono } from "hono/tiny";
import type { Operation } from "../../base/acl.ts";
import { deleteSubject, deleteVersion } from "../../schemas/deletion.ts";
import { examine, lookUp, register } from "../../schemas/registration.ts";
import type { Registry } from "../../schemas/registry.ts";
import type { Version } from "../../schemas/state.ts";
import { flag } from "../routes.ts";
import type { RegistryEnv } from "./access.ts";
import { versionReply } from "./replies.ts";
import { type Call, offerOf, paged, subjectOf, subjectsFor, versionOf } from "./requests.ts";

const VERSION = "/subjects/:subject/versions/:version";

function subjectFor(call: Call, operation: Operation): string {
  const subject = subjectOf(call);
  call.var.access.require(operation, subject);
  return subject;
}

/** By `deleted` and `deletedOnly`. Python's client spells the second its own way. */
function isListed(call: Call, isDeleted: boolean): boolean {
  return flag(call, "deletedOnly") || flag(call, "deleted_only") ? isDeleted : !isDeleted || flag(call, "deleted");
}

export function subjectRoutes(registry: Registry): Hono<RegistryEnv> {
  const { state } = registry;
  const routes = new Hono<RegistryEnv>();

  function namedVersion(call: Call): Version {
    const [subject, name] = [subjectOf(call), versionOf(call)];
    const found = name === "latest" ? undefined : state.versionAt({ subject, version: name });
    if (!found || !registry.isReadable([found], call.var.access.mayRead)) subjectFor(call, "Describe");
    return registry.version(subject, name, flag(call, "deleted"));
  }

  routes.get("/subjects", (call) => {
    const isDeleted = (subject: string): boolean => state.bySubject.all(subject).every((version) => version.isDeleted);
    const subjects = subjectsFor(call, registry).filter((subject) => isListed(call, isDeleted(subject)));
    return call.json(paged(call, subjects));
  });
  routes.post("/subjects/:subject", async (call) => {
    subjectFor(call, "Describe");
    const found = await lookUp(registry, await offerOf(call, registry), flag(call, "deleted"));
    return call.json(await versionReply(call, registry, found));
  });
  routes.get("/subjects/:subject/versions", (call) => {
    const versions = registry.versions(subjectFor(call, "Describe"), isListed(call, true));
    const numbers = versions.filter(({ isDeleted }) => isListed(call, isDeleted)).map(({ version }) => version);
    return call.json(paged(call, numbers));
  });
  routes.post("/subjects/:subject/versions", async (call) => {
    const subject = subjectFor(call, "Write");
    const offer = await offerOf(call, registry);
    if (offer.id !== undefined) call.var.access.requireAdmin("choose a schema's id");
    const { version, isNew } = await register(registry, offer);
    if (isNew) call.var.access.note("register", subject, `version ${version.version}, id ${version.id}`);
    return call.json({ id: version.id });
  });
  routes.get(VERSION, async (call) => call.json(await versionReply(call, registry, namedVersion(call))));
  routes.get(`${VERSION}/schema`, async (call) =>
    call.body((await versionReply(call, registry, namedVersion(call))).schema),
  );
  routes.get(`${VERSION}/referencedby`, (call) => {
    const referrers = state
      .referrersOf(namedVersion(call))
      .filter(({ subject, isDeleted }) => !isDeleted && call.var.access.mayRead(subject));
    const ids = [...new Set(referrers.map(({ id }) => id))].sort((a, b) => a - b);
    return call.json(paged(call, ids));
  });

  routes.delete("/subjects/:subject", async (call) => {
    const [subject, isPermanent] = [subjectFor(call, "Delete"), flag(call, "permanent")];
    const versions = await deleteSubject(registry, subject, isPermanent);
    call.var.access.note(isPermanent ? "purge" : "delete", subject, "all versions");
    return call.json(versions);
  });
  routes.delete(VERSION, async (call) => {
    const [subject, isPermanent] = [subjectFor(call, "Delete"), flag(call, "permanent")];
    const [version] = await deleteVersion(registry, subject, versionOf(call), isPermanent);
    call.var.access.note(isPermanent ? "purge" : "delete", subject, `version ${version}`);
    return call.json(version);
  });

  for (const path of ["/compatibility/subjects/:subject/versions", `/compatibility${VERSION}`]) {
    routes.post(path, async (call) => {
      const subject = subjectFor(call, "Describe");
      const name = call.req.param("version") === undefined ? undefined : versionOf(call);
      const live = state.versionsOf(subject);
      const versions =
        name === undefined ? live : name === "latest" ? live.slice(-1) : [registry.version(subject, name)];
      const { parsed } = await examine(registry, await offerOf(call, registry));
      const messages = await registry.incompatibilities(subject, parsed, versions);
      return call.json({
        is_compatible: messages.length === 0,
        messages: flag(call, "verbose") ? messages : undefined,
      });
    });
  }
  return routes;
}
