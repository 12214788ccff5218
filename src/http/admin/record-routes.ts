import { finished } from "node:stream/promises";
import type { Context } from "hono";
import pLimit from "p-limit";
import { ApiError } from "../../base/api-error.ts";
import type { Clock } from "../../base/clock.ts";
import { KIB, MIB } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import { Isolation, offsetRanges } from "../../client/offsets.ts";
import { Producer } from "../../client/producer.ts";
import { selectedPartitions } from "../../client/selection.ts";
import { Topic } from "../../client/topic.ts";
import { type ApiEnv, bodyOf, newRoutes, type Routes } from "../routes.ts";
import { type NewRecord, newRecord, recordExport, recordSearch } from "../shapes/records.ts";
import { type Cuts, type Decode, Display } from "./display.ts";
import { csvOf, type PageAt } from "./export.ts";
import type { AsCaller } from "./kafka.ts";
import { readPage } from "./page.ts";
import { Effort, type ReadRecord, walkForward } from "./walk.ts";

const MAX_BROWSING = 4;
const MAX_WAITING = 32;
/** Each holds a page for as long as its client takes to read it. */
const MAX_EXPORTS = 4;
const IN_PAGE: Cuts = { bytes: 2 * KIB, headerBytes: 256, headers: 20 };
const WHOLE: Cuts = { bytes: 2 * MIB, headerBytes: 4 * KIB, headers: 1000 };
const RECORD = "/partitions/:partition/records/:offset";

export function recordRoutes(
  asCaller: AsCaller,
  decoderFor: (context: Context<ApiEnv>) => Decode,
  clock: Clock,
): Routes {
  const inTurn = pLimit(MAX_BROWSING);
  const withTopic = <T>(context: Context<ApiEnv>, work: (topic: Topic) => Promise<T>): Promise<T> =>
    asCaller(context, async (cluster) => work(await Topic.open(cluster, context.req.param("topic") ?? "")));
  const browse: typeof withTopic = async (context, work) => {
    if (inTurn.pendingCount < MAX_WAITING) return inTurn(() => withTopic(context, work));
    throw tooMany("requests for records");
  };
  let exportCount = 0;

  const routes = newRoutes().basePath("/api/v1/topics/:topic");
  routes.post("/records/search", async (context) => {
    const search = await bodyOf(context, recordSearch);
    const display = new Display(IN_PAGE, decoderFor(context), clock);
    return context.json(await browse(context, (topic) => readPage(topic, search, display)));
  });
  routes.post("/records/export", async (context) => {
    const search = await bodyOf(context, recordExport);
    const display = new Display(WHOLE, decoderFor(context), clock);
    const pageAt: PageAt = async (cursor = search.cursor, limit) => {
      const { login } = context.var;
      if (login && !login.caller()) throw new ApiError("UNAUTHENTICATED", "The token is no longer valid.", "Log in.");
      const page = await browse(context, (topic) => readPage(topic, { ...search, cursor, limit }, display));
      const [down] = page.skippedPartitions;
      if (down === undefined) return page;
      throw new ApiError("UNAVAILABLE", `Partition ${down} is down.`, "Try again, or export the others one by one.");
    };
    if (exportCount === MAX_EXPORTS) throw tooMany("exports under way");
    exportCount++;
    const csv = csvOf(pageAt, search.limit);
    const release = (): number => exportCount--;
    // Node.js takes a web stream here, though its types do not say so.
    csv.then((stream) => finished(stream as never, { signal: context.req.raw.signal })).then(release, release);
    const headers = { "Content-Type": "text/csv; charset=utf-8", "Content-Disposition": "attachment" };
    return context.body(await csv, 200, headers);
  });
  routes.get(RECORD, (context) =>
    browse(context, async (topic) => {
      const { partition, record } = await recordAt(topic, context.req.param());
      return context.json(await new Display(WHOLE, decoderFor(context), clock).show(partition, record, new Effort()));
    }),
  );
  routes.get(`${RECORD}/value`, async (context) => {
    const { value } = (await browse(context, (topic) => recordAt(topic, context.req.param()))).record;
    if (value === null) throw new ApiError("VALUE_NOT_FOUND", "The record has no value.", "It is a tombstone.");
    const headers = { "Content-Type": "application/octet-stream", "Content-Disposition": "attachment" };
    return context.body(new Uint8Array(value), 200, headers);
  });
  routes.post("/records", async (context) => {
    const { partition, key, value, headers = [] } = await bodyOf(context, newRecord);
    const record = {
      timestampMs: clock.nowMs(),
      key: bytesOf(key),
      value: bytesOf(value),
      headers: headers.map((header) => ({ key: header.key, value: bytesOf(header.value) })),
    };
    return withTopic(context, async (topic) => {
      selectedPartitions(topic, "partition", partition);
      const producer = await Producer.open(topic, { codec: "none", partition, maxBatchBytes: Infinity });
      await producer.send([record]);
      return context.json(producer.lastBatchAt);
    });
  });
  return routes;
}

const tooMany = (what: string): ApiError =>
  new ApiError("RESOURCE_EXHAUSTED", `This broker has too many ${what}.`, "Try again shortly.");

function bytesOf(payload: NewRecord["key"] = null): Buffer | null {
  if (payload === null) return null;
  return typeof payload === "string" ? Buffer.from(payload) : Buffer.from(payload.base64, "base64");
}

async function recordAt(
  topic: Topic,
  path: { partition: string; offset: string },
): Promise<{ partition: number; record: ReadRecord }> {
  const [partition, offset] = [Number(path.partition), Number(path.offset)];
  if (![path.partition, path.offset].every((text) => /^\d+$/.test(text))) {
    throw new UserError("The partition or the offset is not a whole number.", "Write each in digits.");
  }
  const [range] = await offsetRanges(topic, selectedPartitions(topic, "partition", partition), Isolation.committed);
  if (range && range.startOffset <= offset && offset < range.endOffset) {
    const walk = { topic, partition, effort: new Effort(), width: 1, maxHeaders: WHOLE.headers };
    for await (const { records } of walkForward(walk, offset, offset + 1)) {
      if (records[0]) return { partition, record: records[0] };
    }
  }
  throw new ApiError(
    "RECORD_NOT_FOUND",
    `Partition ${partition} of ${topic.name} has no committed record at offset ${path.offset}.`,
    "It may have expired or been compacted away. Search from that offset to find the next one.",
  );
}
