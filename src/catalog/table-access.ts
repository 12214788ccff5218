import { ApiError } from "../base/api-error.ts";
import type { ColumnEntry } from "../base/column-entry.ts";
import { fullName, type TableName } from "../base/table-name.ts";
import type { Passage } from "../objects/storage-keys.ts";

/** `create` is `write`, but a missing table is made, and for an admin its schema and catalog too. */
export type TableUse = "read" | "write" | "create";

/**
 * One user's way to tables and files, in the embedded catalog or an outside one. Rights are judged at each call, and a
 * refusal is an ApiError `PERMISSION_DENIED` whose fix is the GRANT that is missing. Arguments and results are plain JSON.
 */
export interface TableAccess {
  /** `undefined` if there is no such table. */
  table(name: TableName, use: TableUse): Promise<Passage | undefined>;
  /** Throws as `table(name, "create")` would, and makes nothing. With `openedAt`, the name must still lead there. */
  checkWrite(name: TableName, openedAt?: string): Promise<void>;
  /** A path within a table is governed by the table, and else by the external location around it. An admin may use any. */
  path(location: string, use: "read" | "write"): Promise<Passage>;
  /** Throws as `path` would, and vends nothing. */
  checkPath(location: string, use: "read" | "write"): Promise<void>;
  /** Tells the catalog the columns of a table that has a commit. Needs the right to write it. */
  noteColumns(name: TableName, columns: readonly ColumnEntry[]): Promise<void>;
}

/** For a writer whose table was dropped, renamed or lost to a rollback. Nobody would see the rows that it went on to write. */
export function tableGone(name: TableName): ApiError {
  const problem = `The table ${fullName(name)} has left the catalog since it was opened.`;
  return new ApiError("TABLE_NOT_FOUND", problem, "Start the pipeline again, to make it anew.");
}
