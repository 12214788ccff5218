import * as z from "zod/mini";
import { kafkaText, note, partition, position } from "./parts.ts";

const lag = note(z.nullable(z.int()), "Offsets from the committed ones to the ends. Null before the first commit.");

// GET /groups
export const groupList = z.object({
  total: z.int(),
  groups: z.array(
    z.object({
      name: z.string(),
      state: z.string(),
      type: note(z.string(), "classic or consumer."),
      members: z.int(),
      topics: z.array(z.string()),
      lag,
    }),
  ),
});

// GET /groups/:group. DELETE /groups/:group answers {}
export const groupDetail = z.object({
  name: z.string(),
  state: z.string(),
  lag,
  members: z.array(
    z.object({
      memberId: z.string(),
      instanceId: z.nullable(z.string()),
      clientId: z.string(),
      host: z.string(),
      assignment: z.readonly(z.array(z.object({ topic: z.string(), partitions: z.readonly(z.array(z.int())) }))),
    }),
  ),
  partitions: z.array(
    z.object({
      topic: z.string(),
      partition: z.int(),
      committedOffset: z.nullable(z.int()),
      endOffset: note(z.nullable(z.int()), "Null while the partition is down."),
      lag,
      memberId: z.nullable(z.string()),
    }),
  ),
});

// POST /groups/:group/reset
export const groupReset = z.strictObject({
  to: position,
  topics: note(z.optional(z.array(kafkaText).check(z.minLength(1))), "Without it, those that it has offsets in."),
  partition: z.optional(partition),
  dryRun: note(z._default(z.boolean(), false), "Only shows the moves. Without it, the group must have no members."),
});
export const groupMoves = z.object({
  moves: z.array(z.object({ topic: z.string(), partition: z.int(), oldOffset: z.nullable(z.int()), offset: z.int() })),
});

export type GroupList = z.output<typeof groupList>;
export type GroupDetail = z.output<typeof groupDetail>;
export type GroupReset = z.input<typeof groupReset>;
export type GroupMoves = z.output<typeof groupMoves>;
