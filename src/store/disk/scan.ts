import { MIB } from "../../base/units.ts";
import type { Entry } from "../segments.ts";
import type { DiskFile } from "./disk.ts";
import { FRAME_HEADER_BYTES, FrameWindow } from "./frame.ts";

const WINDOW_BYTES = MIB;

export interface Scan {
  /** The sound frames end here. */
  readonly soundBytes: number;
  /**
   * What follows them. `torn` is what a crash leaves of writes that were never durable. `damaged` is a bad frame that
   * a later one shows to have been durable.
   */
  readonly rest: "nothing" | "torn" | "damaged";
}

/** Visits a file's frames in order, up to the first that is not sound. */
export async function scanFrames(
  file: DiskFile,
  visit: (entry: Entry, position: number) => void | Promise<void>,
): Promise<Scan> {
  const sizeBytes = await file.size();
  const windowAt = async (start: number, wantedBytes: number): Promise<FrameWindow> =>
    new FrameWindow(await file.read(Buffer.allocUnsafe(Math.min(wantedBytes, sizeBytes - start)), start), start);

  let window = new FrameWindow(Buffer.alloc(0), 0);
  let position = 0;
  while (position < sizeBytes) {
    if (position + FRAME_HEADER_BYTES > window.end) window = await windowAt(position, WINDOW_BYTES);
    const frameEnd = window.frameEnd(position);
    if (frameEnd === undefined) break;
    if (frameEnd > window.end) window = await windowAt(position, Math.max(WINDOW_BYTES, frameEnd - position));
    const entry = window.entry(position, frameEnd);
    if (!entry) break;
    await visit(entry, position);
    position = frameEnd;
  }
  if (position === sizeBytes) return { soundBytes: position, rest: "nothing" };

  for (let start = position; start < sizeBytes; start += WINDOW_BYTES) {
    window = await windowAt(start, WINDOW_BYTES + FRAME_HEADER_BYTES);
    if (window.vouchesFor(position)) return { soundBytes: position, rest: "damaged" };
  }
  return { soundBytes: position, rest: "torn" };
}
