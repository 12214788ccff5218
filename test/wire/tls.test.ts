import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, createSecureContext } from "node:tls";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { Certificates, RELOAD_MS } from "../../src/auth/certificates.ts";
import { THE_ADMIN } from "../../src/base/caller.ts";
import { KIB, MIB } from "../../src/base/units.ts";
import { LOGIN_DEADLINE_MS } from "../../src/kafka/limits.ts";
import { encodeRequest } from "../../src/protocol/framing.ts";
import { Fetch } from "../../src/protocol/messages/fetch.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { makeAuthority, serverCertificate } from "../support/certificates.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { recordingLogger } from "../support/recording-logger.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../support/until.ts";
import { batchOf, fetchRequest, produceRequest, socketTo, valuesIn, wireTo } from "../support/wire.ts";

const folder = scratchFolder();
afterAll(folder.remove);
const { authority, caFile, certFile, keyFile } = await serverCertificate(folder.path);
const [cert, key] = [certFile, keyFile].map((file) => readFileSync(file, "utf8"));
const HEADER = { correlationId: 1, clientId: "test" };

const clientTls = (own = {}) => ({ context: createSecureContext({ ca: authority.pem, ...own }), checksHostName: true });
const logged = ({ logger }, words) => until(() => logger.lines.some(({ reason }) => reason?.includes(words)));

async function tlsBroker({ files = {}, clientAuth = undefined as string | undefined, ...options } = {}) {
  const [clock, tlsLog] = [new ManualClock(), recordingLogger()];
  const clientCaFile = clientAuth && caFile;
  const certificates = await Certificates.open({ certFile, keyFile, clientCaFile, ...files }, clock, tlsLog);
  const client = clientTls(clientAuth && (await authority.issue("no user")));
  const server = await embeddedBroker({ clock, tls: { server: { certificates, clientAuth }, client }, ...options });
  async function dial(extra = {}) {
    const socket = connect({ host: "127.0.0.1", port: server.port, ca: authority.pem, ...extra }).on("error", () => {});
    onTestFinished(() => void socket.destroy());
    await once(socket, "secureConnect");
    return socket;
  }
  return { ...server, tlsLog, dial };
}

