import { Command } from "commander";
import { VERSION } from "./version.ts";

/** The commands and their options. Each action imports its code when it runs, so that a command loads only its own. */
export function createProgram(): Command {
  const program = new Command("korvet").description("A Kafka-compatible streaming server").version(VERSION);
  program
    .command("serve")
    .description("Run the server")
    .option("--config <file>", "YAML settings; KORVET_* variables override them")
    .action(async (options: { config?: string }) => (await import("./serve.ts")).serve(options));
  return program;
}
