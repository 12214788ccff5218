import type { Json } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { draftAppend, draftOverwrite } from "../../delta/data/drafts.ts";
import { keyOfUri } from "../../delta/data/file-paths.ts";
import { draftMerge } from "../../delta/data/merge.ts";
import { writeFiles } from "../../delta/data/write-files.ts";
import type { Rows } from "../../delta/rows.ts";
import type { StructType } from "../../delta/schema.ts";
import type { AddFile, TableDefinition } from "../../delta/table.ts";
import type { Intake } from "../sink.ts";
import { asUpserts, repeatedKey, scanColumns } from "./delta-drafts.ts";
import type { DeltaWriter, Stored } from "./delta-writer.ts";
import type { StoredChunk } from "./load-journal.ts";

interface IntakeOrder {
  readonly definition: TableDefinition;
  /** The load's own columns. */
  readonly schema: StructType;
  readonly record: Json;
  readonly replaces: boolean;
  readonly keys: readonly string[] | undefined;
  /** Whether the source promises that no two rows have the same keys. */
  readonly areKeysUnique: boolean;
}

/** Writes a load's files into the table's folder, where no reader sees them until the one commit at its end. */
export async function beginIntake(writer: DeltaWriter, order: IntakeOrder): Promise<Intake> {
  const { site, journal } = writer;
  const { heavyWork } = site.duck;
  const { definition, record, replaces, keys } = order;
  const stored = await journal.begin({ record, layout: [definition.schema, definition.partitionColumns] });
  const chunks = new Map<number, StoredChunk>(stored.map((entry) => [entry.chunk, entry]));
  const entryOf = (chunk: number): StoredChunk => chunks.get(chunk) ?? { chunk, rows: 0, files: [] };

  async function merge(files: readonly AddFile[], by: readonly string[], state: Stored): Promise<void> {
    const names = order.schema.fields.map(({ name }) => name);
    const rows = await scanColumns(site, definition, files, names);
    try {
      const draft = await heavyWork.run(() => draftMerge(site, writer.snapshot, definition, asUpserts(rows, "0"), by));
      await writer.commit(draft, state);
    } finally {
      await rows.release();
    }
    await site.objects.delete(files.map(({ path }) => keyOfUri(site.objects, path)));
  }

  return {
    storedChunks: new Map(stored.map(({ chunk, rows }) => [chunk, rows])),

    async add(chunk: number, part: Rows): Promise<void> {
      if (part.count === 0) return;
      const write = (): Promise<AddFile[]> => writeFiles(site, definition, part);
      // Rows are sorted into their partitions first.
      const added = await (definition.partitionColumns.length > 0 ? heavyWork.run(write) : write());
      const { rows, files } = entryOf(chunk);
      chunks.set(chunk, { chunk, rows: rows + part.count, files: [...files, ...added] });
    },

    async finishChunk(chunk: number): Promise<void> {
      // A load may go on for hours before its commit.
      await writer.place.checkWrite();
      await journal.add(entryOf(chunk));
    },

    async commit(progress: Json): Promise<void> {
      const state = { state: progress, mergeKeys: keys };
      const files = [...chunks.values()].sort((a, b) => a.chunk - b.chunk).flatMap((entry) => entry.files);
      // A load has no order, so nothing says which of two rows with one key is to stay.
      const twice = keys && !order.areKeysUnique ? await repeatedKey(site, definition, files, keys) : undefined;
      if (twice !== undefined) {
        // These chunks will never be right, so the next run must read the source again.
        await journal.clear();
        throw new UserError(
          `mergeKeys (${keys?.join(", ")}) do not tell the source's rows apart: more than one has ${twice}.`,
          "Add the columns that make a row unique to mergeKeys, or read a query that gives each key once.",
        );
      }
      const base = writer.snapshot;
      if (replaces) await writer.commit(draftOverwrite(base, definition, files), state);
      else if (keys && base?.files.length) await merge(files, keys, state);
      else {
        const draft = await heavyWork.run(() => draftAppend(site, base, definition, files));
        await writer.commit({ ...draft, readsTable: draft.readsTable || keys !== undefined }, state);
      }
    },
  };
}
