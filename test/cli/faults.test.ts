import { expect, onTestFinished, test } from "vitest";
import { Produce } from "../../src/protocol/messages/produce.ts";
import { KorvetServer } from "../support/korvet-server.ts";
import { freePort } from "../support/ports.ts";
import { TcpProxy } from "../support/tcp-proxy.ts";
import { commandWith, inThisProcess } from "./command.ts";

async function serve(env = {}) {
  const server = await KorvetServer.start(env);
  onTestFinished(() => server.remove());
  return { server, ...commandWith(() => ["-b", server.bootstrap], inThisProcess) };
}

test("a write whose acknowledgement is lost is sent again, and stored once", async () => {
  const proxy = await TcpProxy.start();
  onTestFinished(() => proxy.close());
  const { server, run } = await serve({ KORVET_SERVER_ADVERTISED_PORT: String(proxy.port) });
  proxy.targetPort = server.port;
  let writes = 0;
  let doomed;
  proxy.onRequest = (chunk, connection) => {
    if (chunk.readInt16BE(4) === Produce.key && ++writes === 1) doomed = connection;
    return "forward";
  };
  proxy.onReply = (_, connection) => (connection === doomed ? "cut" : "forward");

  expect((await run("produce t", "a\nb\n")).stderr).toBe("Wrote 2 records to t.\n");
  expect(writes).toBe(2);
  expect((await run("consume t")).stdout).toBe("a\nb\n");
});

test("a writer and a follower carry on across kill -9 of the server", async () => {
  const { server, run, start } = await serve();
  await run("topics create t");
  const [writer, follower] = [start("produce t"), start("consume t --follow -n 2")];
  writer.child.stdin.write("before\n");
  await follower.until("a record", () => follower.stdout);
  await server.kill();
  writer.child.stdin.end("after\n");
  await server.start();
  expect([await writer.exited, await follower.exited, follower.stdout]).toEqual([0, 0, "before\nafter\n"]);
});

test("a wrong advertised address, a bad name and a missing file are each named", async () => {
  const closedPort = await freePort();
  const { failure, json } = await serve({ KORVET_SERVER_ADVERTISED_PORT: String(closedPort) });
  expect(await failure("topics create t")).toMatch(new RegExp(`connect to 127.0.0.1:${closedPort}[^]*ADVERTISED_PORT`));
  expect(await failure("produce a/b")).toContain("INVALID_TOPIC_EXCEPTION");
  expect(await failure("produce t no-such-file")).toContain("Cannot read no-such-file");
  expect(await json("topics list")).toEqual([[]]);
});

test("no server at all is named", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const { failure } = commandWith(() => ["-b", address]);
  expect(await failure("topics list")).toContain(`${address}: nothing is listening there`);
});
