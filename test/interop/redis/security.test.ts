import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../support/ports.ts";
import { run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { entry, expectEntries, readAll, writableLog } from "../../support/store-contract/bench.ts";
import { storeContract } from "../../support/store-contract.ts";
import { RedisServer } from "../tools/redis-server.ts";
import { BUILDS, openStore, redisFor, refusal, storeOn } from "./fixtures.ts";

const docs = readFileSync(new URL("../../../docs/redis.md", import.meta.url), "utf8");
const ACL = /^ACL SETUSER .*$/m.exec(docs)[0].split(" ");

const folder = scratchFolder();
const file = (name) => join(folder.path, name);
afterAll(() => folder.remove());

beforeAll(async () => {
  const make = (name, ...more) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", file(`${name}.key`)];
    return run("openssl", ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", file(`${name}.crt`), ...more]);
  };
  await make("ca");
  await make("other-ca");
  await make("redis", "-CA", file("ca.crt"), "-CAkey", file("ca.key"), "-addext", "subjectAltName=IP:127.0.0.1");
});

const tlsConfig = (port, authClients = "no") => ({
  "tls-port": `${port}`,
  "tls-cert-file": file("redis.crt"),
  "tls-key-file": file("redis.key"),
  "tls-ca-cert-file": file("ca.crt"),
  "tls-auth-clients": authClients,
});

describe.each(BUILDS)("on %s", (build) => {
  describe("over TLS, as the user of the docs", () => {
    let redis: RedisServer;
    let uri: string;
    beforeAll(async () => {
      const port = await freePort();
      redis = await RedisServer.start({ build, config: tlsConfig(port) });
      expect(await redis.cli(...ACL)).toBe("OK");
      uri = `rediss://korvet:PASSWORD@127.0.0.1:${port}/1`;
    });
    afterAll(() => redis.remove());

    storeContract(build, () => ({
      open: () => openStore(uri, { caFile: file("ca.crt") }),
      async remove() {
        await redis.cli("FLUSHALL");
        expect(await redis.cli("ACL", "LOG")).toBe("");
      },
    }));
  });

  test("each right in the docs is needed, and its lack is found at the start with a fix that works", async () => {
    const redis = await redisFor(build);
    const uri = `redis://korvet:PASSWORD@127.0.0.1:${redis.port}/1`;
    await redis.cli(...ACL);
    for (const right of ACL.filter((word) => word.startsWith("+"))) {
      await redis.cli("ACL", "SETUSER", "korvet", right.replace("+", "-"));
      const fix = /"(ACL SETUSER .*?)"/.exec(await refusal(uri))[1];
      expect(fix.split(" ")).toContain(right);
      expect(await redis.cli(...fix.replace("<user>", "korvet").split(" "))).toBe("OK");
    }
    expect((await storeOn({ uri })).problem()).toBeUndefined();
    expect(await refusal(uri, { namespace: "other" })).toContain("~other:*");
  });

  test("refuses a certificate that it cannot trust, and the wrong scheme", async () => {
    const port = await freePort();
    await redisFor(build, tlsConfig(port));
    const uri = `rediss://127.0.0.1:${port}`;
    for (const caFile of [undefined, file("other-ca.crt")]) {
      expect(await refusal(uri, { caFile })).toMatch(/not trusted.*\nSet KORVET_REDIS_CA_FILE/);
    }
    expect(await refusal(`rediss://localhost:${port}`, { caFile: file("ca.crt") })).toContain("is for another host");
    expect(await refusal(`redis://127.0.0.1:${port}`)).toContain("Use rediss://");
  });

  test("refuses a server that demands a client certificate", async () => {
    const port = await freePort();
    await redisFor(build, tlsConfig(port, "yes"));
    expect(await refusal(`rediss://127.0.0.1:${port}`, { caFile: file("ca.crt") })).toContain("tls-auth-clients no");
  });

  test("takes a bundle of authorities saved with a BOM and CRLF", async () => {
    const port = await freePort();
    await redisFor(build, tlsConfig(port));
    for (const names of [
      ["ca", "other-ca"],
      ["other-ca", "ca"],
    ]) {
      const bundle = names.map((name) => readFileSync(file(`${name}.crt`), "utf8")).join("\n");
      writeFileSync(file("bundle.pem"), `\ufeff${bundle.replaceAll("\n", "\r\n")}`);
      const store = await storeOn({ uri: `rediss://127.0.0.1:${port}` }, { caFile: file("bundle.pem") });
      const log = await writableLog(store, names[0]);
      await log.append([entry(0)]);
      expectEntries(await readAll(log), [entry(0)]);
    }
  });
});
