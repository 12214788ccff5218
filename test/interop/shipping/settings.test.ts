// Starts the real server with what the Dockerfile, the Compose file and the chart give it.
import { readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { checkExposure } from "../../../src/cli/exposure.ts";
import { loadSettings } from "../../../src/cli/load-settings.ts";
import { makeAuthority } from "../../support/certificates.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { Container, IMAGE_ENV, volume } from "./container.ts";
import { objectsIn, renderChart, renderCompose } from "./tools.ts";
import { ON_DISK, ON_REDIS } from "./values.ts";

const SECRET = {
  KORVET_ADMIN_TOKEN: "the-admin-token-of-a-chart",
  KORVET_SECRET_KEY: "the-secret-key-of-a-chart-under-test",
};

/** Judges the settings with their real addresses, and binds nothing. */
async function check(env: Record<string, string>) {
  const { settings, warnings } = await loadSettings({ ...IMAGE_ENV, ...env }, undefined);
  expect(warnings).toEqual([]);
  checkExposure(settings);
}

async function startValkey(config = {}) {
  const valkey = await RedisServer.start({ build: "valkey-9", config });
  onTestFinished(() => valkey.remove());
  return valkey;
}

const healthCheck = (container: Container) => container.exec("deploy/health-check.js").exited;

/** As the kubelet would set up the pod with this number. */
async function podOf(manifests: string, index: number, secret: object, volumes: Record<string, string> = {}) {
  const { metadata, spec } = objectsIn(manifests).find(({ kind }) => kind === "StatefulSet");
  const [main] = spec.template.spec.containers;
  const fields = { "metadata.name": `${metadata.name}-${index}`, "status.podIP": "127.0.0.1" };
  const env: Record<string, string> = {};
  for (const { name, value, valueFrom } of main.env) {
    const found = fields[valueFrom?.fieldRef?.fieldPath] ?? secret[valueFrom?.secretKeyRef?.key];
    env[name] = found ?? value.replace(/\$\((\w+)\)/g, (_, other) => env[other]);
  }
  await check(env);
  expect(env.KORVET_SERVER_ADVERTISED_HOST).toBe(`korvet-${index}.${spec.serviceName}.streams.svc.cluster.local`);
  const mounts = main.volumeMounts.map(({ name, mountPath }) => [mountPath, volumes[name] ?? volume()]);
  const container = await Container.with(env, Object.fromEntries(mounts));

  const status = (path: string, scheme: string, headers = {}) =>
    new Promise((resolve, reject) => {
      const request = {
        host: "127.0.0.1",
        port: container.env.KORVET_HTTP_PORT,
        path,
        headers,
        rejectUnauthorized: false,
      };
      (scheme === "HTTPS" ? https : http)
        .get(request, (reply) => resolve(reply.resume().statusCode))
        .on("error", reject);
    });
  const probe = ({ httpGet }) => status(httpGet.path, httpGet.scheme);
  const probes = async () => ({
    started: await probe(main.startupProbe),
    live: await probe(main.livenessProbe),
    ready: await probe(main.readinessProbe),
  });
  return { container, status, probes };
}

test("the image does not start until it is told who may connect", async () => {
  await expect(check({})).rejects.toThrow("KORVET_AUTH is not set");
  await expect(check({ KORVET_AUTH: "sasl" })).rejects.toThrow("without TLS");
  await check({ KORVET_AUTH: "sasl", KORVET_HTTP_TLS: "off" });
});

test("the Compose file's broker serves on its Valkey, in strict mode, and stops at SIGTERM", async () => {
  const { korvet, valkey } = (await renderCompose(readFileSync("deploy/compose.yaml", "utf8"))).services;
  await check(korvet.environment);
  const flags = [...valkey.command.join(" ").matchAll(/--(\S+) (\S+)/g)].map(([, name, value]) => [name, value]);
  // Valkey's own defaults, where the launcher has others.
  const { uri } = await startValkey({ appendonly: "no", appendfsync: "everysec", ...Object.fromEntries(flags) });
  const container = await Container.with(
    { ...korvet.environment, KORVET_REDIS_URI: uri },
    { [korvet.volumes[0].target]: volume() },
  );

  expect(await healthCheck(container)).toBe(1);
  await container.start();
  expect(container.program.stderr).toContain("strict");
  expect(await healthCheck(container)).toBe(0);
  await container.korvet(["produce", "greetings"], "hello\n");
  expect(await container.korvet(["consume", "greetings"])).toBe("hello\n");
  expect(await container.program.stop()).toBe(0);
});

test("the chart's broker on disk passes its probes, and answers to its Service's name alone", async () => {
  const { container, probes, status } = await podOf(await renderChart(ON_DISK), 0, SECRET);
  await container.start();
  expect(await probes()).toEqual({ started: 200, live: 200, ready: 200 });
  const authorization = `Bearer ${SECRET.KORVET_ADMIN_TOKEN}`;
  expect(await status("/api/v1/whoami", "HTTP", { authorization, host: "korvet-http.streams.svc:8080" })).toBe(200);
  expect(await status("/api/v1/whoami", "HTTP", { authorization, host: "other.streams.svc:8080" })).toBe(403);
});

test("the chart's brokers on Redis start together with TLS, and are unready but live while Redis is away", async () => {
  const [valkey, manifests, authority] = await Promise.all([startValkey(), renderChart(ON_REDIS), makeAuthority()]);
  const volumes = { warehouse: volume(), tls: volume() };
  const { cert, key } = await authority.issue("broker");
  writeFileSync(join(volumes.tls, "tls.crt"), cert);
  writeFileSync(join(volumes.tls, "tls.key"), key);
  const secret = { ...SECRET, KORVET_REDIS_URI: valkey.uri };
  const [first, second] = await Promise.all([0, 1].map((index) => podOf(manifests, index, secret, volumes)));
  await Promise.all([first.container.start(), second.container.start()]);

  // Whichever holds the partition and the group, the other's commands must find it.
  const inBoth = (args: string[], input = "") =>
    Promise.all([first, second].map(({ container }) => container.korvet(args, input)));
  await inBoth(["produce", "greetings"], "hello\n");
  expect(await inBoth(["consume", "greetings"])).toEqual(["hello\nhello\n", "hello\nhello\n"]);
  await inBoth(["groups", "reset", "readers", "--topic", "greetings", "--to", "latest"]);
  expect(await first.probes()).toEqual({ started: 200, live: 200, ready: 200 });
  expect(await healthCheck(first.container)).toBe(0);

  await valkey.kill();
  await expect.poll(first.probes).toEqual({ started: 200, live: 200, ready: 503 });
  expect(await healthCheck(first.container)).toBe(1);
});
