import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import { KAFKA_VERSION } from "../../test/interop/tools/kafka-server.ts";
import { run } from "../../test/support/program.ts";
import { describeMachine } from "../machine.ts";
import { chart } from "./chart.ts";
import { CHART, figuresPage, resultsPage } from "./page.ts";
import { PART_NAMES, type Part, runPart, savedIn } from "./parts.ts";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const GENERATED = /(?<=<!-- Written by npm run bench -->\n).*(?=<!-- End of what it writes -->)/s;

interface Plan {
  quick?: boolean;
  only?: Part[];
  saved?: boolean;
  write?: boolean;
}

async function describeRun() {
  const [machine] = await describeMachine();
  const [java] = (await run("java", ["--version"])).split("\n");
  return `${machine}\n- Korvet on Node.js ${process.versions.node}. Kafka ${KAFKA_VERSION} and Spark on ${java}.\n`;
}

function rewrite(page: string, generated: string) {
  const path = join(ROOT, "docs", page);
  const text = readFileSync(path, "utf8");
  if (!GENERATED.test(text)) throw new Error(`${path} has lost the comments between which the benchmark writes.`);
  writeFileSync(
    path,
    text.replace(GENERATED, () => `\n${generated}\n\n`),
  );
}

async function action({ quick = false, only, saved: measuresNothing, write }: Plan) {
  const folder = join(ROOT, ".cache", quick ? "bench-quick" : "bench");
  const notes = join(folder, "machine.md");
  if (!only && !measuresNothing) rmSync(folder, { recursive: true, force: true });
  if (mkdirSync(folder, { recursive: true })) writeFileSync(notes, await describeRun());
  else if (only) appendFileSync(notes, `- Measured in a later run than the rest: ${only.join(", ")}.\n`);

  const failed: Part[] = [];
  for (const part of only ?? (measuresNothing ? [] : PART_NAMES)) {
    if (!(await runPart(part, folder, quick))) failed.push(part);
  }

  const saved = savedIn(folder);
  const page = resultsPage(saved, readFileSync(notes, "utf8").trim());
  console.log(page);
  writeFileSync(join(write ? join(ROOT, "docs") : folder, CHART), chart(saved));
  if (write) {
    rewrite("performance.md", page);
    rewrite("performance-figures.md", figuresPage(saved));
  }
  console.error(`\nEach turn's figures are in ${folder}.`);
  if (failed.length > 0) {
    console.error(`FAILED: ${failed.join(", ")}. Run again with --only ${failed.join(" ")}, which keeps the rest.`);
    process.exitCode = 1;
  }
}

export const bars = new Command("bars")
  .description("Every bar that Korvet aims at, as a table and a chart; runs when no name is given")
  .option("--quick", "tiny, cold turns: a check, not a result")
  .addOption(new Option("--only <parts...>", "measure these again, and keep the other figures").choices(PART_NAMES))
  .addOption(new Option("--saved", "measure nothing, and show the last run's figures").conflicts("only"))
  .addOption(new Option("--write", "put the tables and the chart in docs/").conflicts("quick"))
  .action(action);
