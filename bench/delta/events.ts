// Topics of JSON events, which ../broker/load/events.go makes.
import { randomUUID } from "node:crypto";
import { type Job, load } from "../broker/load.ts";
import type { Expected } from "./contest.ts";

/** The types that Korvet infers. */
export const EVENT_SCHEMA =
  "id BIGINT, session STRING, action STRING, url STRING, price DOUBLE, quantity BIGINT, mobile BOOLEAN, sent_at STRING";

export async function newTopic({ bootstrap }: { bootstrap: string }, partitions: number, records: number) {
  const topic = `events-${randomUUID()}`;
  const job: Job = { bootstrap, topic, partitions, records, recordBytes: 0, batchBytes: 65_536, codec: "none" };
  await load("create", job);
  return job;
}

/** From the figures of the client that sent the events. */
export function expectedEvents(
  { partitions }: Job,
  { records, ids, numbers, texts }: Record<string, number>,
): Expected {
  const weighted = (value: string) => `sum(CAST(${value} AS bigint) * (id % 100 + 1))`;
  const sql = `SELECT count(*) AS n, sum(id) AS ids,
      ${weighted("round(price * 100) + quantity + CASE WHEN mobile THEN 1 ELSE 0 END")} AS numbers,
      ${weighted("length(_key) + ascii(session) + length(action) + length(url) + length(sent_at)")} AS texts,
      count(CASE WHEN id = _offset * ${partitions} + _partition THEN _timestamp END) AS in_place
    FROM t`;
  return { sql, sums: { n: records, ids, numbers, texts, in_place: records } };
}
