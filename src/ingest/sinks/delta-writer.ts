import type { Json } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { appIdOf, othersWithBookmarks } from "../../delta/commits/bookmarks.ts";
import { DeltaLog } from "../../delta/commits/delta-log.ts";
import { checkWritable } from "../../delta/commits/features.ts";
import { draftCompaction } from "../../delta/data/compaction.ts";
import type { Draft, Snapshot, TableSite } from "../../delta/table.ts";
import type { DeltaPlace } from "./delta-place.ts";
import { LoadJournal } from "./load-journal.ts";

/** The bookmark's content. The table is known to hold each value of `mergeKeys` once. */
export type Stored = { readonly state: Json; readonly mergeKeys: readonly string[] | undefined };

const TIDY_EVERY_MS = 3_600_000;

/** One pipeline's hold on one Delta table: the version that it knows, its bookmark there, and the table's upkeep. */
export class DeltaWriter {
  readonly site: TableSite;
  readonly journal: LoadJournal;
  readonly place: DeltaPlace;
  readonly #log: DeltaLog;
  readonly #name: string;
  #snapshot: Snapshot | undefined;
  #stored: Stored | undefined;
  #tidyAtMs = 0;

  /** With `mayBeLost`, a bookmark whose file is gone counts as none. */
  static async open(site: TableSite, place: DeltaPlace, name: string, mayBeLost = false): Promise<DeltaWriter> {
    const writer = new DeltaWriter(site, place, name);
    await writer.#read(mayBeLost);
    return writer;
  }

  private constructor(site: TableSite, place: DeltaPlace, name: string) {
    this.place = place;
    this.site = site;
    this.journal = new LoadJournal(site.objects, name);
    this.#log = new DeltaLog(site);
    this.#name = name;
  }

  get snapshot(): Snapshot | undefined {
    return this.#snapshot;
  }

  get stored(): Stored | undefined {
    return this.#stored;
  }

  /** Takes in other engines' commits. What was worked out from our own state is void if that has moved too. */
  async refresh(): Promise<void> {
    const known = JSON.stringify(this.#stored);
    await this.#read();
    if (JSON.stringify(this.#stored) !== known) throw this.#overtaken("another run of this pipeline has committed");
  }

  /** Another pipeline would go on from its position, and never bring back the rows that it has lost. */
  async checkMayReplace(): Promise<void> {
    const { objects } = this.site;
    const [other] = this.#snapshot ? await othersWithBookmarks(objects, this.#snapshot, this.#name) : [];
    if (other === undefined) return;
    throw new UserError(
      `Replacing the rows of ${objects.url} would remove those that "${other}" has written there too.`,
      `Write to a table of its own. Or, to give those rows up, stop "${other}" and delete _korvet/bookmarks/${other} in the table's folder.`,
    );
  }

  async commit(draft: Draft, stored: Stored): Promise<void> {
    await this.place.checkWrite();
    const outcome = await this.#log.commit(this.#snapshot, { ...draft, bookmark: { name: this.#name, state: stored } });
    if (outcome.kind === "conflict") throw this.#overtaken(outcome.reason);
    this.#snapshot = outcome.snapshot;
    this.#stored = stored;
    await this.noteColumns();
    await this.#keepUp(outcome.snapshot).catch((err: unknown) => {
      this.site.logger.warn({ err }, `The upkeep of ${this.site.objects.url} failed, and is left for the next commit.`);
    });
  }

  async noteColumns(): Promise<void> {
    if (this.#snapshot) await this.place.noteColumns?.(this.#snapshot.definition);
  }

  async #keepUp(snapshot: Snapshot): Promise<void> {
    const isTidyDue = this.site.clock.nowMs() >= this.#tidyAtMs;
    // Any commit of ours ends the load that came before it.
    if (isTidyDue) await this.journal.clear();
    const compaction = await draftCompaction(this.site, snapshot);
    const outcome = compaction && (await this.#log.commit(snapshot, compaction));
    // A commit without our bookmark may have been rebased over one that moved it.
    if (outcome?.kind === "committed" && this.#bookmarkIsSame(snapshot, outcome.snapshot))
      this.#snapshot = outcome.snapshot;
    if (!isTidyDue) return;
    await this.#log.tidy(this.#snapshot ?? snapshot);
    this.#tidyAtMs = this.site.clock.nowMs() + TIDY_EVERY_MS;
  }

  #bookmarkIsSame(a: Snapshot, b: Snapshot): boolean {
    return a.transactions.get(appIdOf(this.#name)) === b.transactions.get(appIdOf(this.#name));
  }

  async #read(mayBeLost = false): Promise<void> {
    const snapshot = await this.#log.latest();
    if (snapshot) checkWritable(snapshot, this.site.objects.url);
    else await this.#log.checkFolder();
    const stored = await (snapshot && this.#log.bookmark(snapshot, this.#name))?.catch((error: unknown) => {
      if (!(mayBeLost && error instanceof UserError)) throw error;
    });
    this.#stored = stored as Stored | undefined;
    this.#snapshot = snapshot;
  }

  #overtaken(reason: string): Error {
    return new Error(`Another writer came first in ${this.site.objects.url}: ${reason}`);
  }
}
