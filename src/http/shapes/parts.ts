// This folder has the replies of /api/v1 and its larger requests. They give the routes' validation, the types of the
// console and the commands, and docs/openapi.json, against which a test holds real replies. This is what they share.
import * as z from "zod/mini";

export const note = <T extends z.ZodMiniType>(schema: T, description: string): T =>
  schema.check(z.describe(description));
const natural = (max = Number.MAX_SAFE_INTEGER): z.ZodMiniInt => z.int().check(z.gte(0), z.lte(max));
export const upTo = (max: number): z.ZodMiniInt => z.int().check(z.gte(1), z.lte(max));
export const MAX_INT32 = 2 ** 31 - 1;
export const partition = natural(MAX_INT32);
/** Kafka's strings hold 32,767 bytes. */
export const kafkaText = z.string().check(z.refine((text) => new TextEncoder().encode(text).length < 2 ** 15));

/** The query of GET /topics and GET /groups. */
export const listQuery = z.object({
  search: note(z.optional(z.string()), "Only names that contain this, in any letter case."),
  limit: note(z._default(z.pipe(z.coerce.number(), upTo(5000)), 500), "The most to list, in order of name."),
});

export const position = note(
  z.discriminatedUnion("kind", [
    z.strictObject({ kind: z.enum(["earliest", "latest"]) }),
    z.strictObject({ kind: z.literal("offset"), offset: natural() }),
    z.strictObject({ kind: z.literal("time"), timeMs: natural() }),
  ]),
  "The place just before that offset, or before the first record at or after that time. An offset needs one partition.",
);

export const nothing = z.object({});

export const failure = z.object({
  error_code: note(z.string(), "Such as TOPIC_NOT_FOUND or PERMISSION_DENIED."),
  message: note(z.string(), "The cause."),
  fix: z.optional(z.string()),
});

export type Position = z.output<typeof position>;
