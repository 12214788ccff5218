import { readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { checkExposure } from "./exposure.ts";
import { describeFailure } from "./failure.ts";
import { loadSettings } from "./load-settings.ts";
import { SETTINGS } from "./settings.ts";

const PAGE = new URL("../../docs/configuration.md", import.meta.url);
const folder = scratchFolder();
afterAll(folder.remove);

function load(env, yaml?) {
  if (yaml === undefined) return loadSettings(env);
  const path = join(folder.path, "korvet.yaml");
  writeFileSync(path, yaml);
  return loadSettings(env, path);
}
const settingsOf = async (env, yaml?) => (await load(env, yaml)).settings;
const refusal = (env, yaml?) => load(env, yaml).then(() => "accepted", describeFailure);

describe("the reference page", () => {
  const page = readFileSync(PAGE, "utf8");

  test("lists every setting", async () => {
    const rows = SETTINGS.map(({ key, variable, type, otherwise, meaning }) => {
      const fallback = otherwise ?? `\`${JSON.stringify(type.parse(undefined)).replaceAll('"', "")}\``;
      return `| \`${key}\` | \`${variable}\` | ${fallback} | ${meaning} |`;
    });
    const table = ["| Key | Variable | Default | Meaning |", "|---|---|---|---|", ...rows].join("\n");
    const generated = /(?<=<!-- Generated .*-->\n)[^]*(?=<!-- End)/;
    expect(page).toMatch(generated);
    await expect(page.replace(generated, `\n${table}\n\n`)).toMatchFileSnapshot("../../docs/configuration.md");
  });

  test("has an example that loads", async () => {
    const settings = await settingsOf({}, /```yaml\n([^`]*)/.exec(page)[1]);
    checkExposure(settings);
    expect(settings.topics.defaultPartitions).toBe(6);
  });
});

describe("reading", () => {
  test("the defaults are closed and durable", async () => {
    expect(await settingsOf({})).toMatchObject({
      server: { host: "127.0.0.1", port: 9092 },
      http: { host: "127.0.0.1", port: 8080 },
      durability: "strict",
    });
  });

  test("a variable wins over the file, unless it is empty", async () => {
    const env = { KORVET_SERVER_PORT: " 2\r", KORVET_HTTP_PORT: "" };
    expect(await settingsOf(env, "server:\n  port: 1\nhttp:\n  port: 3")).toMatchObject({
      server: { port: 2 },
      http: { port: 3 },
    });
  });

  test.each([
    ["plain", "server:\n  advertisedPort: 7\ntopics:\n  autoCreate: false\ndurability: relaxed\n"],
    [
      "BOM and CRLF",
      "\uFEFFserver:\r\n  advertisedPort: 7\r\ntopics:\r\n  autoCreate: false\r\ndurability: relaxed\r\n",
    ],
    ["CR alone", "server:\r  advertisedPort: 7\rtopics:\r  autoCreate: false\rdurability: relaxed\r"],
    ["dotted and quoted", "server.advertisedPort: '7'\ntopics.autoCreate: \"false\"\ndurability: relaxed"],
    ["other spellings", "---\nServer:\n  advertised-port: 7\nTOPICS: {auto_create: No}\ndurability: Relaxed # fast\n"],
    ["empty sections", "server.advertisedPort: 7\ntopics.autoCreate: off\ndurability: relaxed\nredis:\nauth: ~\n"],
  ])("a file that is %s", async (_, yaml) => {
    const env = { KORVET_SERVER_ADVERTISED_PORT: "7", KORVET_TOPICS_AUTO_CREATE: "0", KORVET_DURABILITY: "relaxed" };
    const settings = await settingsOf({}, yaml);
    expect(settings).toEqual(await settingsOf(env));
    expect(settings).toMatchObject({ server: { advertisedPort: 7 }, topics: { autoCreate: false } });
  });

  test("text stays as typed, but for ~ and the brackets of an IPv6 host", async () => {
    expect(await settingsOf({ KORVET_SERVER_HOST: "[::1]" }, "namespace: 007\ndataDir: ~/data")).toMatchObject({
      namespace: "007",
      dataDir: `${homedir()}/data`,
      server: { host: "::1" },
    });
  });

  test("a password keeps its spaces, and loses only its line's end", async () => {
    expect((await settingsOf({ KORVET_PASSWORD: " a b \r" })).password).toBe(" a b ");
    expect((await settingsOf({}, "redis.sentinelPassword: ' a b ' \r\n")).redis.sentinelPassword).toBe(" a b ");
  });

  test("a file of comments gives the defaults", async () => {
    expect(await settingsOf({}, "# nothing yet\n")).toEqual(await settingsOf({}));
  });

  test("Kubernetes' variables and typing mistakes are warnings", async () => {
    const { settings, warnings } = await load({
      KORVET_PORT: "tcp://10.0.0.1:9092",
      KORVET_SERVER_PORT: "tcp://10.0.0.1:9092",
      KORVET_REDIS_URL: "redis://:hunter2@127.0.0.1",
    });
    expect(settings.server.port).toBe(9092);
    expect(warnings).toEqual([
      expect.stringContaining("KORVET_PORT is not a setting"),
      expect.stringContaining("KORVET_SERVER_PORT is ignored"),
      "KORVET_REDIS_URL is not a setting, and is ignored. The nearest is KORVET_REDIS_URI.",
    ]);
  });
});

