// The HTTP listener, and the way that commands reach it.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { get } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Certificates, RELOAD_MS } from "../../src/auth/certificates.ts";
import { endpointOf } from "../../src/cli/endpoint.ts";
import { ownHosts } from "../../src/cli/http-hosts.ts";
import { loadSettings } from "../../src/cli/load-settings.ts";
import { localApi } from "../../src/cli/local-server.ts";
import { listenHttp } from "../../src/http/listener.ts";
import { apiApp } from "../support/api-app.ts";
import { serverCertificate } from "../support/certificates.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { recordingLogger } from "../support/recording-logger.ts";
import { scratchFolder } from "../support/scratch.ts";
import { ADMIN_TOKEN, memoryUsers } from "../support/users.ts";
import { socketTo } from "../support/wire.ts";

const settingsOf = async (env) => (await loadSettings({ KORVET_ADMIN_TOKEN: ADMIN_TOKEN, ...env })).settings;
const describeServer = async (env) => localApi(await settingsOf(env)).call("GET", "/api/v1/server");

async function listen(certificates?: Certificates, limits = {}, parts = {}) {
  const app = apiApp([], await memoryUsers(), parts);
  const listener = await listenHttp({ host: "127.0.0.1", port: 0 }, () => app, certificates, limits);
  onTestFinished(() => listener.stop());
  return listener.bound.port;
}

async function newCertificate() {
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  return { folder: folder.path, ...(await serverCertificate(folder.path)) };
}

describe("with TLS", () => {
  test("a local command trusts the configured certificate, whatever its name, and no other of that authority", async () => {
    const files = await newCertificate();
    const reissue = async () => {
      const { cert, key } = await files.authority.issue("broker", { host: "korvet.example.com" });
      writeFileSync(files.certFile, `\uFEFF${cert}${files.authority.pem}`.replaceAll("\n", "\r\n"));
      writeFileSync(files.keyFile, key);
    };
    await reissue();
    const clock = new ManualClock();
    const certificates = await Certificates.open(files, clock, recordingLogger());
    const port = await listen(certificates);
    const env = { KORVET_HTTP_PORT: String(port), KORVET_TLS_CERT_FILE: files.certFile };
    expect(await describeServer(env)).toMatchObject({ version: "1" });
    const byUrl = { KORVET_URL: `https://127.0.0.1:${port}`, KORVET_TOKEN: ADMIN_TOKEN, KORVET_CA_FILE: files.caFile };
    await expect(describeServer(byUrl)).rejects.toThrow("is not trusted");

    const statusFor = async (Host: string) => {
      const [ca, servername] = [files.authority.pem, "korvet.example.com"];
      const request = get({
        host: "127.0.0.1",
        port,
        path: "/api/v1/server",
        headers: { Host },
        ca,
        servername,
        agent: false,
      });
      return (await once(request, "response"))[0].resume().statusCode;
    };
    expect([await statusFor("Korvet.example.com"), await statusFor("other.example.com")]).toEqual([401, 403]);

    await reissue();
    await expect(describeServer(env)).rejects.toThrow("is not trusted");
    await clock.advance(RELOAD_MS);
    await certificates.close();
    expect(await describeServer(env)).toMatchObject({ version: "1" });
  });

  test("KORVET_URL needs KORVET_CA_FILE for a private authority", async () => {
    const files = await newCertificate();
    const port = await listen(await Certificates.open(files, new ManualClock(), recordingLogger()));
    const env = { KORVET_URL: `https://localhost:${port}/`, KORVET_TOKEN: ADMIN_TOKEN };
    await expect(describeServer(env)).rejects.toMatchObject({ fix: expect.stringContaining("KORVET_CA_FILE") });
    await expect(describeServer({ ...env, KORVET_CA_FILE: files.keyFile })).rejects.toThrow(
      "Cannot read a certificate",
    );
    const pasted = join(files.folder, "pasted.pem");
    writeFileSync(pasted, `\uFEFF${readFileSync(files.caFile, "utf8").replace(/^/gm, "  ")}`);
    expect(await describeServer({ ...env, KORVET_CA_FILE: pasted })).toMatchObject({ version: "1" });
  });
});

