import type { Clock } from "../../base/clock.ts";
import type { Batch, Stream } from "../source.ts";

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

// While there is a backlog, a sink that waited for full batches would leave a core idle.
const BACKLOG_FLUSH_MS = 1000;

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
    let hadBacklog = stream.isCaughtUp === false;
    const nextDueMs = (): number => clock.nowMs() + (hadBacklog ? Math.min(flushMs, BACKLOG_FLUSH_MS) : flushMs);
    for (let dueAtMs = nextDueMs(); ; ) {
      const gathered = await stream.gather();
      const isLast = gathered === "ended" || isStopping();
      const endsBacklog = hadBacklog && stream.isCaughtUp;
      const isDue = sink === "idle" && (isHurried() || clock.nowMs() >= dueAtMs);
      if (gathered === "more" && !isLast && !isDue && !endsBacklog && sink !== "failed") continue;

      hadBacklog = (hadBacklog || gathered === "full") && stream.isCaughtUp === false;
      await storing;
      dueAtMs = nextDueMs();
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
