import type { OpenSink } from "./sink.ts";
import type { OpenSource } from "./source.ts";

export const DEFAULT_FLUSH_MS = 10_000;

/** What to read and where to put it, checked as far as can be without a connection. */
export interface Pipeline {
  /** The sink keeps the position under this name. Matches `[a-z0-9_-]+`. */
  readonly name: string;
  readonly source: OpenSource;
  readonly sink: OpenSink;
  /** Says where the sink writes, in the same words in every run. */
  readonly destination: string;
  readonly hasManyTables: boolean;
  /** As the user wrote it; there is no default, since it decides what a second run does. */
  readonly mode: "append" | "overwrite" | undefined;
  readonly merges: boolean;
  /** How long a stream gathers rows for one commit, unless its size bound comes first. */
  readonly flushMs: number;
}
