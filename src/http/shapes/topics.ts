import * as z from "zod/mini";
import { kafkaText, MAX_INT32, note, upTo } from "./parts.ts";

// GET /topics
export const topicList = z.object({
  total: note(z.int(), "How many match, listed or not."),
  topics: z.array(
    z.object({
      name: z.string(),
      partitions: z.int(),
      records: note(z.nullable(z.int()), "Offsets from start to end, gaps included. Null if a partition is down."),
      table: note(z.nullable(z.string()), "The table it lands in, if the caller may read its configs."),
    }),
  ),
});

// POST /topics answers {}
export const newTopic = z.strictObject({
  name: kafkaText,
  partitions: z.optional(upTo(MAX_INT32)),
  configs: z.optional(z.record(kafkaText, kafkaText)),
});

// GET /topics/:topic. DELETE /topics/:topic answers {}
export const topicDetail = z.object({
  name: z.string(),
  id: z.string(),
  table: z.nullable(z.string()),
  partitions: z.array(
    z.object({
      partition: z.int(),
      broker: note(z.nullable(z.int()), "The node id of the broker that serves it."),
      startOffset: z.nullable(z.int()),
      endOffset: z.nullable(z.int()),
      problem: note(z.optional(z.string()), "Why its offsets are null."),
    }),
  ),
  configs: note(
    z.nullable(
      z.array(
        z.object({
          name: z.string(),
          value: z.nullable(z.string()),
          isDefault: z.boolean(),
          defaultValue: z.nullable(z.string()),
          doc: z.nullable(z.string()),
        }),
      ),
    ),
    "Null if the caller may not read them.",
  ),
});

// PATCH /topics/:topic answers {}
export const topicChange = z.strictObject({
  partitions: note(z.optional(upTo(MAX_INT32)), "The new total. It cannot shrink."),
  configs: note(z.optional(z.record(kafkaText, z.nullable(kafkaText))), "Null puts one back to its default."),
});

export type TopicList = z.output<typeof topicList>;
export type NewTopic = z.input<typeof newTopic>;
export type TopicDetail = z.output<typeof topicDetail>;
export type TopicChange = z.input<typeof topicChange>;
