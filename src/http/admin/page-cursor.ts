import * as z from "zod/mini";
import { UserError } from "../../base/user-error.ts";
import type { Topic } from "../../client/topic.ts";
import { position } from "../shapes/parts.ts";

const cursor = z.object({
  topicId: z.string(),
  partition: z.optional(z.int()),
  /** Where the browse began, for a partition that was down then. */
  from: position,
  /** One for each selected partition: null until it is located, and missing if it was added since. */
  offsets: z.array(z.nullable(z.int())),
  /** The place in `offsets` of the partition to read first, when a page cannot read them all. */
  turn: z.int().check(z.gte(0)),
});

/** A cut through a topic. It grants nothing, so it needs no signature. */
export type PageCursor = z.output<typeof cursor>;

export const cursorText = (value: PageCursor): string => Buffer.from(JSON.stringify(value)).toString("base64url");

export function parseCursor(text: string, topic: Topic, partition: number | undefined): PageCursor {
  const fix = "Start again without a cursor.";
  let parsed: PageCursor;
  try {
    parsed = z.parse(cursor, JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch (cause) {
    throw new UserError("The cursor is not one that a page gave.", fix, { cause });
  }
  if (parsed.topicId !== topic.id) throw new UserError("The cursor is of another topic, or of a deleted one.", fix);
  if (parsed.partition !== partition) throw new UserError("The cursor is of another choice of partitions.", fix);
  return parsed;
}