describe("over TLS", () => {
  test("requests and replies of many sizes arrive whole, within a small budget", async () => {
    const { client } = await tlsBroker({ auth: "sasl", settings: { memoryBudgetBytes: MIB } });
    await client.create("t", 1, { "max.message.bytes": 4 * MIB });
    const values = [2, 16 * KIB, 100 * KIB, 6, 1500 * KIB, 40 * KIB].map((size) =>
      randomBytes(size / 2).toString("hex"),
    );
    await Promise.all(values.map((value) => client.produce("t", batchOf([value]))));
    for (const [offset, value] of values.entries()) {
      expect(valuesIn((await client.fetch("t", offset)).records)[0] === value).toBe(true);
    }
  });

  test("a sender is held back while its request must wait", async () => {
    const { client, dial, watchers } = await tlsBroker();
    await client.create("t");
    const socket = await dial();
    const fetch = Buffer.concat(
      encodeRequest(Fetch, 12, HEADER, fetchRequest("t", 0, { minBytes: 1, maxWaitMs: 9000 })),
    );
    socket.write(Buffer.concat([fetch, fetch]));
    await until(() => watchers("t") === 1);
    let takenBytes = 0;
    const pour = () => socket.write(Buffer.alloc(MIB), (error) => error || ((takenBytes += MIB) < 32 * MIB && pour()));
    pour();
    // Each round trip gives the server a turn in which it could read.
    for (let round = 0; round < 100; round++) await client.send(Metadata, {});
    expect(takenBytes).toBeLessThan(16 * MIB);
  });

  test("a consumer that does not read is closed when another waits for its memory", async () => {
    const { client, dial, broker, clock } = await tlsBroker({ settings: { memoryBudgetBytes: MIB } });
    const { replies } = broker.memory;
    const { freeBytes } = replies;
    await client.create("t", 1, { "max.message.bytes": 20 * MIB });
    await client.produce("t", batchOf(["a".repeat(12 * MIB)]));
    await client.produce("t", batchOf(["b".repeat(600 * KIB)]));
    (await dial()).pause().write(Buffer.concat(encodeRequest(Fetch, 12, HEADER, fetchRequest("t", 0))));
    await until(() => replies.freeBytes === 0);
    const waiting = client.fetch("t", 1);
    await until(() => replies.isAwaited);
    await clock.advance(20_000);
    expect((await waiting).records.length).toBeGreaterThan(600 * KIB);
    await until(() => replies.freeBytes === freeBytes);
  });

  test("what a producer sends with acks=0 is stored, though it hangs up at once", async () => {
    const { client, dial } = await tlsBroker();
    await client.create("t");
    const request = encodeRequest(Produce, 9, HEADER, produceRequest("t", batchOf(["a".repeat(2000)]), { acks: 0 }));
    await once((await dial()).resume().end(Buffer.concat(Array(200).fill(request).flat())), "close");
    expect((await client.offsetAt("t", -1)).offset).toBe(200);
  });

  test.each([
    ["TLSv1.3", "TLS_AES_128_GCM_SHA256"],
    ["TLSv1.2", "ECDHE-ECDSA-AES128-GCM-SHA256"],
  ])("%s takes %s", async (maxVersion, name) => {
    expect((await (await tlsBroker()).dial({ maxVersion })).getCipher().name).toBe(name);
  });

  test("a plaintext client gets one hint in the log, however often it tries", async () => {
    const server = await tlsBroker();
    for (let count = 0; count < 3; count++) await expect(wireTo(server.port)).rejects.toThrow();
    await logged(server, "speaks plaintext");
    expect(server.logger.lines.filter(({ level }) => level === "warn")).toHaveLength(1);
  });

  test("a health check that connects and leaves is closed, and not logged", async () => {
    const { port, clock, logger } = await tlsBroker();
    const check = await socketTo(port);
    check.socket.end();
    await check.closed;
    await clock.advance(LOGIN_DEADLINE_MS);
    expect(logger.lines.filter(({ level }) => level === "warn")).toEqual([]);
  });

  test("the deadline for logging in covers the handshake", async () => {
    const { port, clock, client } = await tlsBroker();
    const silent = await socketTo(port);
    silent.write([Buffer.from("160301", "hex")]);
    await client.send(Metadata, {});
    await clock.advance(LOGIN_DEADLINE_MS);
    await silent.closed;
    await client.send(Metadata, {});
  });
});

describe.each(["required", "optional"])("with client certificates %s", (clientAuth) => {
  async function mutual() {
    const server = await tlsBroker({ auth: "sasl", clientAuth });
    await server.add("loader", "admins");
    const use = async (own, login?) => {
      const client = await wireTo(server.port, login, clientTls(await own));
      return { ...client, created: (await client.create("t")).error };
    };
    return { ...server, use };
  }

  test("the CN logs in as that user, until the user is deleted", async () => {
    const { use, users, events, clock } = await mutual();
    const { created, connection, send } = await use(authority.issue("Loader"));
    expect(created).toBe("NONE");
    expect(events).toContainEqual(
      expect.objectContaining({ user: "loader", outcome: "allowed", detail: "certificate" }),
    );
    await clock.advance(LOGIN_DEADLINE_MS);
    await send(Metadata, {});
    await users.remove(THE_ADMIN, "user", "loader");
    await until(() => !connection.isOpen);
  });

  test("a SASL login takes the certificate's place", async () => {
    const { use, users, tokenOf } = await mutual();
    await users.create(THE_ADMIN, "analyst");
    const login = { mechanism: "PLAIN", username: "analyst", password: await tokenOf("analyst") };
    expect((await use(authority.issue("loader"), login)).created).toBe("TOPIC_AUTHORIZATION_FAILED");
    const withNone = use({}, login).then(() => "served", String);
    expect(await withNone).toMatch(clientAuth === "optional" ? "served" : /certificate|closed|reset/);
  });

  test.each([
    ["names no user", () => authority.issue("nobody"), "CN is not a user"],
    ["names the admin", () => authority.issue("admin"), "or is admin"],
    ["has two names", () => authority.issue(["nobody", "loader"]), "without logging in"],
    ["has expired", () => authority.issue("loader", { days: -1 }), "CERT_HAS_EXPIRED"],
    ["another authority signed", async () => (await makeAuthority("other")).issue("loader"), "is not trusted"],
    ["is missing", () => ({}), clientAuth === "required" ? "has no certificate" : "without logging in"],
  ])("a certificate that %s lets nobody in", async (_, own, reason) => {
    const server = await mutual();
    await expect(server.use(own())).rejects.toThrow();
    await logged(server, reason);
  });
});

