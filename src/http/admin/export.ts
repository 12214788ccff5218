import { csvField } from "../../base/csv-field.ts";
import type { Datum, RecordPage, ShownRecord } from "../shapes/records.ts";

const TITLES = "partition,offset,timestamp,key,value,headers,key_format,value_format,is_cut\r\n";
const PAGE_RECORDS = 500;

export type PageAt = (cursor: string | undefined, limit: number) => Promise<RecordPage>;

/** Reads a page at a time, as the client takes them. A failure after the first breaks the connection. */
export async function csvOf(pageAt: PageAt, limit: number): Promise<ReadableStream<Uint8Array>> {
  let left = limit;
  const next = (cursor?: string): Promise<RecordPage> => pageAt(cursor, Math.min(left, PAGE_RECORDS));
  let page = await next();
  let head = TITLES;
  return new ReadableStream({
    async pull(controller) {
      // Something must be queued, or the stream is not pulled again.
      if (head === "")
        do page = await next(page.next);
        while (page.records.length === 0 && page.remaining > 0);
      controller.enqueue(Buffer.from(head + page.records.map(rowOf).join("")));
      head = "";
      left -= page.records.length;
      if (left === 0 || page.remaining === 0) controller.close();
    },
  });
}

function rowOf({ partition, offset, timestampMs, key, value, headers, headerCount }: ShownRecord): string {
  const plain = (datum: Datum | null): unknown => (datum?.format === "binary" ? { base64: datum.text } : datum?.text);
  const pairs = headers.map((header) => ({ key: header.key, value: plain(header.value) ?? null }));
  const data = [key, value, ...headers.map((header) => header.value)];
  const isCut = headerCount > headers.length || data.some((datum) => datum?.isCut);
  const time = timestampMs < 0 ? null : new Date(timestampMs).toJSON();
  const texts = [
    time,
    key?.text,
    value?.text,
    pairs.length > 0 ? JSON.stringify(pairs) : null,
    key?.format,
    value?.format,
  ];
  return `${[partition, offset, ...texts.map((text) => csvField(text ?? null, true)), isCut].join(",")}\r\n`;
}
