import { availableParallelism, tmpdir } from "node:os";
import { systemClock as clock } from "../base/clock.ts";
import type { Logger } from "../base/logger.ts";
import { MIB } from "../base/units.ts";
import { Duck } from "../delta/duck.ts";
import type { Workshop } from "../ingest/source.ts";
import { objectOpener } from "../objects/open.ts";

const DEFAULT_MEMORY_BYTES = Math.min(Math.max(availableParallelism(), 2), 16) * 128 * MIB;

/** Opens DuckDB and object storage for `use`, and removes the scratch folder after. */
export async function withWorkshop<T>(
  memoryBytes: number | undefined,
  logger: Logger,
  use: (workshop: Workshop) => Promise<T>,
): Promise<T> {
  const duck = await Duck.open({ scratchDir: tmpdir(), memoryBytes: memoryBytes ?? DEFAULT_MEMORY_BYTES });
  try {
    return await use({ duck, openObjects: objectOpener(process.env), clock, logger });
  } finally {
    await duck.close();
  }
}
