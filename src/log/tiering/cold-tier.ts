import type { Clock } from "../../base/clock.ts";
import type { Logger } from "../../base/logger.ts";
import { MIB } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import { type ByteRange, ObjectError, type ObjectStore, type OpenObjects } from "../../objects/object-store.ts";
import type { Entry } from "../../store/segments.ts";
import type { Store } from "../../store/store.ts";
import { type Head, soundPart } from "./object-format.ts";
import { Outage } from "./outage.ts";
import { PartCache } from "./part-cache.ts";
import { TopicFolders } from "./topic-folders.ts";

/** A fetch waits no longer for object storage, since it may be for local partitions too. The read goes on without it. */
export const READ_WAIT_MS = 3000;
const MAX_REPORTED = 1000;

export interface ColdPlace {
  /** Where objects are written, in the one spelling that `normalLocation` gives. */
  readonly location: string;
  readonly open: OpenObjects;
}

/** Object storage as all partitions share it. Nothing is opened until a partition has use for it. */
export class ColdTier {
  readonly location: string;
  readonly heads: PartCache<Head>;
  readonly blocks: PartCache<Entry[]>;
  readonly reads: Outage;
  readonly writes: Outage;
  readonly deletes: Outage;
  readonly folders: TopicFolders;
  readonly #open: OpenObjects;
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #opened = new Map<string, Promise<ObjectStore>>();
  readonly #reported = new Set<string>();

  constructor(place: ColdPlace | undefined, store: Store, clock: Clock, logger: Logger) {
    this.location = place?.location ?? "";
    this.#open = place?.open ?? (() => Promise.reject(new ObjectError("refused", "This server has no cold tier.")));
    this.#clock = clock;
    this.#logger = logger;
    this.heads = new PartCache(4 * MIB, clock);
    this.blocks = new PartCache(32 * MIB, clock);
    this.reads = new Outage("read segments", 2000, clock, logger);
    this.writes = new Outage("store segments", 8000, clock, logger);
    this.deletes = new Outage("delete segments", 60_000, clock, logger);
    this.folders = new TopicFolders(store.table("cold-folders"), clock);
  }

  /** Frees the memory of readers that have gone, and, if that is this broker's chore, deletes the objects of deleted topics. */
  async tidy(purgesFolders: boolean): Promise<void> {
    this.heads.dropUnused();
    this.blocks.dropUnused();
    if (purgesFolders) await this.folders.purge(this.deletes, () => this.objects());
    else this.folders.forget();
  }

  objects(location = this.location): Promise<ObjectStore> {
    const opening =
      this.#opened.get(location) ??
      this.#open(location).catch((cause: unknown) => {
        this.#opened.delete(location);
        throw cause instanceof UserError
          ? new ObjectError("refused", `${cause.message} ${cause.fix}`, { cause })
          : cause;
      });
    this.#opened.set(location, opening);
    return opening;
  }

  /** A part that passes its checksum, from the present location or else from one of the `former`. */
  async getPart(key: string, range: ByteRange, former: readonly string[]): Promise<Buffer> {
    const locations = [...new Set([this.location, ...former])];
    let failure: unknown;
    for (const location of locations) {
      try {
        const bytes = await (await this.objects(location)).get(key, range);
        const part = bytes && soundPart(bytes);
        if (part) return part;
        if (bytes) failure ??= new ObjectError("refused", `${location}/${key} fails its checksum. Restore it.`);
      } catch (error) {
        failure ??= error;
      }
    }
    const fix = "Restore it, or delete the partition's records up to its end.";
    throw failure ?? new ObjectError("refused", `${key} is missing from ${locations.join(" and ")}. ${fix}`);
  }

  /** Waits for a read on a client's behalf, for a bounded time, and not at all just after a failure. */
  async awaitRead<T>(read: () => Promise<T>): Promise<T> {
    if (this.reads.pausedBy) throw this.reads.pausedBy;
    let cancel = (): void => {};
    const late = new Promise<never>((_, reject) => {
      const message = `Object storage has not answered in ${READ_WAIT_MS / 1000} s.`;
      cancel = this.#clock.after(READ_WAIT_MS, () => reject(new ObjectError("unavailable", message)));
    });
    try {
      const value = await Promise.race([read(), late]);
      this.reads.passed();
      return value;
    } catch (error) {
      if (!(error instanceof ObjectError)) throw error;
      // One bad object is no reason to pause the reads of all others.
      if (error.kind === "unavailable") this.reads.failed(error);
      else this.#reportOnce("error", `The cold tier cannot give a segment: ${error.message}`);
      throw error;
    } finally {
      cancel();
    }
  }

  /** Nothing is deleted at a former location: this may be a copy of a server that still uses it. */
  noteLastLocation(location: string): void {
    if (location === this.location) return;
    const effect = "Segments that are not here are read from there, and nothing is deleted there";
    this.#reportOnce("warn", `The cold tier has moved from ${location} to ${this.location}. ${effect}`);
  }

  #reportOnce(level: "warn" | "error", message: string): void {
    if (this.#reported.has(message)) return;
    if (this.#reported.size >= MAX_REPORTED) this.#reported.clear();
    this.#reported.add(message);
    this.#logger[level]({}, message);
  }
}
