import type { Json } from "../../base/json.ts";
import { appIdOf } from "../../delta/commits/bookmarks.ts";
import { DeltaLog } from "../../delta/commits/delta-log.ts";
import { checkWritable } from "../../delta/commits/features.ts";
import { draftCompaction } from "../../delta/data/compaction.ts";
import type { Draft, Snapshot, TableSite } from "../../delta/table.ts";
import { mayPass } from "../engine/failures.ts";
import { LoadJournal } from "./load-journal.ts";

const TIDY_EVERY_MS = 3_600_000;

/** One pipeline's hold on one Delta table: the version that it knows, its bookmark there, and the table's upkeep. */
export class DeltaWriter {
  readonly site: TableSite;
  readonly journal: LoadJournal;
  readonly #log: DeltaLog;
  readonly #name: string;
  #snapshot: Snapshot | undefined;
  #state: Json | undefined;
  #tidyAtMs = 0;

  static async open(site: TableSite, name: string): Promise<DeltaWriter> {
    const writer = new DeltaWriter(site, name);
    await writer.#read();
    return writer;
  }

  private constructor(site: TableSite, name: string) {
    this.site = site;
    this.journal = new LoadJournal(site.objects, name);
    this.#log = new DeltaLog(site);
    this.#name = name;
  }

  get snapshot(): Snapshot | undefined {
    return this.#snapshot;
  }

  get state(): Json | undefined {
    return this.#state;
  }

  /** Takes in other engines' commits. What was worked out from our own state is void if that has moved too. */
  async refresh(): Promise<void> {
    const known = JSON.stringify(this.#state);
    await this.#read();
    if (JSON.stringify(this.#state) !== known) throw this.#overtaken("another run of this pipeline has committed");
  }

  async commit(draft: Draft, state: Json): Promise<void> {
    const outcome = await this.#log.commit(this.#snapshot, { ...draft, bookmark: { name: this.#name, state } });
    if (outcome.kind === "conflict") throw this.#overtaken(outcome.reason);
    this.#snapshot = outcome.snapshot;
    this.#state = state;
    await this.#keepUp(outcome.snapshot).catch((err: unknown) => {
      if (!mayPass(err)) throw err;
      this.site.logger.warn({ err }, `The upkeep of ${this.site.objects.url} failed; the next commit tries again.`);
    });
  }

  async #keepUp(snapshot: Snapshot): Promise<void> {
    const isTidyDue = this.site.clock.nowMs() >= this.#tidyAtMs;
    // Any commit of ours ends the load that came before it.
    if (isTidyDue) await this.journal.clear();
    const compaction = await this.site.duck.heavyWork.run(() => draftCompaction(this.site, snapshot));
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

  async #read(): Promise<void> {
    const snapshot = await this.#log.latest();
    if (snapshot) checkWritable(snapshot, this.site.objects.url);
    else await this.#log.checkFolder();
    this.#state = snapshot && (await this.#log.bookmark(snapshot, this.#name));
    this.#snapshot = snapshot;
  }

  #overtaken(reason: string): Error {
    return new Error(`Another writer came first in ${this.site.objects.url}: ${reason}`);
  }
}
