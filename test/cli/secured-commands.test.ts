// The Kafka-side commands on a secured server.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serverCertificate } from "../support/certificates.ts";
import { KorvetServer } from "../support/korvet-server.ts";
import { freePort } from "../support/ports.ts";
import { scratchFolder } from "../support/scratch.ts";
import { addUser } from "../support/secured-server.ts";
import { TcpProxy } from "../support/tcp-proxy.ts";
import { inThisProcess } from "./command.ts";

const folder = scratchFolder();
const { caFile, certFile, keyFile, authority } = await serverCertificate(folder.path);
let server: KorvetServer;
let balancer: TcpProxy;
let loader: Awaited<ReturnType<typeof addUser>>;
let [outside, inside] = ["", ""];

function file(name: string, text: string | Buffer) {
  writeFileSync(join(folder.path, name), text);
  return join(folder.path, name);
}

/** What the command prints, or its failure. */
async function korvet(line: string, env: Record<string, string> = server.env) {
  const { stdout, failure } = await inThisProcess(line.split(" "), { env });
  return stdout + failure;
}

const aclsOf = async (line: string) =>
  JSON.parse(await korvet(`acls ${line} --json`)).map(
    (acl) => `${acl.permission} ${acl.operation} ${acl.patternType} ${acl.resourceName}`,
  );

beforeAll(async () => {
  const [port, internalPort] = [await freePort(), await freePort()];
  balancer = await TcpProxy.start({ targetPort: port });
  [outside, inside] = [balancer.port, internalPort].map((port) => `-b 127.0.0.1:${port}`);
  server = await KorvetServer.start({
    KORVET_AUTH: "sasl",
    KORVET_SERVER_PORT: String(port),
    KORVET_SERVER_ADVERTISED_PORT: String(balancer.port),
    KORVET_TLS_CERT_FILE: certFile,
    KORVET_TLS_KEY_FILE: keyFile,
    KORVET_INTERNAL_PORT: String(internalPort),
    KORVET_INTERNAL_TLS: "off",
  });
  loader = await addUser(server, "loader", "staff");
  await korvet("topics create private");
  await korvet("acls add loader --producer --consumer --topic clicks");
  expect(await korvet(`produce clicks ${file("records", "first\n")}`, loader.env)).toBe("");
});
afterAll(async () => {
  await Promise.all([server.remove(), balancer.close()]);
  folder.remove();
});

test("with no flags a command is admin, or KORVET_TOKEN's user, and needs no load balancer", async () => {
  balancer.onRequest = () => "cut";
  expect(await korvet("topics list")).toContain("private");
  expect(await korvet("topics list", loader.env)).not.toContain("private");
  expect(await korvet("consume clicks", loader.env)).toBe("first\n");
  balancer.forwardAll();
});

test("the local server must show the configured certificate, and not just one of the same authority", async () => {
  const KORVET_TLS_CERT_FILE = file("other.crt", (await authority.issue("broker")).cert + authority.pem);
  expect(await korvet("topics list", { ...server.env, KORVET_TLS_CERT_FILE })).toMatch(
    /not trusted.*\nFix: .*server's settings/,
  );
});

test("flags log in with a password or a token", async () => {
  const env = { KORVET_CA_FILE: caFile, KORVET_PASSWORD: loader.password };
  expect(await korvet(`consume clicks ${outside} --tls --user loader`, env)).toBe("first\n");
  expect(await korvet(`consume clicks ${outside} --tls --user loader`, { ...env, KORVET_PASSWORD: loader.token })).toBe(
    "first\n",
  );
});

test("without TLS the password is not sent, and no token ever goes to a --bootstrap-server", async () => {
  const tap = await TcpProxy.start({ targetPort: Number(server.env.KORVET_INTERNAL_PORT) });
  let sent = "";
  tap.onRequest = (chunk) => {
    sent += chunk.toString();
    return "forward";
  };
  const list = `topics list -b 127.0.0.1:${tap.port}`;
  for (const env of [server.env, loader.env])
    expect(await korvet(list, env)).toMatch(/wants a login.*\nFix: Add --user/);
  expect(await korvet(`${list} --user loader`, { ...loader.env, KORVET_PASSWORD: loader.password })).toContain(
    "clicks",
  );
  await tap.close();
  expect(sent).toContain("n=loader");
  const adminToken = readFileSync(join(server.env.KORVET_DATA_DIR, "admin-token"), "utf8").trim();
  for (const secret of [adminToken, loader.token, loader.password]) expect(sent).not.toContain(secret);
});

