import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { FakeBroker } from "../../test/cli/fake-broker.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { Metadata } from "../protocol/messages/metadata.ts";
import { SaslAuthenticate } from "../protocol/messages/sasl-authenticate.ts";
import { SaslHandshake } from "../protocol/messages/sasl-handshake.ts";
import { Cluster } from "./cluster.ts";
import { scram } from "./scram.ts";

async function brokerThatAnswers(answer: object) {
  const logins = [];
  const broker = (await FakeBroker.start()).on(Metadata, () => ({})).on(SaslHandshake, () => ({}));
  broker.on(SaslAuthenticate, ({ authBytes }) => {
    logins.push(String(authBytes));
    return answer;
  });
  const cluster = new Cluster([broker.address], {
    login: { mechanism: "PLAIN", username: "loader", password: "s3cret" },
  });
  onTestFinished(() => cluster.close());
  return { cluster, logins };
}

test.each([
  [0, 1],
  [10, 2],
])("with a session lifetime of %i ms, two requests take %i logins", async (sessionLifetimeMs, count) => {
  const { cluster, logins } = await brokerThatAnswers({ sessionLifetimeMs });
  await cluster.metadata({});
  await sleep(15);
  await cluster.metadata({});
  expect(logins).toEqual(Array(count).fill("\0loader\0s3cret"));
});

test("a refused login is not tried again, and the broker cannot echo the password", async () => {
  const refusal = { errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED, errorMessage: "s3cret is wrong" };
  const { cluster, logins } = await brokerThatAnswers(refusal);
  await expect(cluster.askAny(async () => {})).rejects.toThrow("refused the PLAIN login: *** is wrong.");
  expect(logins).toHaveLength(1);
});

// The figures are those of the example in RFC 7677.
const NONCE = "rOprNGfwEbeRWgbNEkqO";
const CHALLENGE = `r=${NONCE}%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096`;

async function scramWith(...answers: string[]) {
  const sent = [];
  await scram(
    { hash: "sha256", username: "user", password: "pencil", nonce: NONCE },
    async (text) => answers[sent.push(text) - 1],
  );
  return sent;
}

test("SCRAM gives the known proof", async () => {
  const [, answer] = await scramWith(CHALLENGE, "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
  expect(answer).toContain(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
});

test.each([
  [CHALLENGE, "did not prove"],
  [CHALLENGE.replace("4096", "1"), "1 iterations"],
  [CHALLENGE.replace("rOp", "x"), "not for this login"],
])("SCRAM refuses a broker that sends %s and a wrong signature", async (challenge, reason) => {
  await expect(scramWith(challenge, "v=AAAA")).rejects.toThrow(reason);
});
