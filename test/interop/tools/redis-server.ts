import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../support/ports.ts";
import { Program, run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { condaBin } from "./install.ts";

const BUILDS = {
  "redis-7": { spec: "redis-server=7.0.11", prefix: "redis" },
  "redis-8": { spec: "redis-server=8.8.0", prefix: "redis" },
  "valkey-9": { spec: "valkey-server=9.1.0", prefix: "valkey" },
};

export type RedisBuild = keyof typeof BUILDS;

export interface RedisOptions {
  build?: RedisBuild;
  config?: Record<string, string>;
  /** Lines for a configuration file, which the server may rewrite. They last across restarts only as it leaves them. */
  file?: string[];
  isSentinel?: boolean;
  port?: number;
}

/** A real Redis or Valkey, set up as strict durability needs. Its port and folder last across restarts. */
export class RedisServer {
  program: Program;
  readonly folder = scratchFolder();
  readonly port: number;
  readonly #command: string;
  readonly #leadingArgs: string[] = [];
  readonly #config: Record<string, string>;

  static async start(options: RedisOptions = {}) {
    const { build = "redis-8", port = await freePort() } = options;
    const { spec, prefix } = BUILDS[build];
    const server = new RedisServer(join(await condaBin(build, [spec]), prefix), port, options);
    await server.start();
    return server;
  }

  constructor(command: string, port: number, { config, file, isSentinel }: RedisOptions) {
    this.#command = command;
    this.port = port;
    const persistence = isSentinel ? {} : { save: "", appendonly: "yes", appendfsync: "always" };
    this.#config = { bind: "127.0.0.1", port: String(port), ...persistence, dir: this.folder.path, ...config };
    if (file) {
      const path = join(this.folder.path, "server.conf");
      writeFileSync(path, `${file.join("\n")}\n`);
      this.#leadingArgs = isSentinel ? [path, "--sentinel"] : [path];
    }
  }

  get uri() {
    return `redis://127.0.0.1:${this.port}`;
  }

  async start() {
    const args = Object.entries(this.#config).flatMap(([name, value]) => [`--${name}`, value]);
    this.program = new Program(`${this.#command}-server`, [...this.#leadingArgs, ...args]);
    await this.program.until("it was ready", () =>
      /Ready to accept connections|Sentinel ID is/.test(this.program.stdout),
    );
  }

  async cli(...args: string[]) {
    const ask = () => run(`${this.#command}-cli`, ["-p", String(this.port), ...args]);
    // A Sentinel that changes a server's role also closes its clients' connections.
    const isClosed = (error: Error) => /Server closed the connection|Connection reset/.test(error.message);
    return (await ask().catch((error) => (isClosed(error) ? ask() : Promise.reject(error)))).trim();
  }

  /** One field of INFO. */
  async info(field: string) {
    return new RegExp(`^${field}:(.*?)\\r?$`, "m").exec(await this.cli("info"))?.[1];
  }

  /** Runs `task` while the server is stopped with SIGSTOP: its sockets are open, and no write to a file is half done. */
  async paused<T>(task: () => T | Promise<T>) {
    const { program } = this;
    const status = () => readFileSync(`/proc/${program.child.pid}/status`, "utf8");
    program.child.kill("SIGSTOP");
    try {
      await program.until("it stood still", () => /^State:\s+T/m.test(status()));
      return await task();
    } finally {
      program.child.kill("SIGCONT");
    }
  }

  /** `kill -9`. */
  async kill() {
    await this.program.stop("SIGKILL");
  }

  async remove() {
    await this.kill();
    this.folder.remove();
  }
}
