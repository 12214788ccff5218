import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CopyReader } from "./copy-reader.ts";

function message(type: string, body: string) {
  const bytes = Buffer.from(`${type}....${body}`);
  bytes.writeUInt32BE(bytes.length - 1, 1);
  return bytes;
}

function copying() {
  const socket = new PassThrough();
  const others = [];
  const done = new Promise((resolve) =>
    socket.on("data", (bytes) => others.push(bytes) && bytes[0] === 0x5a && resolve(bytes)),
  );
  return { socket, others, blocks: new CopyReader(socket).read(done) };
}

test("rows and other messages come out whole, however the bytes arrive", async () => {
  const bodies = fc.array(fc.tuple(fc.constantFrom("d", "d", "N"), fc.string({ unit: "grapheme" })));
  const property = fc.asyncProperty(bodies, fc.integer({ min: 1, max: 50 }), async (sent, pieceBytes) => {
    const { socket, others, blocks } = copying();
    const messages = [...sent, ["Z", "I"]].map(([type, body]) => message(type, body));
    const wire = Buffer.concat(messages);
    for (let at = 0; at < wire.length; at += pieceBytes) socket.write(wire.subarray(at, at + pieceBytes));
    let [text, count] = ["", 0];
    for await (const { bytes, rowCount } of blocks) [text, count] = [text + bytes.toString(), count + rowCount];

    const rows = sent.filter(([type]) => type === "d").map(([, body]) => body);
    expect([text, count]).toEqual([rows.join(""), rows.length]);
    expect(others).toEqual(messages.filter((bytes) => bytes[0] !== 0x64));
  });
  await fc.assert(property);
});

test("the socket waits for a reader that is behind", async () => {
  const { socket } = copying();
  for (let row = 0; row < 10; row++) {
    socket.write(message("d", "1\n"));
    await nextTurn();
  }
  expect(socket.isPaused()).toBe(true);
});
