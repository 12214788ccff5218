import type { AcceptedLoss } from "../../broker/rollbacks/acceptance.ts";
import { reusedCount } from "../../broker/rollbacks/loss.ts";
import { apiOf } from "../local-server.ts";
import { count, note, report, table } from "../output.ts";

interface Options {
  readonly partition?: number;
  readonly config?: string;
  readonly json?: boolean;
}

export async function acceptLoss(topic: string, options: Options): Promise<void> {
  const { partition } = options;
  const api = await apiOf(options);
  const reply = await api.call<{ accepted: AcceptedLoss[] }>("POST", "/api/v1/losses/accept", { topic, partition });
  const losses = reply.accepted.map((loss) => ({
    partition: loss.partition,
    fromOffset: loss.fromOffset,
    toOffset: loss.toOffset,
    lost: loss.toOffset - loss.fromOffset,
    reused: reusedCount(loss),
    nextOffset: loss.nextOffset ?? null,
    abortedFrom: loss.abortedFrom,
  }));
  const rows = losses.map(({ partition, fromOffset, toOffset, lost, reused, nextOffset }) => {
    return [partition, lost > 0 ? `${fromOffset}-${toOffset - 1}` : null, lost, reused, nextOffset];
  });
  report(
    options,
    losses,
    ...(rows.length > 0 ? [table(["partition", "offsets", "lost", "reused", "next"], rows)] : []),
  );

  const place = `${partition === undefined ? "" : `partition ${partition} of `}topic ${topic}`;
  const total = losses.reduce((sum, { lost }) => sum + lost, 0);
  note(
    rows.length > 0 ? `Accepted the loss of ${count(total, "offset")} in ${place}.` : `Nothing is held in ${place}.`,
  );
  for (const loss of losses) {
    for (const offset of loss.abortedFrom) {
      note(
        `Aborted the transaction that begins at offset ${offset} of partition ${loss.partition}, as its end was lost.`,
      );
    }
  }
  if (losses.some(({ reused }) => reused > 0)) {
    note("Some offsets had been used again before the loss was seen. Consumers may have skipped the records there.");
  }
}
