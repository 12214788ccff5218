import { parse } from "node:path";
import type { PipelineReport } from "../../ingest/hosting/supervised-job.ts";
import { isOnThisMachine } from "../command-access.ts";
import { apiOf, localApi, localSettings } from "../local-server.ts";
import { compareText, note, report, table, toSeconds } from "../output.ts";
import { readPipelineText } from "../pipeline-text.ts";
import { printable } from "../printable.ts";
import { gaugesInWords } from "../progress-line.ts";

interface ServerOptions {
  readonly config?: string;
}

const PIPELINES = "/api/v1/pipelines";
const pathOf = (name: string): string => `${PIPELINES}/${encodeURIComponent(name)}`;

export async function list(options: ServerOptions & { json?: boolean }): Promise<void> {
  const { pipelines } = await (await apiOf(options)).call<{ pipelines: PipelineReport[] }>("GET", PIPELINES);
  pipelines.sort((a, b) => compareText(a.name, b.name));
  const titles = [
    "name",
    "kind",
    "owner",
    "destination",
    "state",
    "rows",
    "rescued",
    "malformed",
    "last-commit",
    "now",
  ];
  const rows = pipelines.map((line) => [
    line.name,
    line.kind,
    line.owner,
    line.destination,
    line.state,
    line.rows,
    line.rescued,
    line.malformed,
    toSeconds(line.lastCommitAt),
    gaugesInWords(line.gauges).join(", ") || null,
  ]);
  const problems = pipelines.flatMap(({ name, problem }) => (problem ? `${printable(`${name}: ${problem}`)}\n` : []));
  report(options, pipelines, table(titles, rows), ...problems);
}

export async function add(
  file: string,
  options: ServerOptions & { name?: string; replace?: boolean; fullRefresh?: boolean },
): Promise<void> {
  const { replace, fullRefresh, name: asked = parse(file).name.replace(/[^\w-]+/g, "-") } = options;
  const settings = await localSettings(options.config);
  const folder = isOnThisMachine(settings) ? process.cwd() : undefined;
  const body = { fileName: file, text: await readPipelineText(file), folder, replace, fullRefresh };
  const api = localApi(settings);
  const { name, notices } = await api.call<{ name: string; notices: string[] }>("PUT", pathOf(asked), body);
  for (const notice of notices) note(`Note: ${notice}`);
  note(`Added pipeline ${name}. \`korvet pipelines list\` shows how it is doing.`);
}

export async function pause(name: string, options: ServerOptions): Promise<void> {
  await (await apiOf(options)).call("POST", `${pathOf(name)}/pause`);
  note(`Paused pipeline ${name}.`);
}

export async function resume(name: string, options: ServerOptions): Promise<void> {
  await (await apiOf(options)).call("POST", `${pathOf(name)}/resume`);
  note(`Resumed pipeline ${name}.`);
}

export async function remove(name: string, options: ServerOptions & { force?: boolean }): Promise<void> {
  await (await apiOf(options)).call("DELETE", `${pathOf(name)}?force=${Boolean(options.force)}`);
  note(`Removed pipeline ${name}. Its table stays.`);
}
