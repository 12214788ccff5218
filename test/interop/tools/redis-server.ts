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

/** A real Redis or Valkey, set up as strict durability needs. Its port and folder last across restarts. */
export class RedisServer {
  program: Program;
  readonly folder = scratchFolder();
  readonly port: number;
  readonly #command: string;
  readonly #config: Record<string, string>;

  static async start({ build = "redis-8", config = {} }: { build?: RedisBuild; config?: Record<string, string> } = {}) {
    const { spec, prefix } = BUILDS[build];
    const server = new RedisServer(join(await condaBin(build, [spec]), prefix), await freePort(), config);
    await server.start();
    return server;
  }

  constructor(command: string, port: number, config: Record<string, string>) {
    this.#command = command;
    this.port = port;
    const defaults = { bind: "127.0.0.1", port: String(port), save: "", appendonly: "yes", appendfsync: "always" };
    this.#config = { ...defaults, dir: this.folder.path, ...config };
  }

  get uri() {
    return `redis://127.0.0.1:${this.port}`;
  }

  async start() {
    const args = Object.entries(this.#config).flatMap(([name, value]) => [`--${name}`, value]);
    this.program = new Program(`${this.#command}-server`, args);
    await this.program.until("it was ready", () => this.program.stdout.includes("Ready to accept connections"));
  }

  async cli(...args: string[]) {
    return (await run(`${this.#command}-cli`, ["-p", String(this.port), ...args])).trim();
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
