// The admin API is a Kafka client of its own server, so rights, limits and forwarding are those of the Kafka port.
import type { Context } from "hono";
import { LRUCache } from "lru-cache";
import * as z from "zod/mini";
import type { Directory } from "../../auth/directory.ts";
import { ApiError } from "../../base/api-error.ts";
import { UserError } from "../../base/user-error.ts";
import type { Address } from "../../client/address.ts";
import { Cluster } from "../../client/cluster.ts";
import { ConnectionError, KafkaError } from "../../client/errors.ts";
import type { ErrorName } from "../../protocol/error-codes.ts";
import type { Arrival } from "../guards.ts";
import type { ApiEnv } from "../routes.ts";
import { listQuery } from "../shapes/parts.ts";

/** Runs `work` with a client that has the rights of the request's caller. */
export type AsCaller = <T>(context: Context<ApiEnv>, work: (cluster: Cluster) => Promise<T>) => Promise<T>;

// Outlasts the takeover of a dead broker's partitions.
const RETRY_FOR_MS = 8000;

export function callersClient(users: Pick<Directory, "lendToken">, privateAddress: Address): AsCaller {
  // Kept, as each revoke has every connection check its login. A token never leaves the process, and dies with its user.
  const lent = new LRUCache<string, ReturnType<Directory["lendToken"]>>({ max: 1024, dispose: (old) => old.revoke() });
  return async ({ var: { caller }, env, req }, work) => {
    const { client } = env as Arrival;
    const key = `${caller.id} ${client}`;
    const loan = lent.get(key) ?? users.lendToken(caller, client);
    lent.set(key, loan);
    const cluster = new Cluster([privateAddress], {
      clientId: "korvet-api",
      login: { mechanism: "PLAIN", username: caller.name, password: loan.token },
      retryForMs: RETRY_FOR_MS,
      signal: req.raw.signal,
    });
    try {
      return await work(cluster);
    } catch (error) {
      throw req.raw.signal.aborted ? new UserError("The request was cut off.", "Send it again.") : translated(error);
    } finally {
      await cluster.close();
    }
  };
}

const INVALID = "INVALID_ARGUMENT";
const askForAcl = (what: string): [string, string] => [
  "PERMISSION_DENIED",
  `Have an admin allow it: korvet acls add USER ${what}.`,
];
const STOP_THE_CONSUMERS: [string, string] = ["FAILED_PRECONDITION", "Stop the group's consumers first."];

const REFUSALS: Partial<Record<ErrorName, [code: string, fix: string]>> = {
  UNKNOWN_TOPIC_OR_PARTITION: ["TOPIC_NOT_FOUND", "Check the name, or create the topic."],
  INCONSISTENT_TOPIC_ID: ["FAILED_PRECONDITION", "Try again, to use the new topic."],
  TOPIC_ALREADY_EXISTS: ["TOPIC_ALREADY_EXISTS", "Choose another name, or change the topic that has it."],
  INVALID_TOPIC_EXCEPTION: [INVALID, "Use a name of up to 249 letters, digits, dots, dashes and underscores."],
  INVALID_PARTITIONS: [INVALID, "Give another count. A topic can gain partitions, but never lose them."],
  POLICY_VIOLATION: ["FAILED_PRECONDITION", "Stay within that limit."],
  INVALID_CONFIG: [INVALID, "Correct the config's name or value."],
  INVALID_RECORD: [INVALID, "If the topic is compacted, give the record a key."],
  MESSAGE_TOO_LARGE: [INVALID, "Send a smaller record, or raise the topic's max.message.bytes."],
  OFFSET_OUT_OF_RANGE: [INVALID, "Use an offset that the partition has, or earliest, latest or a time."],
  GROUP_ID_NOT_FOUND: ["GROUP_NOT_FOUND", "Check the name. A group exists once a consumer has joined it."],
  NON_EMPTY_GROUP: STOP_THE_CONSUMERS,
  UNKNOWN_MEMBER_ID: STOP_THE_CONSUMERS,
  TOPIC_AUTHORIZATION_FAILED: askForAcl("--topic TOPIC, with --producer, --consumer or --operation"),
  GROUP_AUTHORIZATION_FAILED: askForAcl("--group GROUP --operation Read, or Delete to delete it"),
  CLUSTER_AUTHORIZATION_FAILED: askForAcl("--topic TOPIC --producer"),
};

function translated(error: unknown): unknown {
  if (!(error instanceof KafkaError || error instanceof ConnectionError)) return error;
  const [code, fix] =
    (error instanceof KafkaError && REFUSALS[error.error]) ||
    (error instanceof ConnectionError || error.isRetriable
      ? ["UNAVAILABLE", "Try again. If it lasts, /health and the server's log have the cause."]
      : ["FAILED_PRECONDITION", "The server's log may have more."]);
  return new ApiError(code, error.message, fix);
}

/** The items that the request's query asks for, in order of name. */
export function listed<Item>(
  context: Context,
  items: readonly Item[],
  nameOf: (item: Item) => string,
): { total: number; page: Item[] } {
  const { data } = z.safeParse(listQuery, context.req.query());
  if (data === undefined) throw new UserError("The limit is not valid.", "Give a whole number from 1 to 5000.");
  const search = data.search?.toLowerCase() ?? "";
  const found = items.filter((item) => nameOf(item).toLowerCase().includes(search));
  return { total: found.length, page: found.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1)).slice(0, data.limit) };
}
