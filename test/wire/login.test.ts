import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { jwtChecker } from "../../src/auth/identity-provider.ts";
import { CannotVerify } from "../../src/auth/sasl/mechanism.ts";
import { loginThrottle } from "../../src/auth/throttle.ts";
import { THE_ADMIN } from "../../src/base/caller.ts";
import { LOGIN_DEADLINE_MS } from "../../src/kafka/limits.ts";
import { LOGIN_FAILED } from "../../src/kafka/login-requests.ts";
import { ErrorCode } from "../../src/protocol/error-codes.ts";
import { decodeResponse, encodeRequest } from "../../src/protocol/framing.ts";
import { ApiVersions } from "../../src/protocol/messages/api-versions.ts";
import { Metadata } from "../../src/protocol/messages/metadata.ts";
import { SaslAuthenticate } from "../../src/protocol/messages/sasl-authenticate.ts";
import { SaslHandshake } from "../../src/protocol/messages/sasl-handshake.ts";
import { embeddedBroker } from "../support/embedded-broker.ts";
import { ManualClock } from "../support/manual-clock.ts";
import { until } from "../support/until.ts";
import { ADMIN_TOKEN } from "../support/users.ts";
import { socketTo, wireTo } from "../support/wire.ts";

const PASSWORD = "pässword, with = signs";
const request = (api, version, body) => encodeRequest(api, version, { correlationId: 1, clientId: "test" }, body);
const secured = (options = {}) => embeddedBroker({ auth: "sasl", ...options });
const lastReason = ({ logger }) => logger.lines.at(-1)?.reason;
const closed = (client) => until(() => !client.connection.isOpen);
const bearer = (token, header = "n,,") => `${header}\x01auth=Bearer ${token}\x01\x01`;

async function say(client, mechanism, message) {
  expect((await client.send(SaslHandshake, { mechanism })).errorCode).toBe(ErrorCode.NONE);
  return client.send(SaslAuthenticate, { authBytes: Buffer.from(message) });
}

test.each(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] as const)(
  "%s admits the right password, and tells a wrong one from an unknown user only in the audit log",
  async (mechanism) => {
    const { port, users, events } = await secured();
    await users.create(THE_ADMIN, "analyst", { password: PASSWORD });
    events.length = 0;
    await (await wireTo(port, { mechanism, username: "Analyst", password: PASSWORD })).send(Metadata, {});
    for (const username of ["analyst", "nobody"]) {
      await expect(wireTo(port, { mechanism, username, password: "a wrong one" })).rejects.toThrow(LOGIN_FAILED);
    }
    expect(events.map(({ action, outcome, user, client }) => [action, outcome, user, client])).toEqual([
      ["login", "allowed", "analyst", "127.0.0.1"],
      ["login", "denied", "analyst", "127.0.0.1"],
      ["login", "denied", undefined, "127.0.0.1"],
    ]);
  },
);

test.each([
  ["PLAIN", `analyst\0admin\0${ADMIN_TOKEN}`],
  ["PLAIN", `\0admin\0${ADMIN_TOKEN}\0`],
  ["PLAIN", ""],
  ["SCRAM-SHA-256", "n,,n=admin"],
  ["OAUTHBEARER", bearer(ADMIN_TOKEN, "n,a=analyst,")],
  ["OAUTHBEARER", bearer("unknown")],
  ["OAUTHBEARER", ADMIN_TOKEN],
])("%s refuses %j late, with the same words, and closes", async (mechanism, message) => {
  const clock = new ManualClock();
  const throttle = loginThrottle(clock);
  const { port, events } = await secured({ clock, throttle });
  const client = await wireTo(port);
  let reply;
  void say(client, mechanism, message).then((answer) => (reply = answer));
  await until(() => events.at(-1).outcome === "denied");
  await clock.advance(50);
  expect(reply).toBeUndefined();
  await clock.advance(50);
  await closed(client);
  expect(reply).toMatchObject({ errorCode: ErrorCode.SASL_AUTHENTICATION_FAILED, errorMessage: LOGIN_FAILED });
});

