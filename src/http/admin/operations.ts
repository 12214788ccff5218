// Every route under /api/v1, for the OpenAPI file. A test fails if the app has one that is not here.
import * as z from "zod/mini";
import * as access from "../catalog/access-routes.ts";
import { newPassword, newToken } from "../login-routes.ts";
import { choice } from "../loss-routes.ts";
import { newPipeline } from "../pipeline-routes.ts";
import * as groups from "../shapes/groups.ts";
import { overview } from "../shapes/overview.ts";
import { listQuery, note } from "../shapes/parts.ts";
import * as records from "../shapes/records.ts";
import * as server from "../shapes/server.ts";
import * as tables from "../shapes/tables.ts";
import * as topics from "../shapes/topics.ts";
import * as users from "../shapes/users.ts";
import { request as script } from "../sql-routes.ts";
import { newGroup, newUser } from "../user-routes.ts";

export interface Operation {
  readonly id: string;
  readonly summary: string;
  readonly query?: z.ZodMiniObject;
  readonly body?: z.ZodMiniType;
  /** Text is a media type other than JSON. Without it, the reply is `{}`. */
  readonly reply?: z.ZodMiniType | string;
}

const RECORD = "/topics/:topic/partitions/:partition/records/:offset";
const force = z.object({ force: note(z.optional(z.boolean()), "Even if its source cannot be cleaned up.") });

/** By tag, and then by method and path. */
// biome-ignore format: one line for each route
export const OPERATIONS: Readonly<Record<string, Readonly<Record<string, Operation>>>> = {
  Topics: {
    "GET /topics": { id: "listTopics", summary: "List topics", query: listQuery, reply: topics.topicList },
    "POST /topics": { id: "createTopic", summary: "Create a topic", body: topics.newTopic },
    "GET /topics/:topic": { id: "describeTopic", summary: "A topic's partitions and configs", reply: topics.topicDetail },
    "PATCH /topics/:topic": { id: "alterTopic", summary: "Change configs, or add partitions", body: topics.topicChange },
    "DELETE /topics/:topic": { id: "deleteTopic", summary: "Delete a topic and its records" },
  },
  Records: {
    "POST /topics/:topic/records": { id: "produceRecord", summary: "Write a record", body: records.newRecord, reply: records.produced },
    "POST /topics/:topic/records/search": { id: "searchRecords", summary: "Read a page of records", body: records.recordSearch, reply: records.recordPage },
    "POST /topics/:topic/records/export": { id: "exportRecords", summary: "Read records as CSV", body: records.recordExport, reply: "text/csv" },
    [`GET ${RECORD}`]: { id: "getRecord", summary: "Read one record", reply: records.shownRecord },
    [`GET ${RECORD}/value`]: { id: "getRecordValue", summary: "A record's value, as stored", reply: "application/octet-stream" },
  },
  "Consumer groups": {
    "GET /groups": { id: "listGroups", summary: "List consumer groups", query: listQuery, reply: groups.groupList },
    "GET /groups/:group": { id: "describeGroup", summary: "A group's members, offsets and lag", reply: groups.groupDetail },
    "POST /groups/:group/reset": { id: "resetGroup", summary: "Move a group's offsets", body: groups.groupReset, reply: groups.groupMoves },
    "DELETE /groups/:group": { id: "deleteGroup", summary: "Delete a group that has no members" },
  },
  Tables: {
    "POST /sql": { id: "runSql", summary: "Run SQL, and get an event on each line", body: script, reply: "application/x-ndjson" },
    "POST /access/table": { id: "accessTable", summary: "A table's location and keys", body: access.tableUse, reply: tables.passage },
    "POST /access/check-write": { id: "checkTableWrite", summary: "Check the right to write a table", body: access.tableWrite },
    "POST /access/path": { id: "accessPath", summary: "The keys to a path", body: access.pathUse, reply: tables.passage },
    "POST /access/check-path": { id: "checkPath", summary: "Check the right to a path", body: access.pathUse },
    "POST /access/columns": { id: "noteColumns", summary: "Tell the catalog a table's columns", body: access.tableColumns },
  },
  Pipelines: {
    "GET /pipelines": { id: "listPipelines", summary: "List pipelines and landed topics", reply: tables.pipelines },
    "PUT /pipelines/:name": { id: "addPipeline", summary: "Add or replace a pipeline", body: newPipeline, reply: tables.addedPipeline },
    "POST /pipelines/:name/pause": { id: "pausePipeline", summary: "Pause a pipeline" },
    "POST /pipelines/:name/resume": { id: "resumePipeline", summary: "Resume a pipeline, or restart a landing" },
    "DELETE /pipelines/:name": { id: "removePipeline", summary: "Remove a pipeline", query: force },
  },
  Users: {
    "GET /whoami": { id: "whoami", summary: "The caller", reply: users.whoami },
    "GET /users": { id: "listUsers", summary: "List users", reply: users.users },
    "POST /users": { id: "createUser", summary: "Create a user", body: newUser, reply: users.named },
    "DELETE /users/:name": { id: "deleteUser", summary: "Delete a user and its rights" },
    "PUT /users/:name/password": { id: "setPassword", summary: "Set a password", body: newPassword },
    "DELETE /users/:name/password": { id: "removePassword", summary: "Remove a password" },
    "GET /users/:name/tokens": { id: "listTokens", summary: "List a user's tokens", reply: users.tokens },
    "POST /users/:name/tokens": { id: "createToken", summary: "Make a token", body: newToken, reply: users.madeToken },
    "DELETE /users/:name/tokens/:id": { id: "revokeToken", summary: "Revoke a token" },
    "GET /user-groups": { id: "listUserGroups", summary: "List groups of users", reply: users.userGroups },
    "POST /user-groups": { id: "createUserGroup", summary: "Create a group of users", body: newGroup },
    "DELETE /user-groups/:group": { id: "deleteUserGroup", summary: "Delete a group of users" },
    "PUT /user-groups/:group/members/:name": { id: "addMember", summary: "Add a user to a group" },
    "DELETE /user-groups/:group/members/:name": { id: "removeMember", summary: "Take a user out of a group" },
  },
  Server: {
    "GET /connect": { id: "getConnection", summary: "How Kafka clients connect", reply: server.connection },
    "GET /server": { id: "describeServer", summary: "The listeners, store and brokers", reply: server.server },
    "GET /overview": { id: "getOverview", summary: "The cluster's last 15 minutes, and its health", reply: overview },
    "GET /losses": { id: "listLosses", summary: "Partitions held after a rollback", reply: server.losses },
    "POST /losses/accept": { id: "acceptLoss", summary: "Go on past lost records", body: choice, reply: server.acceptedLosses },
    "GET /openapi.json": { id: "getOpenApi", summary: "This file", reply: z.looseObject({ openapi: z.string() }) },
  },
};
