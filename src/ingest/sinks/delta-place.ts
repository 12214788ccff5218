import { messageOf } from "../../base/errors.ts";
import { parseTableName } from "../../base/table-name.ts";
import { type TableUse, tableGone } from "../../catalog/table-access.ts";
import { columnEntries } from "../../delta/column-entries.ts";
import type { TableDefinition } from "../../delta/table.ts";
import type { ObjectStore } from "../../objects/object-store.ts";
import type { Passage } from "../../objects/storage-keys.ts";
import type { Surroundings } from "../source.ts";

/** Where one Delta table lies, as the pipeline's owner may reach it. */
export interface DeltaPlace {
  readonly description: string;
  /** Without `create`, a name that the catalog lacks gives `undefined`. */
  open(create: boolean): Promise<ObjectStore | undefined>;
  /** Throws unless the owner may write there now, and a table that was opened is still the one of that name. */
  checkWrite(): Promise<void>;
  /** Tells the catalog the columns, unless it has been told these. A failure is logged, and the next call tries again. */
  noteColumns?(definition: TableDefinition): Promise<void>;
}

export function pathPlace({ access, openPassage }: Surroundings, path: string): DeltaPlace {
  return {
    description: path,
    open: () => openPassage(() => access.path(path, "write")),
    checkWrite: () => access.checkPath(path, "write"),
  };
}

export function catalogPlace({ access, openPassage, logger }: Surroundings, description: string): DeltaPlace {
  const name = parseTableName(description);
  let openedAt: string | undefined;
  let noted: string | undefined;
  let hasWarned = false;
  async function renew({ location }: Passage, use: TableUse): Promise<Passage> {
    const passage = await access.table(name, use);
    if (passage?.location === location) return passage;
    throw tableGone(name);
  }
  return {
    description,
    async open(create) {
      // An outside catalog lists a new table only after its first commit, so keys are renewed for the same use.
      const use = create ? "create" : "write";
      const first = await access.table(name, use);
      openedAt = first?.location;
      return first && openPassage(() => renew(first, use), first);
    },
    checkWrite: () => access.checkWrite(name, openedAt),
    async noteColumns(definition) {
      const shape = JSON.stringify([definition.schema, definition.partitionColumns]);
      if (shape === noted) return;
      try {
        await access.noteColumns(name, columnEntries(definition));
        [noted, hasWarned] = [shape, false];
      } catch (err) {
        if (!hasWarned)
          logger.warn({ err }, `The catalog could not be told the columns of ${description}: ${messageOf(err)}`);
        hasWarned = true;
      }
    },
  };
}
