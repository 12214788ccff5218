import { afterAll, beforeAll, expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.ts";
import { KorvetServer, korvet } from "../support/korvet-server.ts";
import { inThisProcess } from "./command.ts";
import { testEverydayCommands } from "./everyday-commands.ts";

let server: KorvetServer;
beforeAll(async () => {
  server = await KorvetServer.start({ KORVET_GROUPS_INITIAL_REBALANCE_DELAY_MS: "0" });
});
afterAll(() => server.remove());

// The interop suite runs each of them in a process of its own.
testEverydayCommands(() => server.bootstrap, inThisProcess);

test("without --bootstrap-server, a command finds the configured server", async () => {
  const program = korvet(["produce", "local"], { env: server.env, input: "a\n" });
  expect([await program.exited, program.stderr]).toEqual([0, "Wrote 1 record to local.\n"]);
});

test("every command's help has an example", () => {
  const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
  const commands = withDescendants(createProgram());
  expect(commands).toHaveLength(47);
  for (const command of commands) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Example:\\n.*\\b${command.name()}\\b`));
  }
});