describe("refusing", () => {
  test.each([
    ["KORVET_SERVER_PORT", "70000", "from 0 to 65535"],
    ["KORVET_SERVER_MEMORY_BUDGET_BYTES", "64MB", "a whole number"],
    ["KORVET_SERVER_ADVERTISED_HOST", "kafka.example.com:9092", "the port goes in KORVET_SERVER_ADVERTISED_PORT"],
    ["KORVET_SERVER_ADVERTISED_HOST", "PLAINTEXT://kafka.example.com", "no scheme"],
    ["KORVET_SERVER_ADVERTISED_HOST", "0.0.0.0", "put the wildcard in KORVET_SERVER_HOST"],
    ["KORVET_SERVER_ADVERTISED_HOST", "[::]", "put the wildcard in KORVET_SERVER_HOST"],
    ["KORVET_NAMESPACE", "{a}", "letters, digits"],
    ["KORVET_NAMESPACE", "a*", "letters, digits"],
    ["KORVET_DURABILITY", "fast", "one of: strict, relaxed"],
    ["KORVET_TOPICS_AUTO_CREATE", "maybe", "true or false"],
  ])("%s=%s", async (variable, value, fix) => {
    const message = await refusal({ [variable]: value });
    expect(message).toContain(`${variable} cannot be "${value}"`);
    expect(message).toContain(fix);
  });

  test.each([
    ["server:\n  prot: 1", /server\.prot \(.*line 2\) is not a setting.*\n.*server\.port\?/],
    ["server:\nport: 1", /Did you mean server\.port or internal\.port or peer\.port or http\.port\?/],
    ["redis: yes", /Did you mean redis\.uri or redis\.caFile or /],
    ["server.port: 1\nserver:\n  port: 2", /line 3\) repeats server\.port \(.*line 1\)/],
    ["server:\n\tport: 1", /line 2\): tab as indent/],
    ["auth: none\nserver:\n\u00a0 port: 1", /no-break space \(.*line 3\)/],
    ["auth:\u00a0none", /no-break space \(.*line 1\)/],
    ["server:\n  port: [1, 2]", /single value \(.*line 2\)/],
    ["server.port=1", /"key: value"/],
    ["auth: none\n---\ndurability: relaxed", /multiple docs/],
    [Buffer.from("\uFEFFauth: none", "utf16le"), /not UTF-8/],
  ])("the file %j", async (yaml, message) => {
    expect(await refusal({}, yaml)).toMatch(message);
  });

  test.each([
    [{ KORVET_REDIS_URI: "http://:hunter2@127.0.0.1" }, undefined],
    [{ KORVET_REDIS_URI: "redis://:1/hunter2@127.0.0.1" }, undefined],
    [{ KORVET_REDIS_URI: "redis://:hunter2%@127.0.0.1" }, undefined],
    [{ KORVET_SERVER_HOST: "redis://:hunter2@127.0.0.1" }, undefined],
    [{ KORVET_ADMIN_TOKEN: "hunter2" }, undefined],
    [{}, 'adminToken: "hunter2'],
    [{}, "adminToken: !hunter2"],
    [{}, "adminToken: *hunter2"],
    [{}, "adminToken: |hunter2"],
    [{}, "adminToken: {hunter2}"],
    [{}, "redis:\n  uri:redis://:hunter2@127.0.0.1"],
    [{}, "redis: {uri:redis://:hunter2@127.0.0.1}"],
  ])("a secret is not shown: %j %j", async (env, yaml) => {
    const message = await refusal(env, yaml);
    expect(message).toContain("Fix:");
    expect(message).not.toContain("hunter2");
  });
});

