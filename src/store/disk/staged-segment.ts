import { posix } from "node:path";
import { sizeOfChunks } from "../../base/chunks.ts";
import { endOfEntries } from "../entries.ts";
import type { Entry } from "../segments.ts";
import { encodeFrames, FRAME_HEADER_BYTES } from "./frame.ts";
import { SegmentIndex } from "./segment-index.ts";
import type { Volume } from "./volume.ts";

/** The file of a rewrite. Each append is synced, so that the commit, which holds up the log, has nothing to wait for. */
export class StagedSegment {
  readonly path: string;
  readonly index = new SegmentIndex();
  endOffset: number;
  sizeBytes = 0;
  readonly #volume: Volume;

  constructor(volume: Volume, path: string, baseOffset: number) {
    this.#volume = volume;
    this.path = path;
    this.endOffset = baseOffset;
  }

  async append(entries: readonly Entry[]): Promise<void> {
    const volume = this.#volume;
    const position = this.sizeBytes;
    const endOffset = endOfEntries(entries, this.endOffset);
    const chunks = encodeFrames(entries, position, position);
    volume.checkRoomFor(sizeOfChunks(chunks));
    await volume.files.use(this.path, (file) => file.write(chunks, position).then(() => volume.sync(file)), {
      create: position === 0,
    });
    if (position === 0) await volume.disk.syncFolder(posix.dirname(this.path));

    for (const { baseOffset, bytes } of entries) {
      this.index.add(baseOffset, this.sizeBytes);
      this.sizeBytes += FRAME_HEADER_BYTES + bytes.length;
    }
    this.endOffset = endOffset;
  }
}
