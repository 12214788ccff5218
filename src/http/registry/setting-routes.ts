import { Hono } from "hono/tiny";
import * as z from "zod/mini";
import type { Operation } from "../../base/acl.ts";
import { LEVELS } from "../../schemas/compatibility.ts";
import type { Registry } from "../../schemas/registry.ts";
import { RegistryError } from "../../schemas/registry-error.ts";
import { setConfig, setMode } from "../../schemas/settings.ts";
import { type Config, GLOBAL, MODES } from "../../schemas/state.ts";
import { flag } from "../routes.ts";
import type { RegistryEnv } from "./access.ts";
import { bodyOf, type Call, subjectOf } from "./requests.ts";

const upperCase = z.pipe(
  z.string(),
  z.transform((text) => text.toUpperCase()),
);
const level = z.nullish(z.pipe(upperCase, z.enum(LEVELS)));
const newConfig = z.strictObject({
  compatibility: level,
  compatibilityLevel: level,
  normalize: z.nullish(z.boolean()),
});
const newMode = z.object({ mode: z.pipe(upperCase, z.enum(MODES)) });

/** Anyone may read the global settings, and only an admin change them. */
function scopeFor(call: Call, operation: Operation): string {
  const subject = subjectOf(call);
  if (subject !== GLOBAL) call.var.access.require(operation, subject);
  else if (operation !== "Describe") call.var.access.requireAdmin("change the global config");
  return subject;
}

export function settingRoutes(registry: Registry): Hono<RegistryEnv> {
  const { configs, modes } = registry.state;
  const routes = new Hono<RegistryEnv>();
  const configOf = (subject: string): Config => ({
    compatibilityLevel: registry.levelOf(subject),
    normalize: registry.normalizes(subject),
  });
  const needsOwn = (call: Call, subject: string): boolean => subject !== GLOBAL && !flag(call, "defaultToGlobal");

  for (const path of ["/config", "/config/:subject"]) {
    routes.get(path, (call) => {
      const subject = scopeFor(call, "Describe");
      if (!needsOwn(call, subject) || configs.has(subject)) return call.json(configOf(subject));
      throw new RegistryError("NO_SUBJECT_CONFIG", `Subject '${subject}' has no config of its own.`);
    });
    routes.put(path, async (call) => {
      const subject = scopeFor(call, "AlterConfigs");
      const body = await bodyOf(
        call,
        newConfig,
        (problem) => new RegistryError("INVALID_LEVEL", `${problem} The levels are ${LEVELS.join(", ")}.`),
      );
      const [compatibility, normalize] = [
        body.compatibility ?? body.compatibilityLevel ?? undefined,
        body.normalize ?? undefined,
      ];
      await setConfig(registry, subject, { compatibilityLevel: compatibility, normalize });
      call.var.access.note("config", subject, JSON.stringify(configOf(subject)));
      return call.json({ compatibility, normalize });
    });
    routes.delete(path, async (call) => {
      const subject = scopeFor(call, "AlterConfigs");
      if (subject !== GLOBAL && !configs.has(subject)) throw notFound(subject);
      const old = configOf(subject);
      await setConfig(registry, subject, undefined);
      call.var.access.note("config", subject, "removed");
      return call.json(old);
    });
  }

  for (const path of ["/mode", "/mode/:subject"]) {
    routes.get(path, (call) => {
      const subject = scopeFor(call, "Describe");
      if (!needsOwn(call, subject) || modes.has(subject)) return call.json({ mode: registry.modeOf(subject) });
      throw new RegistryError("NO_SUBJECT_MODE", `Subject '${subject}' has no mode of its own.`);
    });
    routes.put(path, async (call) => {
      call.var.access.requireAdmin("change a mode");
      const { mode } = await bodyOf(
        call,
        newMode,
        () => new RegistryError("INVALID_MODE", `The modes are ${MODES.join(", ")}.`),
      );
      await setMode(registry, subjectOf(call), mode, flag(call, "force"));
      call.var.access.note("mode", subjectOf(call), mode);
      return call.json({ mode });
    });
  }
  routes.delete("/mode/:subject", async (call) => {
    call.var.access.requireAdmin("change a mode");
    const subject = subjectOf(call);
    const mode = modes.get(subject);
    if (!mode) throw notFound(subject);
    await setMode(registry, subject, undefined);
    call.var.access.note("mode", subject, "removed");
    return call.json({ mode });
  });
  return routes;
}

const notFound = (subject: string): RegistryError =>
  new RegistryError("SUBJECT_NOT_FOUND", `Subject '${subject}' has no such setting.`);
