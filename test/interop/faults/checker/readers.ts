// What consumers and probes were shown along the way.
import { groupBy } from "../../../../src/base/group-by.ts";
import { only, PARTITIONS } from "../history.ts";
import { type Anomaly, type Facts, highestBefore, nameOf } from "./facts.ts";

/** What an assigned consumer has read of a partition is the start of its final read. */
export function* noSkipsOrRewinds({ polls, final, committedValues }: Facts): Generator<Anomaly> {
  for (const [client, own] of groupBy(polls, ({ client }) => client)) {
    const [{ reads }] = own;
    const all = own.flatMap(({ records }) => records);
    if (reads === "group") {
      for (const record of all) {
        if (!committedValues.has(record.value)) yield ["read-but-gone", `${client} read ${nameOf(record)}`];
      }
      continue;
    }
    for (const [partition, records] of groupBy(all, ({ partition }) => partition)) {
      const expected = final[reads].filter((record) => record.partition === partition);
      const at = records.findIndex(({ offset }, at) => offset !== expected[at]?.offset);
      if (at < 0) continue;
      const { offset } = records[at];
      const kind =
        offset <= records[at - 1]?.offset
          ? "poll-rewind"
          : offset > expected[at]?.offset
            ? "poll-skip"
            : "read-but-gone";
      yield [kind, `${client} read ${nameOf(records[at])} after offset ${records[at - 1]?.offset}`];
    }
  }
}

/** No broker gives an end below one that any client had been shown before it was asked. */
export function* endsNeverFall({ history, acknowledged, polls }: Facts): Generator<Anomaly> {
  const probes = only(history, "ends").flatMap(({ ends, ...probe }) => ends.map((end) => ({ ...probe, ...end })));
  const shown = [
    ...probes,
    ...acknowledged.map(({ partition, offset, endMs }) => ({ partition, endMs, end: offset + 1, stable: 0 })),
    ...polls.flatMap(({ records, reads, endMs }) =>
      records.map(({ partition, offset }) => {
        return { partition, endMs, end: offset + 1, stable: reads === "uncommitted" ? 0 : offset + 1 };
      }),
    ),
  ];
  for (const partition of PARTITIONS) {
    const isHere = (each: { partition: number }) => each.partition === partition;
    for (const field of ["end", "stable"] as const) {
      const floorAt = highestBefore(shown.filter(isHere).map((each) => ({ ...each, level: each[field] ?? 0 })));
      for (const { client, startMs, [field]: given } of probes.filter(isHere)) {
        const floor = floorAt(startMs);
        if (given < floor) yield [`${field}-fell`, `${client} got ${partition}:${given}, not ${floor}, at ${startMs}`];
      }
    }
  }
}