test("a login that the throttle has no room for is hung up on, so that its client tries again", async () => {
  const { port } = await embeddedBroker({ throttle: { try: () => Promise.reject(new CannotVerify("busy")) } });
  await expect(say(await wireTo(port), "PLAIN", `\0admin\0${ADMIN_TOKEN}`)).rejects.toThrow("closed the connection");
});

test("where the network can see secrets, only SCRAM is offered", async () => {
  const server = await secured({ hidesSecrets: false });
  for (const mechanism of ["PLAIN", "OAUTHBEARER"]) {
    const client = await wireTo(server.port);
    expect(await client.send(SaslHandshake, { mechanism })).toMatchObject({
      errorCode: ErrorCode.UNSUPPORTED_SASL_MECHANISM,
      mechanisms: ["SCRAM-SHA-256", "SCRAM-SHA-512"],
    });
    await closed(client);
    expect(lastReason(server)).toContain(`${mechanism}, which this port takes only with TLS`);
  }
});

test("after a handshake of version 0, the messages are bare frames", async () => {
  const { port } = await secured();
  const exchange = async (password) => {
    const raw = await socketTo(port);
    const message = Buffer.from(`\0admin\0${password}`);
    raw.write(request(SaslHandshake, 0, { mechanism: "PLAIN" }), [Buffer.of(0, 0, 0, message.length), message]);
    raw.write(request(Metadata, 1, {}));
    return raw;
  };
  const admitted = await exchange(ADMIN_TOKEN);
  await admitted.frame();
  expect(await admitted.frame()).toHaveLength(0);
  expect(decodeResponse(Metadata, 1, await admitted.frame()).brokers).toHaveLength(1);
  const refused = await exchange("a wrong one");
  // Only the handshake is answered.
  const received = await refused.closed;
  expect(received).toHaveLength(4 + received.readInt32BE());
});

describe("before login", () => {
  const handshake = request(SaslHandshake, 1, { mechanism: "PLAIN" });
  test.each([
    ["another request", [request(Metadata, 1, {})], "without logging in"],
    ["another request amid the exchange", [handshake, request(Metadata, 1, {})], "without logging in"],
    ["a second handshake", [handshake, handshake], "out of turn"],
    ["an unknown mechanism", [request(SaslHandshake, 1, { mechanism: "GSSAPI" })], "mechanism other than PLAIN"],
    ["the start of a large produce", [[Buffer.from("010000000000", "hex")]], "without logging in"],
    ["the start of a large login", [[Buffer.from("000100010024", "hex")]], "a login's may have 65536"],
  ])("%s closes the connection", async (_, requests, reason) => {
    const server = await secured();
    const raw = await socketTo(server.port);
    raw.write(...requests);
    await raw.closed;
    expect(lastReason(server)).toContain(reason);
  });

  test("SaslAuthenticate needs a handshake", async () => {
    const client = await wireTo((await secured()).port);
    const reply = await client.send(SaslAuthenticate, { authBytes: Buffer.from(`\0admin\0${ADMIN_TOKEN}`) });
    expect(reply.errorCode).toBe(ErrorCode.ILLEGAL_SASL_STATE);
    await closed(client);
  });

  test("a request takes nothing from the memory budget, and talking does not put off the deadline", async () => {
    const { port, broker, clock, client } = await secured();
    const { freeBytes } = broker.memory.requests;
    const [talker, slow] = [await wireTo(port), await socketTo(port)];
    slow.write([Buffer.from("0000ffff0024", "hex"), Buffer.alloc(40_000)]);
    await talker.send(ApiVersions, {}, 0);
    await clock.advance(LOGIN_DEADLINE_MS - 1);
    await talker.send(ApiVersions, {}, 0);
    expect(broker.memory.requests.freeBytes).toBe(freeBytes);
    await clock.advance(1);
    await Promise.all([closed(talker), slow.closed]);
    await client.send(Metadata, {});
  });

  test("a crowd loses its oldest connections, and keeps nobody from logging in", async () => {
    const { port, client, loginAs, logger } = await secured({ connections: { max: 2, maxStrangers: 3 } });
    const apart = connect({ port, host: "127.0.0.1", localAddress: "127.0.0.2" }).resume();
    onTestFinished(() => void apart.destroy());
    await once(apart, "connect");
    const crowd = [];
    for (let count = 0; count < 6; count++) crowd.push(await wireTo(port));
    await (await loginAs("analyst")).send(Metadata, {});
    await client.send(Metadata, {});
    expect(crowd.map(({ connection }) => connection.isOpen)).toEqual([false, false, false, false, false, true]);
    expect(apart.closed).toBe(false);
    expect(logger.lines.filter(({ reason }) => reason?.includes("yet to log in"))).toHaveLength(1);
  });
});

