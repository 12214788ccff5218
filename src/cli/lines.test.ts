import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "./lines.ts";

async function read(chunks, maxBytes = 100) {
  const lines = [];
  try {
    for await (const run of readLines(Readable.from(chunks), maxBytes)) {
      lines.push(...run.map(({ bytes }) => bytes.toString("latin1")));
    }
  } catch (error) {
    lines.push(error.message);
  }
  return lines;
}

test("line ends, a BOM and the cuts between chunks make no difference, up to the limit", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", " ", "\0", "\xff", "\xc3", "\rb"), maxLength: 5 });
  const cases = [fc.array(line), fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\xef\xbb\xbf")] as const;
  await fc.assert(
    fc.asyncProperty(...cases, fc.boolean(), fc.integer({ min: 1, max: 20 }), async (some, end, bom, ends, size) => {
      const lines = [...some, "last"];
      const bytes = Buffer.from(bom + lines.join(end) + (ends ? end : ""), "latin1");
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      expect(await read(chunks, Math.max(...lines.map(({ length }) => length)))).toEqual(lines);
    }),
    { numRuns: 300 },
  );
});

test("a long line is named, after the lines before it", async () => {
  expect(await read([Buffer.from("a\n\nlong\nb\n")], 3)).toEqual([
    "a",
    "",
    expect.stringContaining("Line 3 is longer"),
  ]);
});

test("a line that never ends is refused", async () => {
  function* endless() {
    for (;;) yield Buffer.alloc(10, "a");
  }
  expect(await read(endless())).toEqual([expect.stringContaining("Line 1 is longer than the 100 bytes")]);
});

test("a chunk of very many lines loses none", async () => {
  const lines = Array.from({ length: 10_000 }, (_, n) => `${n}`);
  expect(await read([Buffer.from(lines.join("\n"))])).toEqual(lines);
});

test("CR line ends and UTF-16 are refused", async () => {
  expect(await read([Buffer.from("a\rb\r")])).toEqual(["The input's lines end in CR alone."]);
  expect(await read([Buffer.from("\uFEFFa\r\n", "utf16le")])).toEqual(["The input is UTF-16 text."]);
});
