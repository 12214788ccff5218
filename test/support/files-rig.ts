import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { filesSource } from "../../src/ingest/sources/files/files-source.ts";
import { scratchFolder } from "./scratch.ts";
import { SourceRig } from "./source-rig.ts";
import { optionsOf } from "./workshop.ts";

/** A folder, and the table that the files source fills from it. */
export class FilesRig extends SourceRig {
  readonly path: string;
  #seconds = 1_700_000_000;

  constructor(duck, clock?) {
    super(duck, clock);
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    this.path = folder.path;
  }

  /** Each file is long finished, and by default later than the one before. */
  write(files: Record<string, string | Buffer>, seconds?: number) {
    for (const [name, content] of Object.entries(files)) {
      const [path, time] = [join(this.path, name), seconds ?? ++this.#seconds];
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      utimesSync(path, time, time);
    }
    return this;
  }

  async ingest(typed = {}, how = {}) {
    const options = optionsOf({ path: this.path, ...typed });
    const open = filesSource(options, {});
    options.checkAllUsed();
    return this.run(open, how);
  }
}
