import fc from "fast-check";
import { expect, test } from "vitest";
import { MIB } from "../../base/units.ts";
import { decode, ErrorReply, encode, ReplyBuffer } from "./resp.ts";

/** Passes `bytes` through a ReplyBuffer in reads of the given sizes, over and over. */
function repliesOf(bytes: Buffer, readSizes: number[], replies = new ReplyBuffer()) {
  const whole: Buffer[] = [];
  for (let at = 0, reads = 0; at < bytes.length; reads++) {
    const sizeBytes = bytes.copy(replies.room(), 0, at, at + readSizes[reads % readSizes.length]);
    for (const reply of replies.completedBy(sizeBytes)) whole.push(Buffer.from(reply));
    at += sizeBytes;
  }
  return whole;
}

const bytesOf = (command: (string | Buffer)[]) => Buffer.concat(encode(command).map((piece) => Buffer.from(piece)));

test("a command counts its arguments in bytes", () => {
  const command = ["HSET", "é", Buffer.from("a\r\n"), ""];
  expect(String(bytesOf(command))).toBe("*4\r\n$4\r\nHSET\r\n$2\r\né\r\n$3\r\na\r\n\r\n$0\r\n\r\n");
});

test("each kind of reply is read, wherever the reads end", () => {
  const bytes = Buffer.from(
    "+OK\r\n-ERR no\r\n:-12\r\n$-1\r\n*-1\r\n*0\r\n$0\r\n\r\n$6\r\né\r\n*1\r\n*3\r\n*2\r\n:1\r\n*0\r\n$-1\r\n+x\r\n",
  );
  const values = ["OK", new ErrorReply("ERR no"), -12, null, null, [], "", "é\r\n*1", [[1, []], null, "x"]];
  for (let sizeBytes = 1; sizeBytes <= bytes.length; sizeBytes++) {
    expect(repliesOf(bytes, [sizeBytes]).map((reply) => decode(reply, "text"))).toStrictEqual(values);
  }
});

test("replies of any size come whole and in order", () => {
  const bulk = fc
    .tuple(fc.oneof(fc.nat(20), fc.nat(100_000)), fc.constantFrom("\r\n", "$1\r\n*", "abc"))
    .map(([sizeBytes, fill]) => Buffer.alloc(sizeBytes, fill));
  const readSizes = fc.array(fc.integer({ min: 200, max: 300_000 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(fc.array(bulk, { maxLength: 4 }), { maxLength: 6 }), readSizes, (arrays, sizes) => {
      const replies = repliesOf(Buffer.concat(arrays.map(bytesOf)), sizes);
      const asText = (buffers: Buffer[]) => buffers.map(String);
      expect(replies.map((reply) => asText(decode(reply, "views") as Buffer[]))).toEqual(arrays.map(asText));
    }),
  );
});

test("the buffer is used again, unless a reply has made it very large", () => {
  const replies = new ReplyBuffer();
  const bufferAfter = (sizeBytes: number) => {
    expect(repliesOf(bytesOf([Buffer.alloc(sizeBytes)]), [MIB], replies).length).toBe(1);
    return replies.room().buffer;
  };
  expect(bufferAfter(MIB) === bufferAfter(MIB)).toBe(true);
  expect(bufferAfter(10 * MIB).byteLength).toBeLessThan(MIB);
});

test.each(["HTTP/1.1 400", "$many\r\n", "+OK\r\n\x15\x03"])("%j is not taken for Redis", (text) => {
  expect(() => repliesOf(Buffer.from(text), [100])).toThrow("not in Redis's protocol");
});
