import { expect, onTestFinished } from "vitest";
import { korvet } from "../support/korvet-server.ts";

/** Ways to run the built command. `options` gives the arguments that every run gets, such as the server's address. */
export function commandWith(options: () => string[]) {
  const argumentsOf = (line: string | string[]) => [...(Array.isArray(line) ? line : line.split(" ")), ...options()];

  async function run(line: string | string[], input: string | Buffer = "", exitCode = 0) {
    const program = korvet(argumentsOf(line), { input });
    expect(await program.exited, program.stderr).toBe(exitCode);
    return program;
  }

  return {
    run,
    /** Leaves it running, with stdin open. */
    start: (line: string) => {
      const program = korvet(argumentsOf(line));
      onTestFinished(() => program.stop("SIGKILL").then(() => {}));
      return program;
    },
    /** Each line of its output, parsed. */
    json: async (line: string) => {
      const lines = (await run(`${line} --json`)).stdout.split("\n").slice(0, -1);
      return lines.map((text) => JSON.parse(text));
    },
    /** Its stderr, which must hold a cause and a fix and nothing else. */
    failure: async (line: string | string[], input = "") => {
      const { stdout, stderr } = await run(line, input, 1);
      expect(stdout).toBe("");
      expect(stderr).toMatch(/^Error: .+\nFix: .+\n$/);
      return stderr;
    },
  };
}
