import { writeFileSync } from "node:fs";
import { Command, Option } from "commander";
import { type Defer, withCleanUp } from "./clean-up.ts";
import { describeMachine } from "./machine.ts";
import { table } from "./report.ts";
import type { Results } from "./rounds.ts";

/** What a benchmark measured, by the title of each workload. */
export type Figures = Record<string, Results>;

export interface Stage {
  defer: Defer;
  /** Prints a workload's table, and saves its figures. */
  report: (title: string, results: Results) => void;
}

interface Benchmark<Plan> {
  /** The label of each figure that the tables show. */
  measures: Record<string, string>;
  /** The options that `--quick` stands for. */
  quick: Partial<Plan>;
  /** Items of a Markdown list. */
  method: (plan: Plan) => string[];
  contest: (stage: Stage, plan: Plan) => Promise<void>;
}

/** A command that prints the machine, its method, and a table for each workload. */
export function benchmark<Plan>(name: string, { measures, quick, method, contest }: Benchmark<Plan>) {
  return new Command(name)
    .addOption(new Option("--quick", "tiny, cold turns: a check, not a result").implies(quick))
    .option("--save <file>", "write each turn's figures there too, as JSON")
    .action(async (plan: Plan & { save?: string }) => {
      const figures: Figures = {};
      function report(title: string, results: Results) {
        figures[title] = results;
        if (plan.save) writeFileSync(plan.save, JSON.stringify(figures));
        console.log(`\n### ${title}\n\n${table(measures, results)}`);
      }
      const lines = [...(await describeMachine()), ...method(plan), "- Figures are medians (lowest to highest)."];
      console.log(lines.join("\n"));
      await withCleanUp((defer) => contest({ defer, report }, plan));
    });
}
