import assert from "node:assert/strict";
import { test } from "vitest";
import { decodeRequestHeader } from "../../src/protocol/framing.ts";
import { MalformedMessage } from "../../src/protocol/malformed-message.ts";
import { Reader } from "../../src/protocol/reader.ts";
import { messages } from "../interop/protocol/declarations.ts";
import { fuzz } from "./campaign.ts";
import { EFFORT } from "./dice.ts";
import { mutate, type Span } from "./mutate.ts";
import { structOf } from "./values.ts";

// An input is two bytes that choose one of these, and then its frame.
const KINDS = messages.flatMap((message) => message.versions.map((version) => ({ ...message, version })));
const kindOf = (input: Buffer) => KINDS[input.readUInt16BE()];

function read(input: Buffer) {
  const [{ name, version, decode }, frame] = [kindOf(input), input.subarray(2)];
  if (name.endsWith("Request")) decodeRequestHeader(frame);
  return decode(version, frame);
}

/** Where the decoder finds each length, count, tag and value, as far as it gets. */
function spansOf(input: Buffer) {
  const spans: Span[] = [];
  const { skip } = Object.getOwnPropertyDescriptors(Reader.prototype);
  Reader.prototype.skip = function (field, size) {
    const start = skip.value.call(this, field, size);
    spans.push([start, size]);
    return start;
  };
  try {
    read(input);
  } catch {
    // The campaign judges the error.
  }
  Reader.prototype.skip = skip.value;
  return spans;
}

test("every version of every message is refused as malformed, or read as what it is written back as", {
  timeout: 60_000 * EFFORT,
}, () => {
  let turn = 0;
  fuzz("messages", 2 * KINDS.length, {
    refusal: MalformedMessage,
    read,
    fresh(dice) {
      const index = turn++ % KINDS.length;
      const { fields, version, encode } = KINDS[index];
      return Buffer.concat([Buffer.from([index >> 8, index]), encode(version, structOf(dice, fields))]);
    },
    mutate: (dice, input) => Buffer.concat([input.subarray(0, 2), mutate(dice, input.subarray(2), spansOf(input))]),
    verify(input, body) {
      const { declaration, version, encode, decode } = kindOf(input);
      // An embedded message names its own version.
      const sent = "fields" in declaration ? Math.min(input.readInt16BE(2), declaration.maxVersion) : version;
      assert.deepEqual(decode(sent, encode(sent, body)), body);
    },
  });
});
