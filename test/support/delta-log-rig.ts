// A table's log in a scratch folder. The files that it names are made only where a test needs them.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { DeltaLog } from "../../src/delta/commits/delta-log.ts";
import { commitKey } from "../../src/delta/commits/log-files.ts";
import type { Duck } from "../../src/delta/duck.ts";
import { field, struct } from "../../src/delta/schema.ts";
import type { AddFile, Draft, Snapshot, TableDefinition } from "../../src/delta/table.ts";
import { fileStore } from "../../src/objects/file-store.ts";
import { FaultyObjects, withoutLocalPaths } from "./faulty-objects.ts";
import { ManualClock } from "./manual-clock.ts";
import { recordingLogger } from "./recording-logger.ts";
import { scratchFolder } from "./scratch.ts";

export function definitionWith(configuration = {}, fields = [field("id", "long")]): TableDefinition {
  return { schema: struct(fields), partitionColumns: [], configuration };
}

export function dataFile(path = `part-${randomUUID()}.zstd.parquet`): AddFile {
  return { path, partitionValues: {}, size: 10, modificationTime: 1, stats: '{"numRecords":1}' };
}

export function draftOn(base: Snapshot | undefined, changes: Partial<Draft> = {}): Draft {
  const definition = base?.definition ?? definitionWith();
  return { operation: "WRITE", definition, added: [], removed: [], readsTable: false, ...changes };
}

export const pathsOf = (snapshot: Snapshot) => snapshot.files.map(({ path }) => path).sort();

export class LogRig {
  readonly path: string;
  readonly clock = new ManualClock(Date.now());
  readonly logger = recordingLogger();
  readonly faulty: FaultyObjects;
  readonly duck: Duck;
  readonly log: DeltaLog;

  constructor(duck: Duck, kind: "file" | "s3" = "file") {
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    this.path = join(folder.path, "table");
    this.duck = duck;
    const store = fileStore(this.path);
    this.faulty = new FaultyObjects(kind === "file" ? store : withoutLocalPaths(store));
    this.log = this.newLog();
  }

  /** As another process would have it. */
  newLog(objects = this.faulty.store) {
    return new DeltaLog({ objects, duck: this.duck, clock: this.clock, logger: this.logger });
  }

  /** Commits on top of the newest version. */
  async commit(changes: Partial<Draft> = {}, log = this.log): Promise<Snapshot> {
    const base = await log.latest();
    const outcome = await log.commit(base, draftOn(base, changes));
    expect.assert(outcome.kind === "committed", JSON.stringify(outcome));
    return outcome.snapshot;
  }

  write(key: string, content = "") {
    mkdirSync(dirname(join(this.path, key)), { recursive: true });
    writeFileSync(join(this.path, key), content);
  }

  /** Writes a version as another engine would. */
  writeCommit(version: number, ...actions: object[]) {
    this.write(commitKey(version), actions.map((action) => `${JSON.stringify(action)}\n`).join(""));
  }

  /** The last action of each kind in a version. */
  actionsOf(version: number) {
    const lines = readFileSync(join(this.path, commitKey(version)), "utf8").split("\n");
    return Object.assign({}, ...lines.filter(Boolean).map((line) => JSON.parse(line)));
  }

  namesIn(folder: string) {
    return readdirSync(join(this.path, folder)).sort();
  }
}
