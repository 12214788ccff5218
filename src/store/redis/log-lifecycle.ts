import type { SegmentLog } from "../segments.ts";
import { MissingLogError, StoreError } from "../store-error.ts";
import { addToBlocks } from "./blocks.ts";
import { randomId } from "./keys.ts";
import type { Link } from "./link.ts";
import { RedisLog } from "./log.ts";
import { parseLogRecord, type Segment, streamIdsOf } from "./log-record.ts";
import { Ownership, untilUnchanged } from "./ownership.ts";
import { pairsOf } from "./resp.ts";
import { scripts } from "./scripts.ts";
import { Stage } from "./stage.ts";
import { SEAL } from "./stream-entry.ts";

export async function createLog(link: Link, name: string): Promise<void> {
  const keys = link.keys.log(name);
  const streamId = randomId();
  await link.onRecords("write", scripts.createLog([keys.record, keys.streams, keys.stream(streamId)], [streamId]));
}

export function claimLog(link: Link, name: string): Promise<SegmentLog> {
  const keys = link.keys.log(name);
  return untilUnchanged<SegmentLog>(keys.record, async () => {
    const ownership = new Ownership(link, keys.record);
    const streamId = await link.onRecords<string | null>("read", ["HGET", keys.record, "open"]);
    if (streamId === null) throw new MissingLogError(`The log ${keys.record} is missing.`);
    const stream = keys.stream(streamId);
    const command = scripts.claimLog([keys.record, stream], [...ownership.claimArgs(), streamId, SEAL]);
    const reply = await ownership.write<string[] | "changed" | "missing">(command);
    if (reply === "changed") return reply;
    if (reply === "missing") throw new StoreError("damaged", `The stream ${stream} is missing.`);
    const record = parseLogRecord(keys.record, reply);
    link.epochs.set(keys.record, record.epoch);
    await measure(link, stream, record.open);
    const stage = new Stage(keys, ownership, record.stagedId);
    await stage.clear();
    return new RedisLog(link, keys, ownership, stage, record);
  });
}

/** Fills in the blocks of a frozen segment, which only its last owner knew. */
async function measure(link: Link, stream: string, { baseOffset, endOffset, blocks }: Segment): Promise<void> {
  for (let offset = baseOffset; offset < endOffset; ) {
    const sizes = await link.readStream<(string | number)[]>(scripts.measure([stream], [offset]));
    if (sizes.length === 0) return;
    for (const [entryEnd, bytes] of pairsOf(sizes.map(Number))) {
      addToBlocks(blocks, entryEnd, bytes);
      offset = entryEnd;
    }
  }
}

export async function deleteLog(link: Link, name: string): Promise<void> {
  const keys = link.keys.log(name);
  const readOrNothing = (command: string, key: string): Promise<string[]> =>
    link.onRecords<string[]>("read", [command, key]).catch((error: unknown) => {
      if (error instanceof StoreError && error.failure === "damaged") return [];
      throw error;
    });
  link.epochs.delete(keys.record);
  await untilUnchanged(keys.record, async () => {
    const fields = new Map(pairsOf(await readOrNothing("HGETALL", keys.record)));
    const streamIds = new Set([...streamIdsOf(fields), ...(await readOrNothing("SMEMBERS", keys.streams))]);
    const all = [keys.record, keys.streams, ...Array.from(streamIds, (id) => keys.stream(id))];
    return link.onRecords<"done" | "changed">("write", scripts.deleteLog(all, [fields.get("open") ?? ""]));
  });
}
