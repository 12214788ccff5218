import type { Clock } from "../../base/clock.ts";
import type { Batch, Stream } from "../source.ts";
import { Cadence } from "./cadence.ts";

interface PumpParts {
  readonly clock: Clock;
  readonly flushMs: number;
  readonly isStopping: () => boolean;
  /** Whether a commit has been asked for since the last call. */
  readonly isHurried: () => boolean;
  readonly store: (batch: Batch) => Promise<void>;
  /** Called when all that was taken is stored. */
  readonly onStored: () => Promise<void>;
}

/**
 * Moves a stream's batches to `store` until the stream ends or the run is stopping. The next batch grows while the
 * last is stored, so a slow sink makes for fewer and larger commits.
 */
export async function pump(stream: Stream, parts: PumpParts): Promise<"finished" | "stopped"> {
  const { clock, flushMs, isStopping, isHurried, store, onStored } = parts;
  let storing = Promise.resolve();
  let sink = "idle" as "idle" | "busy" | "failed";

  async function storeAll(batches: readonly Batch[]): Promise<void> {
    try {
      for (const batch of batches) await store(batch);
    } finally {
      await Promise.all(batches.map(({ rows }) => rows.release()));
    }
    await onStored();
  }

  try {
    for (const cadence = new Cadence(stream, clock, flushMs); ; ) {
      const gathered = await stream.gather();
      const isLast = gathered === "ended" || isStopping();
      const isDue = sink === "idle" && (isHurried() || cadence.isIntervalOver);
      if (gathered === "more" && !isLast && !isDue && !cadence.hasBacklogEnded && sink !== "failed") continue;

      await storing;
      cadence.restart(gathered === "full");
      storing = storeAll(await stream.take());
      sink = "busy";
      storing.then(
        () => (sink = "idle"),
        () => (sink = "failed"),
      );
      if (isLast) return gathered === "ended" ? "finished" : "stopped";
    }
  } finally {
    await storing;
  }
}