describe("a token", () => {
  test.each([
    [{ KORVET_URL: "https://127.0.0.1:1" }, "KORVET_TOKEN is not"],
    [{ KORVET_URL: "http://korvet.example.com", KORVET_TOKEN: ADMIN_TOKEN }, "unencrypted"],
    [{ KORVET_HTTP_HOST: "korvet.example.com" }, "unencrypted"],
  ])("is given no endpoint under %o", async (env, problem) => {
    await expect(endpointOf(await settingsOf(env))).rejects.toThrow(problem);
  });

  test("follows no redirect", async () => {
    const paths = [];
    const server = createServer((request, response) => {
      paths.push(request.url);
      response.writeHead(307, { Location: "/elsewhere" }).end();
    });
    const env = { KORVET_HTTP_PORT: String(await listenOnLoopback(server)) };
    await expect(describeServer(env)).rejects.toThrow("redirects to");
    expect(paths).toEqual(["/api/v1/server"]);
  });
});

test.each([
  [502, "<html>", "Error", "may be down"],
  [200, "<html>", "UserError", "is not Korvet"],
  [404, "null", "UserError", "is not Korvet"],
])("another program's %i %s is told apart from a refusal", async (status, body, name, problem) => {
  const server = createServer((_, response) => response.writeHead(status).end(body));
  const env = { KORVET_HTTP_PORT: String(await listenOnLoopback(server)) };
  const failure = { name, message: expect.stringContaining(problem) };
  await expect(describeServer(env)).rejects.toMatchObject(failure);
});

test("the port answers to loopback, advertised and listed names", async () => {
  const env = {
    KORVET_SERVER_ADVERTISED_HOST: "Kafka.example.com",
    KORVET_HTTP_ALLOWED_HOSTS: "a.example.com, B.example.com",
  };
  const own = ["localhost", "[::1]", "127.0.0.2", "kafka.example.com", "a.example.com", "b.example.com"];
  const others = ["example.com", "x.a.example.com", "localhost.example.com", "192.0.2.1"];
  expect([...own, ...others].filter(ownHosts(await settingsOf(env)))).toEqual(own);
});

describe("a connection", () => {
  const open = async (port: number, text: string) => {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    await once(socket, "connect");
    socket.resume().write(text);
    return { socket, closed: new Promise((resolve) => socket.on("close", resolve)) };
  };

  test("that never finishes its request is closed", async () => {
    const port = await listen(undefined, { headersTimeout: 20, requestTimeout: 40, connectionsCheckingInterval: 10 });
    const head = `POST /api/v1/server HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${ADMIN_TOKEN}\r\n`;
    const starts = ["", head, `${head}Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{`];
    for (const start of starts) {
      const { write, closed } = await socketTo(port);
      write([Buffer.from(start)]);
      expect(String(await closed)).toMatch(/^HTTP\/1.1 408 /);
    }
  });

  test.each([
    ["/ready", 200],
    ["/metrics", 403],
  ])("that names no host gets from %s a %i", async (path, status) => {
    const { socket } = await open(await listen(), `GET ${path} HTTP/1.0\r\n\r\n`);
    expect(String(await once(socket, "data"))).toContain(`HTTP/1.1 ${status}`);
  });

  test("past the cap is dropped, and the idle ones make room", async () => {
    const port = await listen(undefined, { maxConnections: 1 });
    const idle = await open(port, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await once(idle.socket, "data");
    const extra = await open(port, "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await Promise.all([idle.closed, extra.closed]);
    expect(extra.socket.bytesRead).toBe(0);
    expect(await describeServer({ KORVET_HTTP_PORT: String(port) })).toMatchObject({ version: "1" });
  });
});