describe("the files", () => {
  let count = 0;
  function written(pems: Record<string, string | Buffer>) {
    const files = Object.entries(pems).map(([name, text]) => {
      const path = join(folder.path, `${count++}.pem`);
      writeFileSync(path, text);
      return [name, path];
    });
    return Object.fromEntries(files);
  }

  test("are reloaded when a link is swapped, but not while they are half written or mismatched", async () => {
    const at = (...names) => join(folder.path, ...names);
    const publish = (name, pair) => {
      mkdirSync(at(name));
      writeFileSync(at(name, "tls.crt"), pair.cert);
      writeFileSync(at(name, "tls.key"), pair.key);
      symlinkSync(name, at("next"));
      renameSync(at("next"), at("data"));
    };
    publish("first", { cert, key });
    const files = { certFile: at("data", "tls.crt"), keyFile: at("data", "tls.key") };
    const { dial, clock, tlsLog, client } = await tlsBroker({ files });
    const renewed = await authority.issue("renewed");
    for (const [name, pair, words, served] of [
      ["mismatched", { ...(await authority.issue("mismatched")), key }, "is not the key of", "broker"],
      ["cut", { ...renewed, cert: renewed.cert + authority.pem.slice(0, 200) }, "cut-off", "broker"],
      ["whole", renewed, "CN=renewed", "renewed"],
    ]) {
      publish(name, pair);
      await clock.advance(RELOAD_MS);
      await until(() => JSON.stringify(tlsLog.lines.at(-1)).includes(words));
      expect((await dial()).getPeerCertificate().subject.CN).toBe(served);
    }
    await client.send(Metadata, {});
  });

  test.each([
    ["CRLF and a BOM", (pem) => `\ufeff${pem.replaceAll("\n", "\r\n")}`],
    ["CR alone", (pem) => pem.replaceAll("\n", "\r")],
    ["indented lines", (pem) => pem.replace(/^/gm, "  ")],
    ["notes and empty lines", (pem) => `Bag Attributes\n\n${pem.replaceAll("\n", " \n\n")}`],
  ])("may have %s", async (_, saved) => {
    const clientCaFile = saved((await makeAuthority("other")).pem) + saved(authority.pem);
    const files = written({ certFile: saved(cert + key), keyFile: saved(cert + key), clientCaFile });
    await (await tlsBroker({ files, clientAuth: "required" })).client.send(Metadata, {});
  });

  test.each([
    [{ certFile: key }, /KORVET_TLS_CERT_FILE .* holds no certificate/],
    [{ certFile: Buffer.from(cert.replace(/-.*-/g, ""), "base64") }, /KORVET_TLS_CERT_FILE .* holds no certificate/],
    [{ certFile: authority.pem + cert }, /is not the key of the first certificate/],
    [{ keyFile: cert }, /KORVET_TLS_KEY_FILE .* holds no whole private key/],
    [{ keyFile: key.replaceAll("PRIVATE", "ENCRYPTED PRIVATE") }, /is encrypted/],
    [{ clientCaFile: "" }, /KORVET_TLS_CLIENT_CA_FILE .* holds no certificate/],
  ])("are refused at the start, by name: %#", async (pems, message) => {
    await expect(tlsBroker({ files: written(pems) })).rejects.toThrow(message);
  });
});
