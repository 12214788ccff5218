import { present } from "../../base/assert.ts";
import type { Json } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { isOn } from "../../delta/commits/properties.ts";
import { draftOverwrite } from "../../delta/data/drafts.ts";
import { partitionValue } from "../../delta/data/partitions.ts";
import { fieldNamed } from "../../delta/schema.ts";
import type { Draft, Snapshot } from "../../delta/table.ts";
import type { Intake, Outlet, Replacement, SinkContext } from "../sink.ts";
import type { Batch, Load, SourceTable, Target } from "../source.ts";
import { columnsIn, definitionFor, draftBatch, repeatedKey, scanColumns } from "./delta-drafts.ts";
import { beginIntake } from "./delta-intake.ts";
import type { DeltaPlace } from "./delta-place.ts";
import type { DeltaSettings } from "./delta-sink-options.ts";
import { DeltaWriter } from "./delta-writer.ts";

interface OutletParts {
  readonly context: SinkContext;
  readonly settings: DeltaSettings;
  readonly table: SourceTable;
  readonly place: DeltaPlace;
}

/** One Delta table as the engine sees it. A name that the catalog lacks gets its place at the first write. */
export class DeltaOutlet implements Outlet {
  readonly description: string;
  readonly target: Target;
  readonly #parts: OutletParts;
  readonly #keys: readonly string[] | undefined;
  #writer: DeltaWriter | undefined;

  static async open(parts: OutletParts): Promise<DeltaOutlet> {
    const outlet = new DeltaOutlet(parts);
    outlet.#writer = await openWriter(parts, false);
    return outlet;
  }

  private constructor(parts: OutletParts) {
    this.#parts = parts;
    this.#keys = parts.table.changeKeys ?? parts.settings.mergeKeys;
    this.description = parts.place.description;
    this.target = this.#targetOf(() => this.#writer?.snapshot);
  }

  get state(): Json | undefined {
    return this.#writer?.stored?.state;
  }

