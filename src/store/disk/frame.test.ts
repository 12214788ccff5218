import { expect, test } from "vitest";
import { encodeFrames, FrameWindow } from "./frame.ts";

// Made from the layout with Python's struct and zlib. Stored folders hold such bytes, so a change needs a new format.
const FORMAT_1 = Buffer.from("4b564631695180b3f1866c7a0300000000000000000014400000000000001c403c0000006f6e65", "hex");
const entry = { baseOffset: 5, endOffset: 7, bytes: Buffer.from("one") };

test("a frame of format 1 is written and read as laid out", () => {
  expect(Buffer.concat(encodeFrames([entry], 100, 60))).toEqual(FORMAT_1);
  const window = new FrameWindow(FORMAT_1, 100);
  expect(window.entry(100, window.frameEnd(100))).toEqual(entry);
  expect([window.vouchesFor(59), window.vouchesFor(60)]).toEqual([true, false]);
});
