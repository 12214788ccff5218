import type { Fetch } from "../protocol/messages/fetch.ts";
import type { Produce } from "../protocol/messages/produce.ts";
import { ZERO_UUID } from "../protocol/schema.ts";
import type { Connection } from "./connection.ts";

/** Later versions of Fetch and Produce give a topic's id in place of its name. */
export const LAST_VERSION_BY_NAME = 12;

/** A broker may serve those later versions and yet give its topics no ids. */
export function versionFor(
  broker: Connection,
  api: typeof Fetch | typeof Produce,
  topicIds: readonly (string | undefined)[],
): number {
  const hasIds = topicIds.every((id) => id !== undefined && id !== ZERO_UUID);
  return Math.min(broker.versionOf(api), hasIds ? Infinity : LAST_VERSION_BY_NAME);
}
