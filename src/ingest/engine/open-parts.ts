import { createHash } from "node:crypto";
import { inBatches } from "../../base/in-batches.ts";
import type { Pipeline } from "../pipeline.ts";
import type { SinkContext } from "../sink.ts";
import type { Source, SourceContext, Surroundings } from "../source.ts";
import { Lane } from "./lane.ts";

export interface Opened {
  readonly source: Source;
  readonly lanes: readonly Lane[];
}

function contextOf(pipeline: Pipeline, surroundings: Surroundings, signal: AbortSignal): SourceContext {
  const names = [surroundings.realm, pipeline.destination, pipeline.name].filter(Boolean);
  const digest = createHash("sha256").update(names.join("\n")).digest("hex");
  return { ...surroundings, pipelineId: digest.slice(0, 16), signal };
}

/**
 * Opens sink and source for `use`, and closes them after. Opening writes nothing. The sink comes first, so that no
 * source is dialled for a user who may not write.
 */
export async function withOpened<T>(
  pipeline: Pipeline,
  surroundings: Surroundings,
  { signal, fullRefresh }: Pick<SinkContext, "signal" | "fullRefresh">,
  use: (opened: Opened) => Promise<T>,
): Promise<T> {
  const { name: pipelineName, hasManyTables } = pipeline;
  const { tableNames } = pipeline.source;
  const sink = await pipeline.sink({ ...surroundings, pipelineName, hasManyTables, tableNames, fullRefresh, signal });
  try {
    const source = await pipeline.source(contextOf(pipeline, surroundings, signal));
    try {
      const lanes = await inBatches(source.tables, 8, async (table) =>
        Lane.open(table, await sink.outlet(table), surroundings.clock),
      );
      return await use({ source, lanes });
    } finally {
      await source.close();
    }
  } finally {
    await sink.close();
  }
}

/** Removes what the pipeline made in its source. Its tables stay. */
export async function forgetPipeline(pipeline: Pipeline, surroundings: Surroundings): Promise<void> {
  await pipeline.source.forget?.(contextOf(pipeline, surroundings, new AbortController().signal));
}
