import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

export interface ProgramOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Written to stdin, which is then closed. Without it, stdin stays open. */
  input?: string | Buffer;
}

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/** A child process whose output is kept. */
export class Program {
  /** Sees each one as it starts. */
  static onStart = (_program: Program) => {};
  readonly child: ChildProcess;
  /** The exit code, or the name of the signal that ended it. */
  readonly exited: Promise<number | string>;
  stdout = "";
  stderr = "";

  constructor(command: string, args: string[], { env, cwd, input }: ProgramOptions = {}) {
    this.child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
    running.add(this.child);
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text) => (this.stderr += text));
    // A program may exit without reading its input; its exit code tells the rest.
    this.child.stdin.on("error", () => {});
    if (input !== undefined) this.child.stdin.end(input);
    this.child.once("error", (error) => (this.stderr += `The program ${command} is needed: ${error.message}`));
    this.exited = new Promise((resolve) => {
      this.child.once("close", (code, signal) => {
        running.delete(this.child);
        resolve(code ?? signal);
      });
    });
    Program.onStart(this);
  }

  get isRunning() {
    return running.has(this.child);
  }

  /** Polls until `check` gives something truthy. Fails, showing the output, if the program ends or time runs out. */
  async until<T>(what: string, check: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
    const deadline = Date.now() + timeoutMs;
    for (;;) {
      const wasRunning = this.isRunning;
      const result = await check();
      if (result) return result;
      if (!wasRunning) throw this.failure(`ended before ${what}`);
      if (Date.now() > deadline) throw this.failure(`ran ${timeoutMs} ms without ${what}`);
      await sleep(10);
    }
  }

  stop(signal: NodeJS.Signals = "SIGTERM") {
    this.child.kill(signal);
    return this.exited;
  }

  failure(what: string) {
    const command = this.child.spawnargs.join(" ").slice(0, 300);
    return new Error(`${command} ${what}\n${this.stdout.slice(-3000)}\n${this.stderr.slice(-3000)}`);
  }
}

/** Runs a program to its end and returns its stdout. Fails unless it exits with 0. */
export async function run(command: string, args: string[], options: ProgramOptions = {}) {
  const program = new Program(command, args, { input: "", ...options });
  const code = await program.exited;
  if (code !== 0) throw program.failure(`exited with ${code}`);
  return program.stdout;
}
