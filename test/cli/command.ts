import { Readable } from "node:stream";
import { expect, onTestFinished, vi } from "vitest";
import { describeFailure } from "../../src/cli/failure.ts";
import { createProgram } from "../../src/cli/program.ts";
import { korvet } from "../support/korvet-server.ts";

type Given = { input?: string | Buffer; env?: Record<string, string> };

/** Runs the built command to its end. */
export async function inOwnProcess(args: string[], { input = "", env }: Given = {}) {
  const program = korvet(args, { input, env });
  return { code: await program.exited, stdout: program.stdout, stderr: program.stderr };
}

/** The same, one at a time, for a test that is not about the process: most commands cost more to start than to run. */
export async function inThisProcess(args: string[], { input = "", env = {} }: Given = {}) {
  const written = { stdout: [], stderr: [] };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const spies = [
    vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(input)]) as never),
    vi.spyOn(process.stdout, "on").mockReturnThis(),
    ...Object.entries(written).map(([name, chunks]) =>
      vi.spyOn(process[name], "write").mockImplementation((chunk: string | Buffer, done?: () => void) => {
        chunks.push(Buffer.from(chunk));
        done?.();
        return true;
      }),
    ),
  ];
  const failure = await createProgram()
    .parseAsync(args, { from: "user" })
    .then(() => "", describeFailure);
  for (const spy of spies) spy.mockRestore();
  vi.unstubAllEnvs();
  const [stdout, stderr] = Object.values(written).map((chunks) => String(Buffer.concat(chunks)));
  return { code: failure ? 1 : 0, stdout, stderr: stderr + failure, failure };
}

/** Ways to run the command. `options` gives the arguments that every run gets, such as the server's address. */
export function commandWith(options: () => string[], execute = inOwnProcess) {
  const argumentsOf = (line: string | string[]) => [...(Array.isArray(line) ? line : line.split(" ")), ...options()];

  async function run(line: string | string[], input: string | Buffer = "", exitCode = 0) {
    const result = await execute(argumentsOf(line), { input });
    expect(result.code, result.stderr).toBe(exitCode);
    return result;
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
