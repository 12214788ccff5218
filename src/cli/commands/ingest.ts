import { CatalogClient } from "../../catalog/catalog-client.ts";
import { readPipeline } from "../../ingest/definition/read-pipeline.ts";
import { planPipeline } from "../../ingest/engine/plan.ts";
import { PipelineRun } from "../../ingest/engine/run.ts";
import type { RunStatus } from "../../ingest/engine/status.ts";
import { machineWith } from "../../ingest/machine.ts";
import type { Pipeline } from "../../ingest/pipeline.ts";
import type { Surroundings } from "../../ingest/source.ts";
import { commandAccess } from "../command-access.ts";
import { kafkaTarget } from "../kafka-target.ts";
import { localApi, localSettings } from "../local-server.ts";
import { report } from "../output.ts";
import { readPipelineText } from "../pipeline-text.ts";
import { printable } from "../printable.ts";
import { duration, grouped, progressLine } from "../progress-line.ts";
import { showProgress, tell, terminalLog } from "../terminal-log.ts";
import { withWorkshop } from "../workshop.ts";

interface IngestOptions {
  readonly config?: string;
  readonly once?: boolean;
  readonly plan?: boolean;
  readonly fullRefresh?: boolean;
  readonly json?: boolean;
}

const PATIENCE_MS = 10 * 60_000;
// Under `npm exec`, one Ctrl-C arrives twice.
const ECHO_MS = 500;

export async function ingest(file: string, options: IngestOptions): Promise<void> {
  const settings = await localSettings(options.config);
  const text = await readPipelineText(file);
  const { pipeline, notices } = await readPipeline({ fileName: file, text, machine: machineWith(process.env) });
  for (const notice of notices) tell(`Note: ${notice}`);

  await withWorkshop(settings.pipelines, terminalLog, async (workshop) => {
    const surroundings: Surroundings = {
      ...workshop,
      access: commandAccess(new CatalogClient(localApi(settings)).access, settings),
      localBroker: () => kafkaTarget({ config: options.config }),
    };
    if (!options.plan) return run(pipeline, surroundings, options);
    const { facts, lines } = await planPipeline(pipeline, surroundings, options.fullRefresh ?? false);
    report(options, facts, `${lines.join("\n").trimEnd().split("\n").map(printable).join("\n")}\n`);
  });
}

async function run(pipeline: Pipeline, surroundings: Surroundings, options: IngestOptions): Promise<void> {
  const { once, fullRefresh } = options;
  const running = new PipelineRun(pipeline, surroundings, {
    once,
    fullRefresh,
    patienceMs: PATIENCE_MS,
    mustOpenAtOnce: true,
  });
  const startedMs = Date.now();
  const stopListening = onInterrupt(() => running.stop());
  const stopShowing = showProgress(() => progressLine(running.status, Date.now() - startedMs));
  try {
    await running.run();
  } finally {
    stopShowing();
    stopListening();
  }

  const { status } = running;
  const elapsedMs = Date.now() - startedMs;
  const tables = status.tables.map((table) => ({ ...table, position: undefined }));
  if (options.json) report(options, { outcome: status.phase, ...status.written, seconds: elapsedMs / 1000, tables });
  else tell(summary(status, elapsedMs));
  // A script must not take a load that was cut short for a finished one.
  if (status.phase === "stopped" && (once || status.load)) process.exitCode = 130;
}

/** The first signal asks the run to stop. Another ends the process, which loses nothing either. */
function onInterrupt(stop: () => void): () => void {
  let firstMs: number | undefined;
  const listener = (): void => {
    firstMs ??= Date.now();
    if (Date.now() - firstMs > ECHO_MS) process.exit(130);
    stop();
  };
  process.on("SIGINT", listener).on("SIGTERM", listener);
  return () => process.off("SIGINT", listener).off("SIGTERM", listener);
}

function summary({ phase, written, load, tables }: RunStatus, elapsedMs: number): string {
  const where = tables.length === 1 ? tables[0]?.destination : `${tables.length} tables`;
  if (phase === "stopped" && load)
    return `Stopped before the load of ${where} was committed. Nothing in it has changed.`;
  const rate = `${grouped((written.rows * 1000) / elapsedMs)} rows/s`;
  const lines = [
    `Wrote ${grouped(written.rows)} ${written.rows === 1 ? "row" : "rows"} to ${where} in ${duration(elapsedMs)} (${rate}).`,
  ];
  if (written.rescued > 0) {
    const malformed = written.malformed > 0 ? `; ${grouped(written.malformed)} of them could not be parsed at all` : "";
    lines.push(`${grouped(written.rescued)} did not fit the columns, and are kept in _rescued_data${malformed}.`);
  }
  return lines.join("\n");
}
