import { bodyLimit } from "hono/body-limit";
import { Hono } from "hono/tiny";
import * as z from "zod/mini";
import { fullName, nameParts, parseTableName } from "../base/table-name.ts";
import { MIB } from "../base/units.ts";
import { UserError } from "../base/user-error.ts";
import type { Topic } from "../broker/topic.ts";
import { type Catalog, notFound } from "../catalog/catalog.ts";
import { CATALOG_API } from "../catalog/entries.ts";
import type { LandedTopics } from "../ingest/hosting/landed-topics.ts";
import type { SavedPipelines } from "../ingest/hosting/saved-pipelines.ts";
import type { PipelineReport } from "../ingest/hosting/supervised-job.ts";

export interface TableServices {
  readonly catalog: Catalog;
  readonly topics: LandedTopics;
  readonly pipelines: SavedPipelines;
  readonly holdOf: (topic: string) => Topic["hold"] | undefined;
}

const newPipeline = z.object({
  fileName: z.string(),
  text: z.string(),
  folder: z.string(),
  fullRefresh: z._default(z.boolean(), false),
  replace: z._default(z.boolean(), false),
});

export function catalogRoutes({ catalog, topics, pipelines }: TableServices): Hono {
  const feederOf = (table: string): string | undefined => {
    const [topic, pipeline] = [topics.topicFeeding(table), pipelines.pipelineFeeding(table)];
    if (topic !== undefined) return `Detach it first: korvet topics alter ${topic} --unset delta.table`;
    return pipeline && `Detach it first: korvet pipelines remove ${pipeline}`;
  };
  const routes = new Hono();
  routes.get(`${CATALOG_API}/catalogs`, async (context) => context.json({ catalogs: await catalog.catalogs() }));
  routes.get(`${CATALOG_API}/schemas`, async (context) =>
    context.json({ schemas: await catalog.schemas(onePart(context.req.query("catalog_name"), "catalog_name")) }),
  );
  routes.get(`${CATALOG_API}/tables`, async (context) => {
    const part = (name: string): string => onePart(context.req.query(name), name);
    return context.json({ tables: await catalog.tables(part("catalog_name"), part("schema_name")) });
  });
  routes.get(`${CATALOG_API}/tables/:name`, async (context) => {
    const name = parseTableName(context.req.param("name"));
    const entry = await catalog.table(name);
    if (entry === undefined) throw notFound("table", fullName(name));
    return context.json(entry);
  });
  routes.delete(`${CATALOG_API}/tables/:name`, async (context) => {
    await topics.settled();
    await catalog.dropTable(parseTableName(context.req.param("name")), feederOf);
    return context.json({});
  });
  routes.put("/api/v1/tables/:name", async (context) =>
    context.json(await catalog.ensureTable(parseTableName(context.req.param("name")))),
  );
  return routes;
}

export function pipelineRoutes({ topics, pipelines, holdOf }: TableServices): Hono {
  const withHold = (report: PipelineReport): PipelineReport => {
    const { heldBytes = 0, refusal } = holdOf(report.name) ?? {};
    const problem = [report.problem, refusal?.message].filter(Boolean).join(" ") || undefined;
    return { ...report, gauges: { ...report.gauges, heldBytes }, problem };
  };
  const onError = (): never => {
    throw new UserError("The request is larger than 1 MiB.", "Check that it holds a pipeline file.");
  };
  const routes = new Hono().basePath("/api/v1/pipelines");
  routes.get("/", (context) =>
    context.json({ pipelines: [...topics.reports().map(withHold), ...pipelines.reports()] }),
  );
  routes.put("/:name", bodyLimit({ maxSize: MIB, onError }), async (context) => {
    const name = onePart(context.req.param("name"), "The name of a pipeline");
    const { data } = newPipeline.safeParse(await context.req.json().catch(() => undefined));
    if (!data) throw new UserError("The request is not a pipeline.", "Send JSON with fileName, text and folder.");
    const { replace, ...file } = data;
    return context.json({ name, notices: await pipelines.add(name, file, replace) });
  });
  routes.post("/:name/pause", async (context) => {
    await pipelines.pause(context.req.param("name").toLowerCase());
    return context.json({});
  });
  routes.post("/:name/resume", async (context) => {
    const name = context.req.param("name");
    const isTopic = await topics.restart(name);
    if (!isTopic || pipelines.has(name.toLowerCase())) await pipelines.resume(name.toLowerCase());
    return context.json({});
  });
  routes.delete("/:name", async (context) => {
    await pipelines.remove(context.req.param("name").toLowerCase(), context.req.query("force") === "true");
    return context.json({});
  });
  return routes;
}

function onePart(text: string | undefined, what: string): string {
  const [part, extra] = nameParts(text ?? "") ?? [];
  if (part !== undefined && extra === undefined) return part;
  throw new UserError(`${what} is missing or not valid.`, "Use letters, digits, underscores and dashes.");
}