test.each([
  [{ max: 3 }, "KORVET_CONNECTIONS_MAX, 3"],
  [{ maxPerUser: 2 }, "analyst has reached KORVET_CONNECTIONS_MAX_PER_USER"],
  [{ maxPerAddress: 3 }, "KORVET_CONNECTIONS_MAX_PER_ADDRESS"],
])("%j refuses a connection until another closes", async (connections, reason) => {
  const server = await secured({ connections });
  const [first] = [await server.loginAs("analyst"), await server.loginAs("analyst")];
  await expect(server.loginAs("analyst")).rejects.toThrow(/closed|reset/);
  expect(lastReason(server)).toContain(reason);
  first.connection.close();
  await until(() => server.loginAs("analyst").catch(() => false));
});

test.each([
  ["its user is deleted", "token", ({ users }) => users.remove(THE_ADMIN, "user", "analyst")],
  [
    "its token is revoked",
    "token",
    ({ users }) => users.revokeToken(THE_ADMIN, "analyst", users.tokensOf("analyst")[0].id),
  ],
  ["its password changes", "password", ({ users }) => users.setPassword(THE_ADMIN, "analyst", undefined)],
])("a connection with a parked fetch ends at once when %s", async (_, kind, withdraw) => {
  const server = await secured();
  const { port, users, client, watchers } = server;
  await client.create("t");
  await users.create(THE_ADMIN, "analyst", {
    password: kind === "password" ? PASSWORD : undefined,
    groups: ["admins"],
  });
  const password = kind === "password" ? PASSWORD : await server.tokenOf("analyst");
  const analyst = await wireTo(port, { mechanism: "PLAIN", username: "analyst", password });
  const parked = expect(analyst.fetch("t", 0, { minBytes: 1, maxWaitMs: 60_000 })).rejects.toThrow("closed");
  await until(() => watchers("t") === 1);
  await withdraw(server);
  await parked;
  await until(() => watchers("t") === 0);
  await client.send(Metadata, {});
});

test("a change of groups holds from the next request", async () => {
  const { users, loginAs } = await secured();
  const analyst = await loginAs("analyst", "admins");
  expect((await analyst.create("a")).error).toBe("NONE");
  await users.setMember(THE_ADMIN, "admins", "analyst", false);
  expect((await analyst.create("b")).error).toBe("TOPIC_AUTHORIZATION_FAILED");
});

test("a login is renewed only as the same user, with the same mechanism", async () => {
  const { loginAs, tokenOf } = await secured();
  const analyst = await loginAs("analyst");
  expect((await say(analyst, "PLAIN", `\0analyst\0${await tokenOf("analyst")}`)).errorCode).toBe(ErrorCode.NONE);
  expect((await say(analyst, "PLAIN", `\0admin\0${ADMIN_TOKEN}`)).errorMessage).toBe(LOGIN_FAILED);
  await closed(analyst);
  const reply = await (await loginAs("analyst")).send(SaslHandshake, { mechanism: "SCRAM-SHA-256" });
  expect(reply.errorCode).toBe(ErrorCode.ILLEGAL_SASL_STATE);
});

