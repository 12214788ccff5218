import { createHash } from "node:crypto";
import { inBatches } from "../../base/in-batches.ts";
import type { Pipeline } from "../pipeline.ts";
import type { SinkContext } from "../sink.ts";
import type { Source, SourceContext, Workshop } from "../source.ts";
import { Lane } from "./lane.ts";

/** What a pipeline runs in. */
export type Surroundings = Workshop & Pick<SinkContext, "locateTable" | "localBroker">;

export interface Opened {
  readonly source: Source;
  readonly lanes: readonly Lane[];
}

function contextOf(pipeline: Pipeline, surroundings: Surroundings, signal: AbortSignal): SourceContext {
  const digest = createHash("sha256").update(`${pipeline.destination}\n${pipeline.name}`).digest("hex");
  return { ...surroundings, pipelineId: digest.slice(0, 16), signal };
}

/** Opens source and sink for `use`, and closes them after. Opening writes nothing. */
export async function withOpened<T>(
  pipeline: Pipeline,
  surroundings: Surroundings,
  { signal, fullRefresh }: Pick<SinkContext, "signal" | "fullRefresh">,
  use: (opened: Opened) => Promise<T>,
): Promise<T> {
  const { name: pipelineName, hasManyTables } = pipeline;
  const source = await pipeline.source(contextOf(pipeline, surroundings, signal));
  try {
    const sink = await pipeline.sink({ ...surroundings, pipelineName, hasManyTables, fullRefresh, signal });
    try {
      const lanes = await inBatches(source.tables, 8, async (table) => Lane.open(table, await sink.outlet(table)));
      return await use({ source, lanes });
    } finally {
      await sink.close();
    }
  } finally {
    await source.close();
  }
}

/** Removes what the pipeline made in its source. Its tables stay. */
export async function forgetPipeline(pipeline: Pipeline, surroundings: Surroundings): Promise<void> {
  await pipeline.source.forget?.(contextOf(pipeline, surroundings, new AbortController().signal));
}
