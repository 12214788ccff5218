import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { afterAll, beforeAll } from "vitest";
import { KorvetServer } from "../../support/korvet-server.ts";
import { freePort } from "../../support/ports.ts";
import { Program } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { TcpProxy } from "../../support/tcp-proxy.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { startIdentityProvider } from "./identity-provider.ts";
import { installPrograms } from "./programs.ts";
import { blocksUnder, settingsIn } from "./recipe.ts";

interface SiteOptions {
  /** Headings of the recipe whose settings are added. */
  additions?: string[];
  env?: Record<string, string>;
  store?: "disk" | "redis";
}

/** A server set up by the recipe, behind a proxy that stands for the load balancer. Its files are in one folder. */
export class Site {
  proxy: TcpProxy;
  server: KorvetServer;
  /** That of the user `app`. */
  password = "";
  providerUrl: string;
  readonly #folder = scratchFolder();
  readonly #endings: (() => unknown)[] = [this.#folder.remove];

  async start({ additions = [], env = {}, store = "disk" }: SiteOptions) {
    const [provider, port] = [await startIdentityProvider(), await freePort()];
    this.providerUrl = provider.url;
    this.proxy = await TcpProxy.start({ targetPort: port });
    this.#endings.unshift(provider.stop, () => this.proxy.close());
    await installPrograms(this.path("bin"));
    await this.run(this.block("The certificate"));

    const settings = settingsIn(["The server", ...additions].map((heading) => this.block(heading)).join(""));
    for (const name in settings) if (name.endsWith("_FILE")) settings[name] = this.path(settings[name]);
    if (settings.KORVET_SERVER_TLS === "load-balancer") {
      delete settings.KORVET_TLS_CERT_FILE;
      delete settings.KORVET_TLS_KEY_FILE;
      this.proxy.targetPort = await this.#endTls(port);
    }
    if (store === "redis") {
      const redis = await RedisServer.start();
      this.#endings.unshift(() => redis.remove());
      settings.KORVET_REDIS_URI = redis.uri;
    }
    const quick = { KORVET_GROUPS_INITIAL_REBALANCE_DELAY_MS: "0" };
    this.server = await KorvetServer.start({ ...settings, KORVET_SERVER_PORT: String(port), ...quick, ...env });
    this.#endings.unshift(() => this.server.remove());
    await this.onServer(this.block("Users and rights"));
    this.password = this.read("app.password").trim();
  }

  async #endTls(port: number) {
    const terminator = createServer({ cert: this.read("server.pem"), key: this.read("server.key") }, (client) =>
      pipeline(client, connect(port, "127.0.0.1"), client, () => {}),
    );
    const own = await freePort();
    await once(terminator.listen(own, "127.0.0.1"), "listening");
    this.#endings.unshift(() => terminator.close());
    return own;
  }

  get address() {
    return `127.0.0.1:${this.proxy.port}`;
  }

  /** A block of the recipe, with this site's addresses. */
  block(heading: string, index = 0) {
    return blocksUnder(heading)
      [index].replaceAll("DNS:kafka.example.com", "IP:127.0.0.1")
      .replaceAll("kafka.example.com", "127.0.0.1")
      .replaceAll("9093", String(this.proxy.port))
      .replaceAll("https://login.example.com", this.providerUrl);
  }

  path(name: string) {
    return join(this.#folder.path, name);
  }

  read(name: string) {
    return readFileSync(this.path(name), "utf8");
  }

  /** Writes a properties file, and gives its name. */
  properties(name: string, properties: Record<string, string | undefined>) {
    const lines = Object.entries(properties).flatMap(([key, value]) => (value ? `${key}=${value}\n` : []));
    writeFileSync(this.path(name), lines.join(""));
    return name;
  }

  /** Starts a shell script as an outside client would: with `PASSWORD`, and none of the server's settings. */
  shell(script: string, env: Record<string, string> = {}, input?: string) {
    const PATH = this.path("bin") + delimiter + process.env.PATH;
    const options = { cwd: this.path("."), env: { PATH, PASSWORD: this.password, ...env }, input };
    return new Program("bash", ["-eo", "pipefail", "-c", script], options);
  }

  async run(script: string, env: Record<string, string> = {}, input = "") {
    const program = this.shell(script, env, input);
    const code = await program.exited;
    if (code !== 0) throw program.failure(`exited with ${code}`);
    return program.stdout;
  }

  /** All that a script prints. Kafka's tools do not agree on a stream or an exit code for a refusal. */
  async complaint(script: string, env: Record<string, string> = {}) {
    const program = this.shell(script, env, "");
    await program.exited;
    return program.stdout + program.stderr;
  }

  onServer(script: string) {
    return this.run(script, this.server.env);
  }

  /** The values in a topic, read on the server's machine. */
  async values(topic = "clicks") {
    return (await this.onServer(`korvet consume ${topic}`)).split("\n").slice(0, -1);
  }

  async stop() {
    for (const end of this.#endings) await end();
  }
}

/** Keeps one site for all tests of the enclosing `describe`. */
export function useSite(options: SiteOptions = {}) {
  const site = new Site();
  beforeAll(() => site.start(options));
  afterAll(() => site.stop());
  return site;
}
