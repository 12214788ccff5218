import * as z from "zod/mini";
import { note, partition, position, upTo } from "./parts.ts";

/** A key, a value or a header's value. */
const datum = z.object({
  format: z.enum(["json", "text", "binary", "avro", "protobuf", "json-schema"]),
  text: note(
    z.string(),
    "Base64 for binary. JSON for all but that and text, with every digit of its numbers: JSON.parse may round them.",
  ),
  bytes: note(z.int(), "The true size, as stored."),
  isCut: note(z.boolean(), "Whether `text` is only the beginning."),
  schemaId: z.optional(z.int()),
  problem: note(z.optional(z.string()), "Why bytes that name a schema were not decoded."),
});

// GET /topics/:topic/partitions/:partition/records/:offset, cut far later than in a page. Add /value for the value's bytes.
export const shownRecord = z.object({
  partition: z.int(),
  offset: z.int(),
  timestampMs: z.number(),
  key: z.nullable(datum),
  value: z.nullable(datum),
  headers: z.array(z.object({ key: z.string(), value: z.nullable(datum) })),
  headerCount: note(z.int(), "More than `headers` holds, if some were left out."),
});

const selection = {
  partition: note(z.optional(partition), "Without it, all of them."),
  direction: z._default(z.enum(["backward", "forward"]), "backward"),
  from: note(z.optional(position), "Without it, the end when going backward, and the start when going forward."),
  cursor: note(z.optional(z.string()), "The `next` or `start` of a page. It takes the place of `from`."),
  filter: note(z.optional(z.string().check(z.maxLength(500))), "Text in the key, value or a header, in any case."),
};

// POST /topics/:topic/records/search. To tail, poll forward: first from the `start` of the newest page, then from `next`.
export const recordSearch = z.strictObject({ ...selection, limit: z._default(upTo(500), 50) });
export const recordPage = z.object({
  records: note(z.array(shownRecord), "In the direction asked. A short or empty page is not the end: see `remaining`."),
  start: note(z.string(), "The cursor where this page began, for going the other way."),
  next: note(z.string(), "The cursor that goes on in the same direction."),
  scanned: note(z.int(), "The offsets between `start` and `next`."),
  remaining: note(z.int(), "The offsets beyond `next`. 0 is the end, for now."),
  skippedPartitions: note(z.array(z.int()), "Those that are down, and were not read."),
});

// POST /topics/:topic/records/export answers text/csv
export const recordExport = z.strictObject({ ...selection, limit: z._default(upTo(1_000_000), 10_000) });

const payload = note(
  z.nullable(z.union([z.string(), z.strictObject({ base64: z.base64() })])),
  "Text, which is stored as UTF-8, or bytes.",
);

// POST /topics/:topic/records
export const newRecord = z.strictObject({
  partition: note(z.optional(partition), "Without it, the key chooses, as in Java's client."),
  key: z.optional(payload),
  value: payload,
  headers: z.optional(z.array(z.strictObject({ key: z.string(), value: payload })).check(z.maxLength(1000))),
});
export const produced = z.object({ partition: z.int(), offset: z.int() });

export type Datum = z.output<typeof datum>;
export type ShownRecord = z.output<typeof shownRecord>;
export type RecordSearch = z.input<typeof recordSearch>;
export type RecordPage = z.output<typeof recordPage>;
export type RecordExport = z.input<typeof recordExport>;
export type NewRecord = z.input<typeof newRecord>;
export type Produced = z.output<typeof produced>;