const properties = (...more: string[]) => [
  "# As Kafka's documentation writes it",
  "security.protocol = SASL_SSL ",
  "sasl.mechanism: SCRAM-SHA-256",
  "sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\",
  `    username="loader" password="${loader.password}";`,
  `ssl.truststore.location=${caFile}`,
  "key.serializer=org.apache.kafka.common.serialization.StringSerializer",
  ...more,
];

test("--command-config takes a file as Windows saves it, with the address in it", async () => {
  const text = `\uFEFFbootstrap.servers=127.0.0.1:${balancer.port}\r\n${properties().join("\r\n")}`;
  expect(await korvet(`consume clicks --command-config ${file("windows", text)}`, {})).toBe("first\n");
});

test.each([
  ["sasl.mechanisms=PLAIN", /no option sasl.mechanisms here.\nFix: Did you mean sasl.mechanism\?/],
  ["security.protocol=PLAINTEXT", /A login is given, but PLAINTEXT has none/],
  ["ssl.truststore.location=missing", /Cannot use ssl.truststore.location: ENOENT/],
  ["\0", /is not UTF-8 text/],
])("--command-config with %j is refused", async (line, failure) => {
  expect(
    await korvet(`topics list ${outside} --command-config ${file("bad", properties(line).join("\n"))}`, {}),
  ).toMatch(failure);
});

test("a refusal names the fix", async () => {
  const { KORVET_AUTH: _, ...unaware } = server.env;
  const trusting = { KORVET_CA_FILE: caFile };
  const cases: [string, Record<string, string>, RegExp][] = [
    ["topics list", unaware, /wants a login.*\nFix: .*server's settings/],
    ["topics list", { ...loader.env, KORVET_URL: "http://127.0.0.1" }, /Fix: Give that with --bootstrap-server/],
    [`topics list ${outside}`, {}, /Fix: If that port has TLS, add --tls/],
    [`topics list ${outside} --tls`, {}, /not trusted.*\nFix: .*KORVET_CA_FILE/],
    [`topics list ${outside} --tls --user loader`, trusting, /Fix: Put it in KORVET_PASSWORD/],
    [`topics list ${inside} --user loader`, { KORVET_PASSWORD: "not the one" }, /refused the SCRAM-SHA-512 login/],
    ["consume private", loader.env, /TOPIC_AUTHORIZATION_FAILED.*\nFix: .*korvet acls add USER --topic/],
    ["groups describe billing", loader.env, /GROUP_AUTHORIZATION_FAILED.*\nFix: .*korvet acls add USER --group/],
    ["acls list", loader.env, /CLUSTER_AUTHORIZATION_FAILED.*\nFix: Run it as an admin/],
    ["acls add loader --producer --group billing", server.env, /No operation is given for Group billing/],
    ["acls add loader --producer --topic shop*", server.env, /Fix: Give a -prefix option/],
    ["acls add loader --deny -o All --topic a,b", server.env, /Fix: Repeat the option/],
    [`topics list ${inside} --user loader`, { KORVET_PASSWORD: loader.token }, /holds a token/],
    [`topics list ${inside} --tls`, {}, /Fix: Use a port that has TLS/],
    ["acls remove loader", server.env, /No resource is named/],
    ["acls remove loader --topic private", server.env, /No ACL matches/],
  ];
  for (const [line, env, failure] of cases) expect.soft(await korvet(line, env), line).toMatch(failure);
});

test("acls adds, finds by the topic that they bear on, and removes allowances apart from denials", async () => {
  const allowed = ["Allow Read Prefixed reports-", "Allow Describe Prefixed shop.", "Allow Read Prefixed shop."];
  const denied = ["Deny DescribeConfigs Prefixed shop."];
  expect(await aclsOf("add group:staff --consumer --topic-prefix shop. --group-prefix reports-")).toEqual(allowed);
  expect(await aclsOf("add Group:staff --deny -o describe-configs --topic-prefix shop.")).toEqual(denied);
  expect(await aclsOf("list --topic shop.orders")).toEqual([...allowed.slice(1), ...denied]);
  expect(await aclsOf("remove Group:staff --topic-prefix shop. --group-prefix reports-")).toEqual(allowed);
  expect(await aclsOf("list Group:staff")).toEqual(denied);
  expect(await korvet("acls remove Group:staff --deny --topic-prefix shop. --topic typo", server.env)).toMatch(
    /Deny +DescribeConfigs[^]*No ACL matches Topic typo/,
  );
});