  get hasRows(): boolean {
    return Boolean(this.#writer?.snapshot?.files.length);
  }

  async commit(batch: Batch, state: Json): Promise<void> {
    const writer = await this.#writable();
    // The commit checks too, but by then the rows would lie in the folder of a dropped table.
    await writer.place.checkWrite();
    if (batch.truncates) await writer.checkMayReplace();
    else await this.#checkKeys(writer);
    const draft = await draftBatch(writer.site, writer.snapshot, batch, this.#parts.settings, this.#keys);
    if (!this.hasRows) this.#warnOfEmptyPartitions(draft);
    await writer.commit(draft, { state, mergeKeys: this.#keys });
  }

  async settle(): Promise<void> {
    await this.#writer?.noteColumns();
  }

  /** A partition column cannot be refused for being absent, as later records may bring it. But it may be misspelt. */
  #warnOfEmptyPartitions({ definition, added }: Draft): void {
    for (const name of definition.partitionColumns) {
      if (added.length === 0 || added.some((file) => partitionValue(file, name) !== null)) continue;
      this.#parts.context.logger.warn(
        {},
        `${this.description} is partitioned by ${name}, which none of its first rows has.`,
      );
    }
  }

  /** A merge puts right only the keys that it meets, so rows that came in without these keys must be unique already. */
  async #checkKeys({ site, snapshot, stored }: DeltaWriter): Promise<void> {
    const keys = this.#keys;
    if (!keys || !snapshot || stored?.mergeKeys?.join().toLowerCase() === keys.join().toLowerCase()) return;
    if (keys.some((key) => !fieldNamed(snapshot.definition.schema, key))) return;
    const twice = await repeatedKey(site, snapshot.definition, snapshot.files, keys, { countsNulls: false });
    if (twice === undefined) return;
    throw new UserError(
      `${this.description} cannot keep one row for each ${keys.join(", ")}: more than one of its rows has ${twice} already.`,
      "Write to a new table, or run the pipeline with --full-refresh.",
    );
  }

  /** The batches are applied to a table that exists only in memory, and whose files the one commit then names. */
  beginReplacement(): Replacement {
    const { settings } = this.#parts;
    let staged: Snapshot | undefined;
    return {
      target: this.#targetOf(() => staged),
      add: async (batch) => {
        const writer = await this.#writable();
        const { site, snapshot } = writer;
        if (staged === undefined) await writer.checkMayReplace();
        const layout = { partitionBy: settings.partitionBy ?? snapshot?.definition.partitionColumns, properties: {} };
        staged = applied(staged, await draftBatch(site, staged, batch, layout, this.#keys));
      },
      commit: async (state) => {
        const base = this.#writer?.snapshot;
        const shape = (staged ?? base)?.definition;
        if (shape === undefined) return;
        const configuration = { ...base?.definition.configuration, ...settings.properties };
        const writer = await this.#writable();
        await writer.checkMayReplace();
        const draft = draftOverwrite(base, { ...shape, configuration }, staged?.files ?? []);
        await writer.commit(draft, { state, mergeKeys: this.#keys });
      },
    };
  }

  async interruptedLoad(): Promise<Json | undefined> {
    return this.#writer?.journal.record();
  }

  async beginLoad({ schema }: Pick<Load, "schema">, record: Json, replaces: boolean): Promise<Intake> {
    const { settings, table } = this.#parts;
    const definition = definitionFor(this.#writer?.snapshot, schema, settings, replaces);
    const keys = this.#keys && columnsIn(schema, this.#keys, "mergeKeys");
    const areKeysUnique = Boolean(table.primaryKey?.length && table.primaryKey.every((name) => keys?.includes(name)));
    if (replaces) await this.#writer?.checkMayReplace();
    return beginIntake(await this.#writable(), { definition, schema, record, replaces, keys, areKeysUnique });
  }

  async #writable(): Promise<DeltaWriter> {
    if (this.#writer) return this.#writer;
    const writer = present(await openWriter(this.#parts, true), "a table that the catalog has just made");
    if (writer.snapshot) throw new Error(`Another writer has just made ${this.description}`);
    this.#writer = writer;
    return writer;
  }

  #targetOf(snapshotOf: () => Snapshot | undefined): Target {
    const writerOf = (): DeltaWriter | undefined => this.#writer;
    return {
      get location() {
        return writerOf()?.site.objects.url;
      },
      schema: () => snapshotOf()?.definition.schema,
      partitionColumns: () =>
        this.#parts.settings.partitionBy ?? writerOf()?.snapshot?.definition.partitionColumns ?? [],
      isAppendOnly: () => {
        const configuration = { ...snapshotOf()?.definition.configuration, ...this.#parts.settings.properties };
        return isOn({ configuration }, "delta.appendOnly");
      },
      async rows(columns) {
        const [writer, snapshot] = [writerOf(), snapshotOf()];
        if (!writer || !snapshot) return undefined;
        const { definition, files } = snapshot;
        return scanColumns(writer.site, definition, files, columns ?? definition.schema.fields.map(({ name }) => name));
      },
      async hasCommitBy(appId) {
        await writerOf()?.refresh();
        return snapshotOf()?.transactions.has(appId) ?? false;
      },
    };
  }
}

async function openWriter({ context, place }: OutletParts, create: boolean): Promise<DeltaWriter | undefined> {
  const objects = await place.open(create);
  return objects && DeltaWriter.open({ ...context, objects }, place, context.pipelineName, context.fullRefresh);
}

function applied(before: Snapshot | undefined, { definition, added, removed }: Draft): Snapshot {
  const gone = new Set(removed.map(({ path }) => path));
  const files = [...(before?.files ?? []).filter(({ path }) => !gone.has(path)), ...added];
  const protocol = { minReaderVersion: 1, minWriterVersion: 2 };
  return { version: 0, tableId: "", protocol, transactions: new Map(), definition, files };
}
