// What the catalog stores, each record under the key TYPE/NAME.

import { ApiError } from "../base/api-error.ts";
import { present } from "../base/assert.ts";
import type { ColumnEntry } from "../base/column-entry.ts";
import { MIB } from "../base/units.ts";
import type { LongLivedSecret } from "../objects/storage-keys.ts";
import type { Commit, FollowedTable } from "../store/followed-table.ts";
import type { Assignment, CredentialEntry, Entry } from "./entries.ts";

const MAX_RECORD_BYTES = MIB;
const MAX_CATALOG_BYTES = 64 * MIB;
const MAX_OF_ONE_TYPE = 20_000;

/** `name` is the full one. The grants are in the record, so that they go when it does. */
export interface Owned<Type> extends Omit<Entry, "full_name"> {
  readonly type: Type;
  readonly grants: readonly Assignment[];
}

export interface ManagedRoot {
  readonly storage_root?: string;
  readonly storage_location?: string;
}

export interface TablePlace {
  /** The warehouse as it was set then, and relative to the data folder if within it, so that the folder can be moved. */
  readonly warehouse?: string;
  /** Relative to `warehouse`, if there is one. */
  readonly path: string;
  /** Whether the server's identity may reach it. If not, it is out of reach while no external location holds it. */
  readonly isServers: boolean;
}

export interface Records {
  readonly metastore: Owned<"metastore">;
  readonly catalog: Owned<"catalog"> & ManagedRoot;
  readonly schema: Owned<"schema"> & ManagedRoot;
  readonly table: Owned<"table"> & {
    readonly place: TablePlace;
    readonly isManaged: boolean;
    readonly columns: readonly ColumnEntry[];
  };
  readonly credential: Owned<"credential"> & {
    readonly cloud: LongLivedSecret["kind"];
    readonly sealed: string;
    readonly shown: Omit<CredentialEntry, keyof Entry | "purpose">;
    readonly isAdminsOnly: boolean;
  };
  readonly external_location: Owned<"external_location"> & { readonly url: string; readonly credential?: string };
  /** The files of a dropped table, until they are deleted. Named by the table's id. */
  readonly remains: {
    readonly type: "remains";
    readonly name: string;
    readonly table: string;
    readonly place: TablePlace;
  };
  /** The name of a dropped table whose folder is not used again: someone may still have keys to it, or be emptying it. */
  readonly retired: { readonly type: "retired"; readonly name: string };
  /** Says that a table has not been opened for writing since a drop began. Named by the table's id. */
  readonly lull: { readonly type: "lull"; readonly name: string; readonly id: string };
}

export type AnyRecord = Records[keyof Records];

interface Key<Type extends keyof Records = keyof Records> {
  readonly type: Type;
  readonly name: string;
}

export const lullOf = ({ id }: Records["table"]): Key<"lull"> => ({ type: "lull", name: id });

const keyOf = ({ type, name }: Key): string => `${type}/${name}`;

/** Answers from memory, which changes only once the store has. */
export class CatalogRecords {
  readonly table: FollowedTable;
  readonly #byType = new Map<string, Map<string, { record: AnyRecord; bytes: number }>>();
  #bytes = 0;
  #commit: Commit | undefined;

  constructor(table: FollowedTable) {
    this.table = table;
    table.follow((changes) => {
      for (const { key, value } of changes) this.#hold(key, value);
    });
  }

  /** As the table's `change`: the task may be run again. Only such a task may save or commit. */
  change<T>(task: () => Promise<T>): Promise<T> {
    return this.table.change((commit) => {
      this.#commit = commit;
      return task().finally(() => (this.#commit = undefined));
    });
  }

  get<Type extends keyof Records>({ type, name }: Key<Type>): Records[Type] | undefined {
    return this.#of(type).get(name)?.record as Records[Type] | undefined;
  }

  all<Type extends keyof Records>(type: Type): Records[Type][] {
    return Array.from(this.#of(type).values(), ({ record }) => record as Records[Type]);
  }

  /** As `commit`, within the limits. What makes a record no larger, such as a revoke, is never refused. */
  async save(...records: AnyRecord[]): Promise<void> {
    for (const record of records) {
      const bytes = Buffer.byteLength(JSON.stringify(record));
      const old = this.#of(record.type).get(record.name);
      const growth = bytes - (old?.bytes ?? 0);
      if (growth <= 0) continue;
      if (bytes > MAX_RECORD_BYTES) throw tooMuch("An entry, with its columns and grants, may take 1 MiB.");
      if (this.#bytes + growth > MAX_CATALOG_BYTES) throw tooMuch("The catalog's entries may take 64 MiB in all.");
      if (!old && this.#of(record.type).size >= MAX_OF_ONE_TYPE) {
        throw tooMuch(`The catalog may have ${MAX_OF_ONE_TYPE} entries of one type.`);
      }
    }
    await this.commit(records);
  }

  /** All or none. */
  commit(records: readonly AnyRecord[], removals: readonly Key[] = []): Promise<void> {
    const commit = present(this.#commit, "a change of the catalog");
    const puts = records.map((record) => ({ key: keyOf(record), value: JSON.stringify(record) }));
    return commit([...removals.map((key) => ({ key: keyOf(key), value: undefined })), ...puts]);
  }

  #hold(key: string, value: string | undefined): void {
    const slash = key.indexOf("/");
    const [records, name] = [this.#of(key.slice(0, slash)), key.slice(slash + 1)];
    const bytes = Buffer.byteLength(value ?? "");
    this.#bytes += bytes - (records.get(name)?.bytes ?? 0);
    if (value === undefined) records.delete(name);
    else records.set(name, { record: JSON.parse(value), bytes });
  }

  #of(type: string): Map<string, { record: AnyRecord; bytes: number }> {
    const records = this.#byType.get(type) ?? new Map();
    this.#byType.set(type, records);
    return records;
  }
}

const tooMuch = (limit: string): ApiError =>
  new ApiError("QUOTA_EXCEEDED", limit, "Drop what is not needed, and grant to groups in place of many users.");
