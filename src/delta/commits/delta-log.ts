import type { Json } from "../../base/json.ts";
import { UserError } from "../../base/user-error.ts";
import { ObjectError } from "../../objects/object-store.ts";
import type { CommitOutcome, Draft, Snapshot, TableSite } from "../table.ts";
import { appIdOf, readBookmark, stageBookmark, stateKey, sweepBookmarks } from "./bookmarks.ts";
import { writeCheckpoint } from "./checkpoint.ts";
import { commitText } from "./commit-text.ts";
import { conflictWith, overwrittenError, refuseUnsafeRivals } from "./conflicts.ts";
import { checkDraft, checkWritable } from "./features.ts";
import { cleanUpLog } from "./log-cleanup.ts";
import { commitKey, parseCommit, readCommit } from "./log-files.ts";
import { checkpointInterval } from "./properties.ts";
import { type Head, readHead, readVersion } from "./read-log.ts";
import { advance, stateOf, type TableState } from "./table-state.ts";
import { hasPendingLoad, refuseOccupiedFolder, vacuum } from "./vacuum.ts";

const MAX_REBASES = 50;
const MAX_UNCLEAR_PUTS = 3;

/** The transaction log of one table. A method that rejects with an ObjectError may be tried again from `latest`. */
export class DeltaLog {
  readonly #site: TableSite;
  #newest: TableState | undefined;
  #ownCommit: Pick<TableState, "tableId" | "version" | "digest"> | undefined;

  constructor(site: TableSite) {
    this.#site = site;
  }

