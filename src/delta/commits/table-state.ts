// Delta's action reconciliation: what a run of actions leaves.

import { unescape as percentDecoded } from "node:querystring";
import { z } from "zod";
import { assert, present } from "../../base/assert.ts";
import { DAY_MS } from "../../base/units.ts";
import type { StructType } from "../schema.ts";
import type { AddFile, DeletionVector, Protocol, Snapshot, TableDefinition, TableSite } from "../table.ts";
import type { Action, Domain, Metadata, Tombstone, Transaction } from "./actions.ts";
import { type Commit, DamagedLog } from "./log-files.ts";
import { fileRetentionMs } from "./properties.ts";

/** A snapshot, with the rest of what a checkpoint holds. */
export interface TableState extends Snapshot {
  /** Of this version's commit, unless only its checkpoint is left. It tells this table from one made in its place. */
  readonly digest: string | undefined;
  readonly metadata: Metadata;
  readonly tombstones: readonly Tombstone[];
  readonly txns: ReadonlyMap<string, Transaction>;
  readonly domains: ReadonlyMap<string, Domain>;
}

export function stateOf(snapshot: Snapshot): TableState {
  assert("tombstones" in snapshot, "a snapshot comes from a DeltaLog");
  return snapshot as TableState;
}

/** Engines differ in which characters they escape. */
export const decodedPath = (path: string): string => (path.includes("%") ? percentDecoded(path) : path);

export type LogicalFile = { readonly path: string; readonly deletionVector?: DeletionVector };

/** A file with another deletion vector counts as another file. */
export function fileId({ path, deletionVector: vector }: LogicalFile): string {
  return decodedPath(path) + (vector ? `\0${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ""}` : "");
}

/** Gathers actions, so that any number of commits costs one pass over the files of the state before them. */
export class Replay {
  readonly #before: TableState | undefined;
  readonly #added = new Map<string, AddFile>();
  readonly #removed = new Map<string, Tombstone>();
  readonly #txns: Map<string, Transaction>;
  readonly #domains: Map<string, Domain>;
  #metadata: Metadata | undefined;
  #protocol: Protocol | undefined;

  constructor(before?: TableState) {
    this.#before = before;
    this.#txns = new Map(before?.txns);
    this.#domains = new Map(before?.domains);
    this.#metadata = before?.metadata;
    this.#protocol = before?.protocol;
  }

  apply({ add, remove, metaData, protocol, txn, domainMetadata }: Action): void {
    if (add) {
      this.#added.set(fileId(add), fileOf(add));
      this.#removed.delete(fileId(add));
    }
    if (remove) {
      this.#removed.set(fileId(remove), remove);
      this.#added.delete(fileId(remove));
    }
    if (metaData) this.#metadata = metaData;
    if (protocol) this.#protocol = protocol;
    if (txn) this.#txns.set(txn.appId, txn);
    if (domainMetadata?.removed) this.#domains.delete(domainMetadata.domain);
    else if (domainMetadata) this.#domains.set(domainMetadata.domain, domainMetadata);
  }

  finish(url: string, { version, digest }: Pick<TableState, "version" | "digest">, nowMs: number): TableState {
    const [before, metadata, protocol] = [this.#before, this.#metadata, this.#protocol];
    if (!metadata || !protocol) throw new DamagedLog(url, `it has no ${metadata ? "protocol" : "metaData"} action`);
    const definition = metadata === before?.metadata ? before.definition : definitionOf(metadata, url);
    // Tombstones outlive their retention by a day, so that vacuum gets to see them expired.
    const forgetBeforeMs = nowMs - fileRetentionMs(definition) - DAY_MS;
    return {
      version,
      digest,
      tableId: metadata.id,
      protocol,
      metadata,
      definition,
      files: this.#untouched(before?.files).concat([...this.#added.values()]),
      tombstones: this.#untouched(before?.tombstones)
        .concat([...this.#removed.values()])
        .filter(({ deletionTimestamp = 0 }) => deletionTimestamp >= forgetBeforeMs),
      txns: this.#txns,
      transactions: new Map([...this.#txns].map(([appId, txn]) => [appId, Number(txn.version)])),
      domains: this.#domains,
    };
  }

  #untouched<File extends LogicalFile>(files: readonly File[] = []): File[] {
    return files.filter((file) => {
      const id = fileId(file);
      return !this.#added.has(id) && !this.#removed.has(id);
    });
  }
}

/** The state after `commits`, of which there is at least one. */
export function advance(site: TableSite, before: TableState | undefined, commits: readonly Commit[]): TableState {
  const replay = new Replay(before);
  for (const action of commits.flatMap(({ actions }) => actions)) replay.apply(action);
  return replay.finish(site.objects.url, present(commits.at(-1), "a commit"), site.clock.nowMs());
}

/** Of statistics that a checkpoint has only as a struct, the row count is kept: deletion vectors need it. */
function fileOf(add: NonNullable<Action["add"]>): AddFile {
  const { path, partitionValues, size, modificationTime, tags, deletionVector, stats_parsed: parsed } = add;
  const stats = add.stats ?? (parsed?.numRecords === undefined ? undefined : JSON.stringify(parsed));
  return { path, partitionValues, size, modificationTime, stats, tags, deletionVector };
}

/** Any name passes for a type here: `checkReadable` refuses those that we do not know. */
const dataType: z.ZodType = z.lazy(() =>
  z.union([
    z.string(),
    structType,
    z.looseObject({ type: z.literal("array"), elementType: dataType }),
    z.looseObject({ type: z.literal("map"), keyType: dataType, valueType: dataType }),
    z.object({ type: z.literal("udt") }).transform(({ type }) => type),
  ]),
);
const structType = z.object({
  type: z.literal("struct"),
  fields: z.array(
    z.object({ name: z.string(), type: dataType, nullable: z.boolean(), metadata: z.looseObject({}).default({}) }),
  ),
});

function definitionOf({ schemaString, partitionColumns, configuration = {} }: Metadata, url: string): TableDefinition {
  const set = Object.entries(configuration).filter((entry): entry is [string, string] => entry[1] !== null);
  try {
    const schema = structType.parse(JSON.parse(schemaString)) as StructType;
    return { schema, partitionColumns, configuration: Object.fromEntries(set) };
  } catch (cause) {
    throw new DamagedLog(url, "its schemaString is not a schema", { cause });
  }
}
