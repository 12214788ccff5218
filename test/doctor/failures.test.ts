// A scene for each failure that the doctor names.
import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect } from "node:net";
import { createSecureContext, createServer as createTlsServer } from "node:tls";
import { expect, test } from "vitest";
import { FAILURES, type Failure } from "../../src/cli/doctor/findings.ts";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { DescribeConfigs } from "../../src/protocol/messages/describe-configs.ts";
import { SaslAuthenticate } from "../../src/protocol/messages/sasl-authenticate.ts";
import { SaslHandshake } from "../../src/protocol/messages/sasl-handshake.ts";
import { FakeBroker, listen } from "../cli/fake-broker.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { listenOnLoopback } from "../support/loopback.ts";
import { freePort } from "../support/ports.ts";
import { advertising, authority, checksOf, LOOPBACK, tlsBroker, trusting } from "./rig.ts";

const login = { mechanism: "PLAIN", username: "admin", password: "not-the-password" };
const tls = trusting();
const SPARK = "Timed out waiting for a node assignment";

const started = async (server) => ({ port: await listenOnLoopback(server) });
const httpServer = () => started(createHttpServer());
const viaBroker = async (port: number) => checksOf(await embeddedBroker({ advertisedPort: port }));

/** The step that fails, words of the cause and the fix, and how to bring it about. */
type Scene = [step: string, words: RegExp, run: () => Promise<object[]>];

