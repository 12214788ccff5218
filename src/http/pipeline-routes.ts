import * as z from "zod/mini";
import { nameParts } from "../base/table-name.ts";
import { UserError } from "../base/user-error.ts";
import type { Hold } from "../broker/topic.ts";
import type { LandedTopics } from "../ingest/hosting/landed-topics.ts";
import { mayControl } from "../ingest/hosting/owners.ts";
import type { SavedPipelines } from "../ingest/hosting/saved-pipelines.ts";
import type { PipelineReport } from "../ingest/hosting/supervised-job.ts";
import { bodyOf, flag, newRoutes, type Routes } from "./routes.ts";

interface PipelineServices {
  readonly topics: LandedTopics;
  readonly pipelines: SavedPipelines;
  readonly holds: () => Promise<ReadonlyMap<string, Hold>>;
}

export const newPipeline = z.strictObject({
  fileName: z.string().check(z.maxLength(4096)),
  text: z.string(),
  folder: z.optional(z.string()),
  fullRefresh: z._default(z.boolean(), false),
  replace: z._default(z.boolean(), false),
});

/** A user sees and controls its own pipelines and landed topics, and an admin all. */
export function pipelineRoutes({ topics, pipelines, holds }: PipelineServices): Routes {
  const withHold = (report: PipelineReport, hold: Hold | undefined): PipelineReport => {
    const { heldBytes = 0, refusal } = hold ?? {};
    const problem = [report.problem, refusal?.message].filter(Boolean).join(" ") || undefined;
    return { ...report, gauges: { ...report.gauges, heldBytes }, problem };
  };
  const routes = newRoutes().basePath("/api/v1/pipelines");
  routes.get("/", async (context) => {
    const { caller } = context.var;
    const [landed, files, held] = await Promise.all([topics.reports(caller), pipelines.reports(caller), holds()]);
    return context.json({ pipelines: [...landed.map((report) => withHold(report, held.get(report.name))), ...files] });
  });
  routes.put("/:name", async (context) => {
    const name = checkedName(context.req.param("name"));
    const { replace, ...file } = await bodyOf(context, newPipeline);
    return context.json({ name, notices: await pipelines.add(context.var.caller, name, file, replace) });
  });
  routes.post("/:name/pause", async (context) => {
    await pipelines.pause(context.var.caller, context.req.param("name").toLowerCase());
    return context.json({});
  });
  routes.post("/:name/resume", async (context) => {
    const [{ caller }, topic] = [context.var, context.req.param("name")];
    const name = topic.toLowerCase();
    // A topic and a file may have one name, and two owners.
    const [hasTopic, hasFile] = [topics.ownerOf(topic), pipelines.ownerOf(name)].map(
      (owner) => owner && mayControl(caller, owner),
    );
    if (hasTopic || !hasFile) await topics.restart(caller, topic);
    if (hasFile || !hasTopic) await pipelines.resume(caller, name);
    return context.json({});
  });
  routes.delete("/:name", async (context) => {
    await pipelines.remove(context.var.caller, context.req.param("name").toLowerCase(), flag(context, "force"));
    return context.json({});
  });
  return routes;
}

function checkedName(text: string): string {
  const [part, extra] = nameParts(text) ?? [];
  if (part !== undefined && extra === undefined) return part;
  throw new UserError("The name of a pipeline is not valid.", "Use letters, digits, underscores and dashes.");
}
