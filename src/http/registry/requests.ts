// What the registry's routes read from a request.

import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import * as z from "zod/mini";
import { MIB } from "../../base/units.ts";
import { MAX_ID, type Offer } from "../../schemas/registration.ts";
import type { Registry, VersionName } from "../../schemas/registry.ts";
import { RegistryError } from "../../schemas/registry-error.ts";
import { InvalidSchema, MAX_REFERENCES, SCHEMA_TYPES } from "../../schemas/schema.ts";
import { GLOBAL } from "../../schemas/state.ts";
import { flag } from "../routes.ts";
import type { RegistryEnv } from "./access.ts";

export type Call = Context<RegistryEnv>;

const MAX_BODY_BYTES = 4 * MIB;
const MAX_SUBJECT_LENGTH = 300;
// A page of another site can send none of these types without leave, which Korvet never gives.
const CONTENT_TYPE = /^application\/(json|octet-stream|vnd\.schemaregistry(\.v1)?\+json)\s*(;|$)/i;

const bounded = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new RegistryError("TOO_LARGE", `The request is larger than ${MAX_BODY_BYTES / MIB} MiB.`);
  },
});

/** Goes on once the whole body is here. */
export const receive: MiddlewareHandler = (context, next) =>
  bounded(context, async () => {
    await context.req.text().catch(() => Promise.reject(new RegistryError("BAD_REQUEST", "The request was cut off.")));
    await next();
  });

export async function bodyOf<T>(
  { req }: Call,
  shape: z.ZodMiniType<T>,
  refuse: (problem: string) => Error,
): Promise<T> {
  if (!CONTENT_TYPE.test(req.header("Content-Type") ?? "")) {
    throw new RegistryError("UNSUPPORTED_TYPE", 'Send "Content-Type: application/vnd.schemaregistry.v1+json".');
  }
  const json: unknown = await req
    .json()
    .catch(() => Promise.reject(new RegistryError("BAD_REQUEST", "The request is not JSON.")));
  const { data, error } = z.safeParse(shape, json);
  if (!error) return data;
  const [issue] = error.issues;
  if (issue?.code === "unrecognized_keys") throw refuse(`Korvet does not support ${issue.keys[0]?.slice(0, 100)}.`);
  throw refuse(`The field ${issue?.path.join(".") || "list"} is missing, not valid or not supported.`);
}

export function paged<T>({ req }: Call, items: readonly T[]): T[] {
  const [offset, limit] = [Math.max(0, Number(req.query("offset")) || 0), Number(req.query("limit") ?? -1)];
  return items.slice(offset, limit >= 0 ? offset + limit : undefined);
}

/** Those with the request's `subjectPrefix` that the caller may read, in order. */
export function subjectsFor(call: Call, { state }: Registry): string[] {
  const prefix = call.req.query("subjectPrefix")?.replace(/^:\*:/, "") ?? "";
  return [...state.bySubject.keys()].filter((name) => name.startsWith(prefix) && call.var.access.mayRead(name)).sort();
}

/** GLOBAL for a route without one. */
export function subjectOf({ req }: Call): string {
  const subject = req.param("subject") ?? GLOBAL;
  if (subject.length <= MAX_SUBJECT_LENGTH && !/\p{Cc}|^:\.|^\*$|^__GLOBAL$/u.test(subject)) return subject;
  const rule = `A subject has at most ${MAX_SUBJECT_LENGTH} characters, none of them a control character, and no context.`;
  throw new RegistryError("INVALID_SUBJECT", rule);
}

export function versionOf({ req }: Call): VersionName {
  const text = req.param("version") ?? "";
  if (text.toLowerCase() === "latest" || text === "-1") return "latest";
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_ID) return Number(text);
  throw new RegistryError("INVALID_VERSION", `A version is a number from 1 to ${MAX_ID}, or "latest".`);
}

const isEmpty = (value: unknown): boolean =>
  Object.values(value ?? {}).every((inner) => Object.keys(inner ?? {}).length === 0);
/** Data contracts are refused rather than dropped: a rule may be one that encrypts a field. */
const unsupported = z.optional(z.unknown().check(z.refine(isEmpty)));
const number = z.nullish(z.int().check(z.maximum(MAX_ID)));
const reference = z.object({
  name: z.string().check(z.maxLength(1000)),
  subject: z.string().check(z.maxLength(MAX_SUBJECT_LENGTH)),
  version: z.int(),
});
const offered = z.object({
  schema: z.string().check(z.minLength(1)),
  schemaType: z.nullish(z.enum(SCHEMA_TYPES)),
  references: z.nullish(z.pipe(z.array(z.unknown()).check(z.maxLength(MAX_REFERENCES)), z.array(reference))),
  id: number,
  version: number,
  metadata: unsupported,
  ruleSet: unsupported,
});

export async function offerOf(call: Call, registry: Registry): Promise<Offer> {
  const { schema, schemaType, references, id, version } = await bodyOf(
    call,
    offered,
    (problem) => new InvalidSchema(problem),
  );
  const subject = subjectOf(call);
  // Java's client sends 0 or -1 for none.
  const given = (value: number | null | undefined): number | undefined => (value && value > 0 ? value : undefined);
  return {
    subject,
    schema: schema.replace(/^\uFEFF/, ""),
    schemaType: schemaType ?? "AVRO",
    references: references ?? [],
    id: given(id),
    version: given(version),
    normalize: flag(call, "normalize") || (registry.normalizes(subject) ?? false),
    mayRead: call.var.access.mayRead,
  };
}
