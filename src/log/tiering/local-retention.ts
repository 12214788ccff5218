// How much of a partition with a cold tier stays in the store.
import { MIB } from "../../base/units.ts";
import type { Room } from "../../store/store.ts";
import type { Tiering } from "../log-config.ts";
import type { LogState } from "../log-state.ts";
import { extentOf, retainFrom } from "../retention.ts";
import { endOffsetOf } from "../segment-summary.ts";
import { MAX_OBJECT_BYTES } from "./offload.ts";

/** A small store gets small segments, so that it can take the next while the last is on its way out. */
export function tieredSegmentBytes({ capacityBytes }: Room): number {
  return Math.max(MIB, Math.min(capacityBytes / 16, MAX_OBJECT_BYTES));
}

/** The offset below which the store need not keep what has been copied. When it is short of room, the older half goes. */
export function keepLocalFrom({ segments, sealed }: LogState, tiering: Tiering, room: Room, nowMs: number): number {
  const middle = room.isShort ? sealed[Math.floor((sealed.length - 1) / 2)] : undefined;
  return Math.max(retainFrom(segments.map(extentOf), tiering, nowMs), middle ? endOffsetOf(middle) : 0);
}

/** Whether the open segment holds records that local retention would let go. Only a sealed one can be copied. */
export function hasOutstayed({ open }: LogState, { retentionMs, retentionBytes }: Tiering, nowMs: number): boolean {
  if (open.sizeBytes === 0) return false;
  return (
    (retentionMs >= 0 && nowMs - open.firstWriteMs > retentionMs) ||
    (retentionBytes >= 0 && open.sizeBytes > retentionBytes)
  );
}

/** Whether the open segment is all that the partition can give back to a store in need, as with many partitions. */
export function isInTheWay({ open, sealed }: LogState, { isShort, spareBytes }: Room): boolean {
  return isShort && sealed.length === 0 && open.sizeBytes > (spareBytes > 0 ? MIB : 0);
}