describe("exposure", () => {
  const check = async (env) => checkExposure(await settingsOf(env));

  test.each(["localhost", "127.0.0.2", "::1"])("%s needs no KORVET_AUTH", async (host) => {
    await expect(check({ KORVET_SERVER_HOST: host })).resolves.toBeUndefined();
  });

  test.each([
    ["KORVET_SERVER_HOST", "0.0.0.0"],
    ["KORVET_SERVER_HOST", "127.example.com"],
    ["KORVET_HTTP_HOST", "::"],
  ])("%s=%s needs it", async (variable, host) => {
    await expect(check({ [variable]: host })).rejects.toThrow("KORVET_AUTH is not set");
    await expect(check({ [variable]: host, KORVET_AUTH: "none" })).resolves.toBeUndefined();
  });

  const PAIR = { KORVET_TLS_CERT_FILE: "c.pem", KORVET_TLS_KEY_FILE: "k.pem" };
  const OPEN_HTTP = { KORVET_AUTH: "sasl", KORVET_HTTP_HOST: "::" };

  test.each([
    [{ KORVET_INTERNAL_PORT: "9093", KORVET_INTERNAL_HOST: "::" }, "KORVET_AUTH is not set"],
    [{ KORVET_INTERNAL_HOST: "127.0.0.1" }, "KORVET_INTERNAL_PORT is not"],
    [{ KORVET_SERVER_TLS: "on" }, "KORVET_SERVER_TLS is on, and there is no certificate"],
    [{ KORVET_TLS_CERT_FILE: "c.pem" }, "KORVET_TLS_KEY_FILE is not"],
    [{ ...PAIR, KORVET_TLS_CLIENT_AUTH: "required" }, "KORVET_TLS_CLIENT_CA_FILE is not"],
    [{ ...PAIR, KORVET_TLS_CLIENT_CA_FILE: "ca.pem", KORVET_SERVER_TLS: "load-balancer" }, "no certificate would be"],
    [{ KORVET_OAUTH_JWKS_URL: "https://example.com/keys", KORVET_OAUTH_ISSUER: "i" }, "KORVET_OAUTH_AUDIENCE is not"],
    [{ KORVET_OAUTH_JWKS_URL: "http://example.com/keys" }, "KORVET_OAUTH_JWKS_URL cannot be"],
    [OPEN_HTTP, "tokens would cross the network"],
  ])("%j is refused", async (env, message) => {
    await expect(check(env)).rejects.toThrow(message);
  });

  test.each([
    { KORVET_AUTH: "sasl", KORVET_SERVER_HOST: "::" },
    { ...OPEN_HTTP, ...PAIR },
    { ...OPEN_HTTP, KORVET_HTTP_TLS: "Load-Balancer" },
  ])("%j is accepted", async (env) => {
    await expect(check(env)).resolves.toBeUndefined();
  });
});
