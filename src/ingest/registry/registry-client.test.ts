import { createServer } from "node:https";
import { expect, test } from "vitest";
import { makeAuthority } from "../../../test/support/certificates.ts";
import { listenOnLoopback } from "../../../test/support/loopback.ts";
import { optionsOf } from "../../../test/support/workshop.ts";
import { mayPass } from "../engine/failures.ts";
import { registryOf } from "./registry-options.ts";

test("only the registry's own word counts as a missing schema, and its login goes only to a trusted one", async () => {
  const authority = await makeAuthority();
  const replies = [
    [200, '{"schema":"\\"int\\""}'],
    [404, '{"error_code":40403}'],
    [404, "<html>"],
    [302, ""],
    [503, ""],
  ];
  const asked = [];
  const server = createServer(await authority.issue("registry"), ({ url, headers }, response) => {
    const [status, body] = replies[asked.push([url, headers.authorization]) - 1];
    response.writeHead(status, { Location: "/elsewhere" }).end(body);
  });
  const given = {
    SCHEMAREGISTRYURL: `https://127.0.0.1:${await listenOnLoopback(server)}/api/`,
    "basic.auth.user.info": "a:b:c",
  };
  const open = (more) => registryOf(optionsOf({ ...given, ...more }))({ signal: new AbortController().signal });

  await expect((await open({})).byId(7)).rejects.toThrow("is not trusted");
  const registry = await open({ "Confluent.Schema.Registry.ssl.truststore.certificates": authority.pem });
  const outcomes = [];
  for (const _ of replies) outcomes.push(await registry.byId(7).catch((error) => (mayPass(error) ? "retry" : "stop")));
  expect(outcomes).toEqual([
    { schemaType: "AVRO", schema: '"int"', references: [] },
    undefined,
    "stop",
    "stop",
    "retry",
  ]);
  expect(asked).toEqual(replies.map(() => ["/api/schemas/ids/7", `Basic ${btoa("a:b:c")}`]));
});
