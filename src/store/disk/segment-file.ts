import type { Allocate } from "../../base/buffer-pool.ts";
import type { Entry } from "../segments.ts";
import { StoreError } from "../store-error.ts";
import type { DiskFile } from "./disk.ts";
import { encodeFrames, FrameWindow } from "./frame.ts";
import { type Scan, scanFrames } from "./scan.ts";
import { INTERVAL_BYTES, SegmentIndex } from "./segment-index.ts";
import { ignoreMissing, type Volume } from "./volume.ts";

export const folderOf = (log: string): string => `logs/${log}`;
export const segmentPath = (log: string, baseOffset: number, tag?: string): string =>
  `${folderOf(log)}/${String(baseOffset).padStart(20, "0")}${tag ? `-${tag}` : ""}.log`;
const indexPathOf = (path: string): string => path.replace(/log$/, "index");

/** The segment that a file in a log's folder belongs to, as its entries or its index. */
export const segmentPathOf = (log: string, file: string): string => `${folderOf(log)}/${file.replace(/index$/, "log")}`;

export function damageAt(path: string, position: number): StoreError {
  return new StoreError("damaged", `${path} is damaged at byte ${position}`);
}

/** Makes an empty segment file whose name is durable. */
export async function createSegmentFile(volume: Volume, log: string, baseOffset: number): Promise<void> {
  const path = segmentPath(log, baseOffset);
  if ((await volume.files.use(path, (file) => file.size(), { create: true })) > 0) {
    throw new StoreError("damaged", `${path} holds records that the tables do not know of`);
  }
  await volume.disk.syncFolder(folderOf(log));
}

export async function removeSegmentFile(volume: Volume, path: string): Promise<void> {
  await volume.disk.remove(indexPathOf(path));
  await volume.disk.remove(path);
  await volume.files.forget(path);
}

/** Checks every frame of a segment and indexes the sound ones. */
export async function scanSegment(
  file: DiskFile,
  path: string,
  baseOffset: number,
): Promise<Scan & { index: SegmentIndex; endOffset: number }> {
  const index = new SegmentIndex();
  let endOffset = baseOffset;
  const scan = await scanFrames(file, (entry, position) => {
    if (entry.baseOffset !== endOffset) throw damageAt(path, position);
    index.add(entry.baseOffset, position);
    endOffset = entry.endOffset;
  });
  return { index, endOffset, ...scan };
}

/** Reads as SegmentLog.read does, from the stretch that the index gave. */
export async function readEntries(
  file: DiskFile,
  path: string,
  { start, end }: { start: number; end: number },
  offset: number,
  maxBytes: number,
  allocate: Allocate,
): Promise<Entry[]> {
  const window = new FrameWindow(await file.read(allocate(end - start), start), start);
  const entries: Entry[] = [];
  let sizeBytes = 0;
  for (let position = start; position < end; ) {
    const frameEnd = window.frameEnd(position);
    if (frameEnd === undefined) throw damageAt(path, position);
    if (window.endOffset(position) > offset) {
      const entry = window.entry(position, frameEnd);
      if (!entry || entry.baseOffset > offset) throw damageAt(path, position);
      sizeBytes += entry.bytes.length;
      if (entries.length > 0 && sizeBytes > maxBytes) break;
      entries.push(entry);
      offset = entry.endOffset;
    }
    position = frameEnd;
  }
  if (entries.length === 0) throw damageAt(path, start);
  return entries;
}

/** An index file is one frame, never synced: when it is missing or bad, the segment gives the index again. */
export async function saveIndex(volume: Volume, path: string, index: SegmentIndex, sizeBytes: number): Promise<void> {
  // Its one point is the start.
  if (sizeBytes <= INTERVAL_BYTES) return;
  const file = await volume.disk.open(indexPathOf(path), true);
  const frame = encodeFrames([{ baseOffset: 0, endOffset: 1, bytes: index.encode() }], 0, 0);
  await file.write(frame, 0).finally(() => file.close());
}

export async function loadIndex(
  volume: Volume,
  path: string,
  { baseOffset, endOffset, sizeBytes }: { baseOffset: number; endOffset: number; sizeBytes: number },
): Promise<SegmentIndex> {
  if (sizeBytes <= INTERVAL_BYTES) {
    const index = new SegmentIndex();
    index.add(baseOffset, 0);
    return index;
  }
  const saved: SegmentIndex[] = [];
  await volume.files
    .use(indexPathOf(path), (file) => scanFrames(file, ({ bytes }) => void saved.push(SegmentIndex.decode(bytes))))
    .catch(ignoreMissing);
  await volume.files.forget(indexPathOf(path));
  if (saved[0]) return saved[0];

  const scan = await volume.files.use(path, (file) => scanSegment(file, path, baseOffset));
  if (scan.endOffset !== endOffset) throw damageAt(path, scan.soundBytes);
  return scan.index;
}
