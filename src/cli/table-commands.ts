// The commands that fill and query Delta tables.

import { type Command, Option } from "commander";
import { apiCommand } from "./client-options.ts";
import { examples, JSON_OPTION } from "./help.ts";

export function addTableCommands(program: Command): void {
  apiCommand(
    program,
    "ingest <file>",
    "Run a pipeline in the foreground",
    "korvet ingest orders.yaml --plan",
    "DB_PASSWORD=... korvet ingest orders.yaml --once",
  )
    .option("--once", "stop at the ends seen at the start, rather than wait for more")
    .option("--plan", "print what a run would do, and write nothing")
    .option("--full-refresh", "read everything again, and swap it in with one commit")
    .option(...JSON_OPTION)
    .action(async (file, options) => (await import("./commands/ingest.ts")).ingest(file, options));

  apiCommand(
    program,
    "sql <statement>",
    "Query tables and files, and manage the catalog; - reads a script from stdin",
    'korvet sql "SELECT page, count(*) FROM main.default.clicks GROUP BY page"',
    "korvet sql --csv \"SELECT * FROM delta.'./lake/orders'\" > orders.csv",
    'korvet sql "GRANT SELECT ON TABLE clicks TO analysts"',
    "korvet sql - < setup.sql",
  )
    .addOption(new Option("--format <format>", "how to print rows").choices(["table", "csv", "json"]).default("table"))
    .addOption(new Option(...JSON_OPTION).conflicts("format"))
    .addOption(new Option("--csv", "print CSV").conflicts(["format", "json"]))
    .action(async (statement, options) => (await import("./commands/sql.ts")).sql(statement, options));

  addPipelineCommands(program.command("pipelines").description("List, add, pause and remove the server's pipelines"));
}

function addPipelineCommands(pipelines: Command): void {
  const load = (): Promise<typeof import("./commands/pipelines.ts")> => import("./commands/pipelines.ts");
  pipelines.addHelpText("after", examples("korvet pipelines add orders.yaml", "korvet pipelines list"));

  apiCommand(pipelines, "list", "Show how each pipeline and each landed topic is doing", "korvet pipelines list")
    .option(...JSON_OPTION)
    .action(async (options) => (await load()).list(options));
  apiCommand(pipelines, "add <file>", "Have the server run a pipeline file", "korvet pipelines add orders.yaml")
    .option("--name <name>", "what to call it (default: the file's name)")
    .option("--replace", "take the place of the pipeline of that name")
    .option("--full-refresh", "read everything again, and swap it in with one commit")
    .action(async (file, options) => (await load()).add(file, options));
  apiCommand(pipelines, "pause <name>", "Stop a pipeline until it is resumed", "korvet pipelines pause orders").action(
    async (name, options) => (await load()).pause(name, options),
  );
  apiCommand(
    pipelines,
    "resume <name>",
    "Start a pipeline that is paused or has stopped, or run a finished load again",
    "korvet pipelines resume orders",
  ).action(async (name, options) => (await load()).resume(name, options));
  apiCommand(
    pipelines,
    "remove <name>",
    "Stop a pipeline for good, and drop its replication slot; its table stays",
    "korvet pipelines remove orders",
  )
    .option("--force", "remove it even if its source cannot be reached to drop the slot")
    .action(async (name, options) => (await load()).remove(name, options));
}
