import { type Clock, sleep } from "../../../base/clock.ts";
import type { Logger } from "../../../base/logger.ts";
import type { ObjectInfo } from "../../../objects/object-store.ts";
import type { FileSettings } from "./file-options.ts";
import type { Folder } from "./folder.ts";
import type { Ledger } from "./ledger.ts";

const POLL_MS = { local: 1000, bucket: 5000 };
const NAP_MS = 250;
/** A file that ends in the middle of something must be left alone this many times as long. */
const LOOSE_END_FACTOR = 10;

interface ArrivalsParts {
  readonly folder: Folder;
  readonly ledger: Ledger;
  readonly settings: FileSettings;
  readonly tableLocation: () => string | undefined;
  readonly once: boolean;
  readonly clock: Clock;
  readonly logger: Logger;
}

interface Watched {
  readonly file: ObjectInfo;
  readonly sinceMs: number;
}

/** Finds the files to take. A bucket's objects appear whole; a local file must first have been left alone a while. */
export class Arrivals {
  readonly #parts: ArrivalsParts;
  /** The files that were too young at the last look. */
  #watched = new Map<string, Watched>();
  #hasLooked = false;
  #nextLookMs = 0;

  constructor(parts: ArrivalsParts) {
    this.#parts = parts;
  }

  get hasEnded(): boolean {
    return this.#parts.once && this.#hasLooked && this.#watched.size === 0;
  }

  get hasLooked(): boolean {
    return this.#hasLooked;
  }

  get youngCount(): number {
    return this.#watched.size;
  }

  /** The next files, in order, or none after a short wait. Those of the last call must have been taken. */
  async next(): Promise<ObjectInfo[]> {
    const { folder, ledger, tableLocation, once, clock } = this.#parts;
    const startMs = clock.nowMs();
    if (startMs < this.#nextLookMs) return sleep(clock, Math.min(NAP_MS, this.#nextLookMs - startMs)).then(() => []);
    const fresh = ledger.sift(await folder.list(tableLocation()), startMs);
    const isLocal = folder.objects.kind === "file";
    const pauseMs = once ? NAP_MS : POLL_MS[isLocal ? "local" : "bucket"];
    this.#nextLookMs = clock.nowMs() + Math.max(pauseMs, 4 * (clock.nowMs() - startMs));

    const ready = isLocal ? await this.#settled(fresh, startMs) : fresh;
    const begun = this.#hasLooked ? undefined : ledger.begun;
    this.#hasLooked = true;
    if (!begun) return ready;
    // The ledger has room for one unfinished file, so that one goes first.
    const isBegun = ({ key }: ObjectInfo): boolean => key === begun.key;
    this.#watched.delete(begun.key);
    return [...fresh.filter(isBegun), ...ready.filter((file) => !isBegun(file))];
  }

  async #settled(files: readonly ObjectInfo[], nowMs: number): Promise<ObjectInfo[]> {
    const { once, logger, settings } = this.#parts;
    const before = this.#watched;
    const ready: ObjectInfo[] = [];
    this.#watched = new Map();
    for (const file of files) {
      const seen = before.get(file.key);
      const isSame = seen?.file.sizeBytes === file.sizeBytes && seen.file.modifiedMs === file.modifiedMs;
      if (once && this.#hasLooked && !isSame) {
        if (seen) logger.warn({}, `The file ${file.key} is still being written, so it is left for the next run.`);
        continue;
      }
      // Our own watch serves where the file's time lies in the future.
      const sinceMs = isSame ? seen.sinceMs : Math.min(file.modifiedMs, nowMs);
      const quietMs = nowMs - sinceMs;
      const isOld = quietMs >= LOOSE_END_FACTOR * settings.minFileAgeMs;
      if (isOld || (quietMs >= settings.minFileAgeMs && (await this.#endsWell(file)))) ready.push(file);
      else this.#watched.set(file.key, { file, sinceMs });
    }
    return ready;
  }

  /** People often save CSV with no last line end, and a single run should not make them wait for that. */
  async #endsWell({ key, sizeBytes }: ObjectInfo): Promise<boolean> {
    const { folder, once } = this.#parts;
    const endings = { parquet: /PAR1$/, json: /[}\]\r\n]\s*$|\0/, csv: once ? /$/ : /[\r\n]\0?$/ };
    try {
      const tail = await folder.objects.get(key, { start: Math.max(0, sizeBytes - 4), end: sizeBytes });
      return /\.gz$/i.test(key) || endings[folder.formatOf(key)].test(tail?.toString("latin1") ?? "");
    } catch {
      // What is wrong with the file is told when its turn comes.
      return true;
    }
  }
}
