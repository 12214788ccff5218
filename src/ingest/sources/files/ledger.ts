import { createHash } from "node:crypto";
import { crc32 } from "@node-rs/crc32";
import { DAY_MS } from "../../../base/units.ts";
import { UserError } from "../../../base/user-error.ts";
import type { ObjectInfo } from "../../../objects/object-store.ts";

export const MAX_FILES = 250_000;
/** A file that comes back within this time, as after a lost mount, is still known. */
const REMEMBERED_DAYS = 30;
/** A hash of the name in 8 bytes, of size and time in 4, and of the content in 4. */
const ENTRY_BYTES = 16;

/** A file that has given only its first records. */
export type Begun = { readonly key: string; readonly checksum: number; readonly records: number };

export type FilesPosition = {
  /** Entries in base64: under `here`, or else under the day since 1970 on which their files were first missed. */
  readonly taken: Readonly<Record<string, string>>;
  readonly begun?: Begun;
};

interface Entry {
  stamp: number;
  readonly checksum: number;
  missedOnDay: number | undefined;
}

const idOf = (key: string): string => createHash("sha256").update(key).digest().toString("latin1", 0, 8);
const stampOf = ({ sizeBytes, modifiedMs }: ObjectInfo): number => crc32(`${sizeBytes} ${modifiedMs}`);

/** Which files have been taken. It goes by names and not by a time, so a file that comes late is taken too. */
export class Ledger {
  /** Rises with each change that must be stored. */
  revision = 0;
  readonly #entries = new Map<string, Entry>();
  #begun: Begun | undefined;

  constructor(position: FilesPosition | undefined) {
    this.#begun = position?.begun;
    for (const [group, text] of Object.entries(position?.taken ?? {})) {
      const bytes = Buffer.from(text, "base64");
      const missedOnDay = group === "here" ? undefined : Number(group);
      for (let at = 0; at < bytes.length; at += ENTRY_BYTES) {
        const entry = { stamp: bytes.readUInt32BE(at + 8), checksum: bytes.readUInt32BE(at + 12), missedOnDay };
        this.#entries.set(bytes.toString("latin1", at, at + 8), entry);
      }
    }
  }

  get begun(): Begun | undefined {
    return this.#begun;
  }

  get position(): FilesPosition {
    const groups = new Map<string, Buffer[]>();
    for (const [id, { stamp, checksum, missedOnDay }] of this.#entries) {
      const bytes = Buffer.allocUnsafe(ENTRY_BYTES);
      bytes.write(id, "latin1");
      bytes.writeUInt32BE(stamp, 8);
      bytes.writeUInt32BE(checksum, 12);
      const group = String(missedOnDay ?? "here");
      if (!groups.get(group)?.push(bytes)) groups.set(group, [bytes]);
    }
    const taken = [...groups].map(([group, entries]) => [group, Buffer.concat(entries).toString("base64")] as const);
    return { taken: Object.fromEntries(taken), begun: this.#begun };
  }

  /** Takes in a whole listing, and returns the files that are new or whose size or time has changed. */
  sift(files: readonly ObjectInfo[], nowMs: number): ObjectInfo[] {
    const today = Math.floor(nowMs / DAY_MS);
    const listed = new Set<Entry | undefined>();
    const fresh = files.filter((file) => {
      const entry = this.#entries.get(idOf(file.key));
      listed.add(entry);
      return entry?.stamp !== stampOf(file);
    });
    let room = MAX_FILES - files.length;
    for (const [id, entry] of [...this.#entries].reverse()) {
      entry.missedOnDay = listed.has(entry) ? undefined : (entry.missedOnDay ?? today);
      if (entry.missedOnDay === undefined) continue;
      if (today - entry.missedOnDay > REMEMBERED_DAYS || room-- <= 0) this.#entries.delete(id);
    }
    return fresh;
  }

  /** How many of a file's records the table has. A file that was only touched or copied has given them all. */
  recordsTaken(key: string, checksum: number, allowsOverwrites: boolean): number | "all" {
    const known = this.#begun?.key === key ? this.#begun : this.#entries.get(idOf(key));
    if (known?.checksum === checksum) return "records" in known ? known.records : "all";
    if (known === undefined || allowsOverwrites) return 0;
    throw new UserError(
      `The file ${key} has changed since its rows were taken, and taking it again could double them.`,
      'Give new rows a new file name, and put this file back as it was or move it away. Or add "allowOverwrites: true" to take a changed file again whole, or run with --full-refresh to read all files anew.',
    );
  }

  advance(begun: Begun | undefined): void {
    this.#begun = begun;
    this.revision++;
  }

  finish(file: ObjectInfo, checksum: number): void {
    this.#entries.set(idOf(file.key), { stamp: stampOf(file), checksum, missedOnDay: undefined });
    this.advance(this.#begun?.key === file.key ? undefined : this.#begun);
  }
}