describe("OAUTHBEARER", async () => {
  const [keys, otherKeys] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
  const SHARED = Buffer.alloc(32, 1);
  const published = { keys: [await exportJWK(keys.publicKey), { kty: "oct", k: SHARED.toString("base64url") }] };
  const provider = createServer(({ url }, reply) => reply.end(url === "/keys" ? JSON.stringify(published) : "<html>"));
  await once(provider.listen(0, "127.0.0.1"), "listening");
  afterAll(() => void provider.close());

  // The clock starts at 1000 s.
  const CLAIMS = { iss: "provider", aud: "korvet", exp: 1060, email: "Analyst@example.com" };
  const jwt = (claims = {}, key: object = keys.privateKey, alg = "ES256") =>
    new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg }).sign(key);

  async function withProvider(path = "/keys") {
    const clock = new ManualClock(1_000_000);
    const jwksUrl = `http://127.0.0.1:${provider.address().port}${path}`;
    const checkJwt = jwtChecker({ jwksUrl, issuer: "provider", audience: "korvet", userClaim: "email" }, clock);
    const server = await secured({ clock, checkJwt });
    await server.add("analyst@example.com");
    return { ...server, stranger: await wireTo(server.port) };
  }

  test("a session lasts as long as its token, or the one that renews it", async () => {
    const { stranger, clock, events } = await withProvider();
    expect(await say(stranger, "OAUTHBEARER", bearer(await jwt()))).toMatchObject({ sessionLifetimeMs: 60_000 });
    expect(events.at(-1)).toMatchObject({ outcome: "allowed", user: "analyst@example.com" });
    await clock.advance(50_000);
    expect((await say(stranger, "OAUTHBEARER", bearer(await jwt({ exp: 1070 })))).sessionLifetimeMs).toBe(20_000);
    await clock.advance(19_999);
    await stranger.send(Metadata, {});
    await clock.advance(1);
    await expect(stranger.send(Metadata, {})).rejects.toThrow("closed");
  });

  test("expiry ends a parked fetch, and leaves the connection open for a renewal", async () => {
    const { stranger, client, clock, users, watchers } = await withProvider();
    await client.create("t");
    await users.setMember(THE_ADMIN, "admins", "analyst@example.com", true);
    await say(stranger, "OAUTHBEARER", bearer(await jwt({ exp: 1002 })));
    const parked = stranger.fetch("t", 0, { minBytes: 1, maxWaitMs: 600_000 });
    await until(() => watchers("t") === 1);
    await clock.advance(5000);
    expect((await parked).records).toHaveLength(0);
    expect((await say(stranger, "OAUTHBEARER", bearer(await jwt()))).sessionLifetimeMs).toBe(55_000);
    await stranger.send(Metadata, {});
  });

  test("takes Korvet's own tokens too", async () => {
    const { stranger, tokenOf } = await withProvider();
    const message = bearer(await tokenOf("analyst@example.com"), "n,a=analyst@example.com,");
    expect(await say(stranger, "OAUTHBEARER", message)).toMatchObject({ errorCode: 0, sessionLifetimeMs: 0 });
  });

  test.each([
    ["another issuer", () => jwt({ iss: "other" }), '"iss"'],
    ["another audience", () => jwt({ aud: "other" }), '"aud"'],
    ["no expiry", () => jwt({ exp: undefined }), '"exp"'],
    ["an expiry just past", () => jwt({ exp: 999 }), "expired"],
    ["a start to come", () => jwt({ nbf: 1050 }), '"nbf"'],
    ["another signer", () => jwt({}, otherKeys.privateKey), "signature"],
    ["a symmetric key", () => jwt({}, SHARED, "HS256"), '"alg"'],
    ["no signature", () => new UnsecuredJWT(CLAIMS).encode(), '"alg"'],
    ["no name", () => jwt({ email: 7 }), "claim email"],
    ["an unknown user", () => jwt({ email: "nobody" }), "not a user"],
    ["the admin's name", () => jwt({ email: "admin" }), "is admin"],
  ])("refuses a token with %s", async (_, token, reason) => {
    const { stranger, events } = await withProvider();
    expect((await say(stranger, "OAUTHBEARER", bearer(await token()))).errorMessage).toBe(LOGIN_FAILED);
    expect(events.at(-1)).toMatchObject({ outcome: "denied", detail: expect.stringContaining(reason) });
  });

  test("hangs up, and logs why, if the keys cannot be had", async () => {
    const server = await withProvider("/wrong");
    await expect(say(server.stranger, "OAUTHBEARER", bearer(await jwt()))).rejects.toThrow("closed the connection");
    expect(lastReason(server)).toContain("KORVET_OAUTH_JWKS_URL");
  });
});
