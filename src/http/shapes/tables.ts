import * as z from "zod/mini";
import { note } from "./parts.ts";

export const passage = z.object({
  passage: note(
    z.optional(z.looseObject({ location: z.string(), keys: z.optional(z.looseObject({ kind: z.string() })) })),
    "A location, and short-lived keys if it needs any. Missing if there is no such table.",
  ),
});

export const addedPipeline = z.object({ name: z.string(), notices: z.array(z.string()) });
export const pipelines = z.object({
  pipelines: z.array(
    z.object({
      name: z.string(),
      kind: z.enum(["topic", "file"]),
      owner: z.string(),
      destination: z.string(),
      broker: z.optional(z.int()),
      state: z.enum(["starting", "loading", "following", "failing", "stopped", "paused", "finished"]),
      rows: z.int(),
      rescued: z.int(),
      malformed: z.int(),
      lastCommitAt: z.optional(z.string()),
      gauges: z.record(z.string(), z.number()),
      problem: z.optional(z.string()),
    }),
  ),
});