  /** `undefined` if there is no table. It judges no features: `checkReadable` and `checkWritable` do. */
  async latest(): Promise<Snapshot | undefined> {
    const { state } = await readHead(this.#site, this.#newest);
    this.#newest = state;
    return state;
  }

  async at(version: number): Promise<Snapshot> {
    const state = await readVersion(this.#site, version);
    if (state) return state;
    const { url } = this.#site.objects;
    const latest = await this.latest();
    if (!latest) throw new UserError(`There is no Delta table at ${url}.`, "Check the path.");
    const problem = `The table at ${url} has no version ${version}`;
    if (version < 0 || version > latest.version) throw new UserError(`${problem}.`, `The newest is ${latest.version}.`);
    throw new UserError(
      `${problem} any more.`,
      "Ask for a later one. delta.logRetentionDuration sets how long they stay.",
    );
  }

  /** The state that was last committed under that name, as of `snapshot`. */
  async bookmark(snapshot: Snapshot, name: string): Promise<Json | undefined> {
    const { objects } = this.#site;
    const txnVersion = snapshot.transactions.get(appIdOf(name));
    if (txnVersion === undefined) return undefined;
    const state = await readBookmark(objects, name, txnVersion);
    if (state !== undefined) return state;
    if ((await this.latest())?.transactions.get(appIdOf(name)) !== txnVersion) {
      throw new ObjectError("unavailable", `Another writer has moved on the position that ${objects.url} had.`);
    }
    throw new UserError(
      `The table at ${objects.url} has lost the position of its pipeline: ${stateKey(name, txnVersion)} is missing or damaged.`,
      "Put that file back (a copy of a table needs its _korvet folder too), or load the table afresh with --full-refresh.",
    );
  }

  /** Refuses a folder that has files but no table. The first commit does so too, but only once its data is written. */
  async checkFolder(draft?: Draft): Promise<void> {
    if (!(await this.latest())) await refuseOccupiedFolder(this.#site.objects, draft);
  }

  /**
   * Commits `draft`, which was worked out from `base`, after any commits that do not conflict with it. After an
   * ObjectError the commit may have landed, or may yet: only its bookmark keeps a second try from repeating it.
   */
  async commit(base: Snapshot | undefined, draft: Draft): Promise<CommitOutcome> {
    const { objects, clock } = this.#site;
    checkDraft(base, draft, objects.url);
    let parent = base && stateOf(base);
    if (!base) await this.checkFolder(draft);
    const txnVersion = draft.bookmark && (await stageBookmark(objects, base, draft.bookmark));

    for (let rebases = 0; rebases <= MAX_REBASES; rebases++) {
      const head = await readHead(this.#site, parent);
      if (objects.kind === "s3") await this.#refuseUnsafeRace(head);
      const reason = conflictOf(parent, head, draft);
      if (reason) return { kind: "conflict", reason };
      parent = head.state;

      const version = (parent?.version ?? -1) + 1;
      const bytes = commitText(parent, draft, txnVersion, clock.nowMs());
      // Read before it is written, so that nothing unreadable gets into the log.
      const state = advance(this.#site, parent, [parseCommit(objects.url, version, bytes)]);
      if (!(await this.#put(version, bytes))) continue;

      this.#newest = state;
      this.#ownCommit = { tableId: state.tableId, version, digest: state.digest };
      await this.#checkpointIfDue(state, head.checkpointVersion);
      if (draft.bookmark && txnVersion) {
        await sweepBookmarks(objects, draft.bookmark.name, txnVersion).catch(this.#warn("delete old positions"));
      }
      return { kind: "committed", snapshot: state };
    }
    return { kind: "conflict", reason: `other writers took ${MAX_REBASES} versions in a row` };
  }

  /** Vacuums the table and cleans up its log, as of its newest version, unless another table has taken its place. */
  async tidy(snapshot: Snapshot): Promise<void> {
    const { objects } = this.#site;
    // Asked first, as a load that ends in between has its files in the state that is read next.
    const isLoading = await hasPendingLoad(objects);
    const { state } = await readHead(this.#site, stateOf(snapshot));
    if (state?.tableId !== snapshot.tableId) return;
    checkWritable(state, objects.url);
    await vacuum(this.#site, state, !isLoading);
    await cleanUpLog(this.#site, state);
  }

  /** Whether the version is ours. The same bytes are sent each time, so it does not matter which put lands. */
  async #put(version: number, bytes: Buffer): Promise<boolean> {
    const { objects } = this.#site;
    const key = commitKey(version);
    let failure: unknown = new ObjectError(
      "unavailable",
      `${objects.url}/${key} is said to exist, but cannot be found.`,
    );
    for (let puts = 0; puts < MAX_UNCLEAR_PUTS; puts++) {
      try {
        if ((await objects.putIfAbsent(key, bytes)) === "created") return true;
      } catch (error) {
        if (!(error instanceof ObjectError && error.kind === "unavailable")) throw error;
        failure = error;
      }
      const stored = await objects.get(key);
      if (stored) return stored.equals(bytes);
    }
    throw failure;
  }

  async #refuseUnsafeRace({ state, commits = [] }: Head): Promise<void> {
    const { objects } = this.#site;
    const own = this.#ownCommit;
    if (own && state?.tableId === own.tableId) {
      const { digest } = (state.version === own.version ? state : await readCommit(objects, own.version)) ?? {};
      if (digest !== undefined && digest !== own.digest) throw overwrittenError(own.version, objects.url);
    }
    refuseUnsafeRivals(commits, objects.url);
  }

  /** A checkpoint that failed is due again at the next commit. */
  async #checkpointIfDue(state: TableState, checkpointVersion: number): Promise<void> {
    const interval = checkpointInterval(state.definition);
    if (state.version - (state.version % interval) <= checkpointVersion) return;
    await writeCheckpoint(this.#site, state).catch(this.#warn("write a checkpoint"));
  }

  #warn(task: string): (error: unknown) => void {
    const { objects, logger } = this.#site;
    return (err) => logger.warn({ err, table: objects.url }, `Could not ${task}. The commit stands`);
  }
}

function conflictOf(parent: TableState | undefined, { state, commits }: Head, draft: Draft): string | undefined {
  if (!parent) return state && "another writer has created the table";
  if (!state) return "the table has been deleted";
  if (state.tableId !== parent.tableId) return "another table has taken the table's place";
  return commits ? conflictWith(commits, draft) : `the log has moved on too far from version ${parent.version}`;
}