const SCENES: Record<Failure, Scene[]> = {
  "unknown-host": [
    ["DNS", /missing.test does not resolve.*ENOTFOUND/, () => checksOf({ host: "missing.test", port: 1 })],
  ],
  "port-refused": [
    ["TCP", /Nothing is listening.*KORVET_SERVER_HOST/, async () => checksOf({ port: await freePort() })],
  ],
  "port-unreachable": [
    [
      "TCP",
      /no answer in 20000 ms.*firewalls/,
      () => {
        const neverConnects = () => connect({ host: "localhost", port: 1, lookup: () => {} });
        return checksOf({ port: 1 }, { network: { ...LOOPBACK, dial: neverConnects }, stallsAfter: "DNS" });
      },
    ],
  ],
  "no-answer": [
    ["Kafka", /said nothing/, async () => checksOf(await listen(() => {}), { stallsAfter: "TCP" })],
    ["TLS", /said nothing/, async () => checksOf(await listen(() => {}), { stallsAfter: "TCP", tls })],
  ],
  "hangs-up": [
    ["Kafka", /proxy/, async () => checksOf(await listen((socket) => socket.end()))],
    ["TLS", /proxy/, async () => checksOf(await listen((socket) => socket.end()), { tls })],
  ],
  "not-kafka": [
    ["Kafka", /speaks HTTP.*Kafka port/, async () => checksOf(await httpServer())],
    ["Kafka", /speaks HTTP/, async () => checksOf(await httpServer(), { tls })],
    ["Kafka", /starts with "SSH-2.0/, async () => checksOf(await listen((socket) => socket.write("SSH-2.0-x\r\n")))],
  ],
  "port-has-tls": [
    ["TLS", /speaks TLS.*add --tls/, async () => checksOf(await tlsBroker())],
    ["TLS", /speaks TLS/, async () => checksOf(await tlsBroker({ clientAuth: "required" }))],
  ],
  "port-has-no-tls": [["TLS", /without TLS.*turn it off/, async () => checksOf(await embeddedBroker(), { tls })]],
  "certificate-name": [
    [
      "TLS",
      /first.test.*DNS:localhost.*Connect by a name/,
      async () => checksOf({ host: "first.test", port: (await tlsBroker()).port }, { tls }),
    ],
  ],
  "certificate-dates": [
    [
      "TLS",
      /has expired.*Renew/,
      async () => checksOf(await started(createTlsServer(await authority.issue("broker", { days: -1 }))), { tls }),
    ],
  ],
  "certificate-authority": [
    [
      "TLS",
      /not trusted.*KORVET_CA_FILE/,
      async () => checksOf(await tlsBroker(), { tls: { ...tls, context: createSecureContext() } }),
    ],
  ],
  "client-certificate": [
    ["TLS", /ssl.keystore.location/, async () => checksOf(await tlsBroker({ clientAuth: "required" }), { tls })],
  ],
  "login-required": [
    [
      "SASL",
      /wants a login, with .*SCRAM-SHA-512.*--user/,
      async () => checksOf(await embeddedBroker({ auth: "sasl" })),
    ],
  ],
  "login-not-taken": [
    [
      "SASL",
      /takes no SASL login/,
      async () => {
        const { broker, port } = await advertising();
        broker.on(SaslHandshake, () => ({ errorCode: ErrorCode.ILLEGAL_SASL_STATE }));
        return checksOf({ port }, { login });
      },
    ],
  ],
  "mechanism-not-offered": [
    ["SASL", /no PLAIN login.*SCRAM/, async () => checksOf(await embeddedBroker({ hidesSecrets: false }), { login })],
  ],
  "wrong-credentials": [
    ["SASL", /refused the PLAIN login/, async () => checksOf(await embeddedBroker({ auth: "sasl" }), { login })],
    [
      "SASL",
      /\*\*\* is wrong/,
      async () => {
        const { broker, port } = await advertising();
        const errorMessage = `${login.password} is wrong`;
        broker.on(SaslAuthenticate, () => ({ errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED, errorMessage }));
        return checksOf({ port }, { login });
      },
    ],
  ],
  "login-broken-off": [
    [
      "SASL",
      /cannot be trusted with a SCRAM login/,
      async () => checksOf(await advertising(), { login: { ...login, mechanism: "SCRAM-SHA-256" } }),
    ],
  ],
  "no-metadata": [
    ["Metadata", /serves no version.*controller/, async () => checksOf((await FakeBroker.start()).address)],
    ["Metadata", /knows of no broker/, async () => checksOf(await advertising())],
  ],
  "advertised-wildcard": ["0.0.0.0", "::", ""].map((host) => [
    "Advertised",
    RegExp(`names no machine.*${SPARK}`),
    async () => checksOf(await advertising({ host })),
  ]),
  "advertised-loopback": [
    [
      "Advertised",
      RegExp(`its own machine.*${SPARK}`),
      async () => checksOf({ host: "first.test", port: (await embeddedBroker()).port }),
    ],
  ],
  "advertised-unknown-host": [
    [
      "Advertised",
      RegExp(`missing.test does not resolve.*${SPARK}.*KORVET_SERVER_ADVERTISED_HOST.*advertised.listeners`),
      async () => checksOf(await advertising({ host: "missing.test" })),
    ],
  ],
  "advertised-unreachable": [
    [
      "Advertised",
      RegExp(`Nothing is listening.*${SPARK}.*ADVERTISED_PORT to`),
      async () => viaBroker(await freePort()),
    ],
    ["Advertised", /cannot be reached/, async () => checksOf(await advertising({ host: "127.0.0.1", port: -1 }))],
  ],
  "advertised-certificate": [
    [
      "Advertised",
      /a certificate that has 127.0.0.1/,
      async () => {
        const { port } = await tlsBroker({ certificate: { host: "localhost" } });
        return checksOf({ host: "localhost", port }, { tls });
      },
    ],
  ],
  "advertised-other-port": [
    ["Advertised", /speaks HTTP/, async () => viaBroker((await httpServer()).port)],
    ["Advertised", /speaks TLS/, async () => viaBroker((await tlsBroker()).port)],
  ],
  "advertised-other-cluster": [["Advertised", /another cluster/, async () => viaBroker((await embeddedBroker()).port)]],
  "advertised-other-broker": [
    [
      "Advertised",
      /Broker 0 tells.*Broker 7 answers there/,
      async () => {
        const { broker, port } = await advertising({ host: "localhost" });
        const errorMessage = "Unexpected broker id, expected 7 or empty string, but received 0";
        broker.on(DescribeConfigs, () => ({ results: [{ errorCode: ErrorCode.INVALID_REQUEST, errorMessage }] }));
        return checksOf({ port });
      },
    ],
  ],
};

const cases = Object.entries(SCENES).flatMap(([failure, scenes]) => scenes.map((scene) => [failure, ...scene]));

test.each(cases)("%s fails at %s, with %s", async (failure, step, words, run) => {
  const checks = await run();
  const last = checks.at(-1);
  expect(checks.filter(({ ok }) => !ok)).toEqual([last]);
  expect(last).toMatchObject({ step, failure });
  expect(`${last.detail} ${last.fix}`).toMatch(words);
  expect(JSON.stringify(checks)).not.toContain(login.password);
});

test("the failures that are named, tested and documented are the same", () => {
  const rows = readFileSync("docs/doctor.md", "utf8").matchAll(/^\| `([a-z][a-z-]+)` \|/gm);
  expect([...new Set(cases.map(([failure]) => failure))]).toEqual(FAILURES);
  expect([...rows].map(([, failure]) => failure)).toEqual(FAILURES);
});
