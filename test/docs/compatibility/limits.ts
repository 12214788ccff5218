import { MAX_ACLS } from "../../../src/auth/acls.ts";
import { MAX_ACL_NAME_LENGTH } from "../../../src/auth/acls-rules.ts";
import { MAX_PATTERN_BYTES } from "../../../src/base/pattern.ts";
import { KIB, MIB } from "../../../src/base/units.ts";
import { MAX_REPLY_BYTES } from "../../../src/broker/fetch-reply.ts";
import { MAX_VALUE_LENGTH } from "../../../src/broker/topic-config.ts";
import { MAX_NAME_LENGTH, MAX_PARTITIONS, MAX_TOPIC_PARTITIONS } from "../../../src/broker/topic-rules.ts";
import { SETTINGS } from "../../../src/cli/settings.ts";
import * as groups from "../../../src/groups/limits.ts";
import { MAX_CONNECTION_SESSIONS, MAX_SESSION_PARTITIONS } from "../../../src/kafka/fetch-sessions.ts";
import { MAX_PAGE_PARTITIONS } from "../../../src/kafka/handlers/cluster/describe-topic-partitions.ts";
import { MAX_AUTO_CREATED } from "../../../src/kafka/handlers/cluster/metadata.ts";
import { MAX_ACL_FILTERS } from "../../../src/kafka/handlers/security/delete-acls.ts";
import { MAX_CREATED_TOPICS } from "../../../src/kafka/handlers/topics/create-topics.ts";
import { MAX_PIPELINED_REQUESTS } from "../../../src/kafka/in-flight.ts";
import {
  LOGIN_DEADLINE_MS,
  MAX_CONNECTIONS,
  MAX_HELD_BYTES,
  MAX_LOGIN_REQUEST_BYTES,
  MAX_STRANGERS,
} from "../../../src/kafka/limits.ts";
import { MAX_IDLE_MS } from "../../../src/kafka/patience.ts";
import { MAX_PRODUCERS, PRODUCER_EXPIRY_MS } from "../../../src/log/log-state.ts";
import { MAX_REQUEST_ELEMENTS } from "../../../src/protocol/limits.ts";
import { MAX_BATCH_MIB, MAX_REQUEST_MIB } from "../../../src/records/allowance.ts";
import { MAX_RECORD_FAULTS } from "../../../src/records/check.ts";
import { MAX_RECORD_HEADERS } from "../../../src/records/cursor.ts";
import { SHARD_COUNT } from "../../../src/store/shards.ts";
import * as transactions from "../../../src/transactions/limits.ts";

const count = (value: number) => value.toLocaleString("en-US");
const size = (bytes: number) =>
  bytes % MIB === 0 ? `${bytes / MIB} MiB` : bytes % KIB === 0 ? `${bytes / KIB} KiB` : `${count(bytes)} bytes`;
const time = (ms: number) => (ms % 60_000 === 0 ? `${ms / 60_000} min` : `${ms / 1000} s`);

const requestBytes = SETTINGS.find(({ key }) => key === "server.maxRequestBytes");

/** What is limited, and to what. */
export const LIMIT_ROWS = [
  ["Connections (`KORVET_CONNECTIONS_MAX`)", count(MAX_CONNECTIONS)],
  ["Connections that have yet to log in", count(MAX_STRANGERS)],
  ["Time to log in", time(LOGIN_DEADLINE_MS)],
  ["A request before login", size(MAX_LOGIN_REQUEST_BYTES)],
  ["Idle time before a connection is closed", time(MAX_IDLE_MS)],
  ["Produce requests under way on a connection; more wait", count(MAX_PIPELINED_REQUESTS)],
  [`A request (\`${requestBytes.variable}\`)`, size(Number(requestBytes.type.parse(undefined)))],
  ["Waiting requests and unread replies of a user who is no admin, on one listener", size(MAX_HELD_BYTES)],
  ["List items and tagged fields in a request", count(MAX_REQUEST_ELEMENTS)],
  ["Decompressed records in a batch", size(MAX_BATCH_MIB * MIB)],
  ["Decompressed records in a request", size(MAX_REQUEST_MIB * MIB)],
  ["Headers of a record", count(MAX_RECORD_HEADERS)],
  ["Bad records that a refused batch names", count(MAX_RECORD_FAULTS)],
  ["Records in a Fetch reply, unless its first batch is larger", size(MAX_REPLY_BYTES)],
  ["Fetch sessions on a connection; the least recently used gives way", count(MAX_CONNECTION_SESSIONS)],
  ["Partitions in all fetch sessions; further fetches get no session", count(MAX_SESSION_PARTITIONS)],
  ["Characters in a topic name", count(MAX_NAME_LENGTH)],
  ["Bytes in a topic config's value, but for `delta.schema`", count(MAX_VALUE_LENGTH)],
  ["Partitions in a topic", count(MAX_TOPIC_PARTITIONS)],
  ["Partitions in all topics", count(MAX_PARTITIONS)],
  ["Partitions in a page of DescribeTopicPartitions", count(MAX_PAGE_PARTITIONS)],
  ["Topics in a CreateTopics request", count(MAX_CREATED_TOPICS)],
  ["Topics that one Metadata request creates", count(MAX_AUTO_CREATED)],
  ["Producers that a partition remembers", count(MAX_PRODUCERS)],
  ["Silence after which a partition forgets a producer", `${PRODUCER_EXPIRY_MS / 3_600_000} h`],
  ["Memory of a broker's groups", size(groups.MAX_ALL_GROUPS_BYTES)],
  ["A group id", size(groups.MAX_GROUP_ID_BYTES)],
  ["Members of a group", count(groups.MAX_GROUP_MEMBERS)],
  ["Protocols that a classic member offers", count(groups.MAX_MEMBER_PROTOCOLS)],
  ["Topics that a KIP-848 member names", count(groups.MAX_SUBSCRIBED_TOPICS)],
  ["A member's subscription", size(groups.MAX_MEMBER_BYTES)],
  ["A classic member's assignment", size(groups.MAX_ASSIGNMENT_BYTES)],
  ["All the subscriptions of a group, or all its assignments", size(groups.MAX_GROUP_BYTES)],
  ["A pattern of topics or of transactional ids", size(MAX_PATTERN_BYTES)],
  ["Session timeout", `${time(groups.MIN_SESSION_TIMEOUT_MS)} to ${time(groups.MAX_SESSION_TIMEOUT_MS)}`],
  ["Metadata with a committed offset", size(groups.MAX_OFFSET_METADATA_BYTES)],
  ["Transactional ids", `about ${count(transactions.MAX_IDS_PER_SHARD * SHARD_COUNT)}`],
  ["A transactional id", size(transactions.MAX_ID_BYTES)],
  ["Transaction timeout", time(transactions.MAX_TIMEOUT_MS)],
  ["Partitions in a transaction", count(transactions.MAX_TRANSACTION_PARTITIONS)],
  ["Groups in a transaction", count(transactions.MAX_TRANSACTION_GROUPS)],
  ["ACLs", count(MAX_ACLS)],
  ["Characters in an ACL's resource name or principal", count(MAX_ACL_NAME_LENGTH)],
  ["Filters in a DeleteAcls request", count(MAX_ACL_FILTERS)],
];
