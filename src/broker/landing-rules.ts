import { isDeepStrictEqual } from "node:util";
import type { TableFeeds } from "./table-feeds.ts";
import { type Overrides, resolveConfig } from "./topic-config.ts";
import type { Topics } from "./topics.ts";

/** Why the topic of this name cannot land as its configs say. What it does already is not questioned again. */
export async function objectionToLanding(
  name: string,
  overrides: Overrides,
  topics: Topics,
  feeds: TableFeeds | undefined,
): Promise<string | undefined> {
  const { landing } = resolveConfig(overrides);
  if (!landing || isDeepStrictEqual(landing, topics.byName(name)?.config.landing)) return undefined;
  if (!feeds) return "This server lands no topics in tables, so delta.table cannot be set.";
  const rival = topics.all().find((topic) => topic.name !== name && topic.config.landing?.table === landing.table);
  if (!rival) return feeds.objection(name, landing);
  return `Topic ${rival.name} already feeds the table ${landing.table}. Name another table, or unset delta.table there.`;
}
