import type { RecordPage, RecordSearch, ShownRecord } from "../../../src/http/shapes/records.ts";
import { call, url } from "../../api/http.ts";

export type Selection = Pick<RecordSearch, "partition" | "direction" | "from" | "filter">;

export const PAGE_LENGTH = 50;
const SEARCH_MS = 2000;

const search = (topic: string, request: RecordSearch, signal: AbortSignal): Promise<RecordPage> =>
  call("POST", url`api/v1/topics/${topic}/records/search`, request, signal);

/** The server ends a page after a bounded effort. With a filter, this asks again for a while, to fill it. */
export async function readPage(topic: string, request: RecordSearch, signal: AbortSignal): Promise<RecordPage> {
  const deadlineMs = Date.now() + SEARCH_MS;
  let page = await search(topic, { ...request, limit: PAGE_LENGTH }, signal);
  while (request.filter && page.records.length < PAGE_LENGTH && page.remaining > 0 && Date.now() < deadlineMs) {
    const more = await search(
      topic,
      { ...request, cursor: page.next, limit: PAGE_LENGTH - page.records.length },
      signal,
    );
    page = {
      ...more,
      start: page.start,
      records: [...page.records, ...more.records],
      scanned: page.scanned + more.scanned,
    };
  }
  return page;
}

/** The newest records, given those of a moment ago. `start` is where the next call goes on. */
export async function readTail(
  topic: string,
  { partition, filter }: Selection,
  last: RecordPage | undefined,
  signal: AbortSignal,
): Promise<RecordPage> {
  if (last) {
    const news = await readPage(topic, { partition, filter, direction: "forward", cursor: last.start }, signal);
    const records = [...news.records.toReversed(), ...last.records].slice(0, PAGE_LENGTH);
    if (news.remaining === 0) return { ...news, records, start: news.next };
  }
  // More has come than a page holds, so this jumps to the end.
  return readPage(topic, { partition, filter }, signal);
}

export const placeOf = ({ partition, offset }: ShownRecord): string => `${partition}/${offset}`;
