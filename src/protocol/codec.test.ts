import assert from "node:assert/strict";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  defaultOf,
  mapFields,
  messages,
  messagesOf,
  modules,
  valuesOf,
} from "../../test/interop/protocol/declarations.ts";
import { MalformedMessage } from "./malformed-message.ts";
import { api, array, int32, string, struct } from "./schema.ts";

// What the language can say and no declaration yet does.
const Later = api({
  key: 1000,
  name: "Later",
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 1,
  request: {
    assignment: struct({ partitions: array(int32) }).optional(),
    cursor: struct({ topic: string }).nullable(1),
  },
  response: { second: array(string).since(1).nullable().tag(300), first: int32.since(2).tag(1) },
});

test("each file declares the one message that it is named for", () => {
  expect(modules.length).toBeGreaterThanOrEqual(28);
  for (const { file, exports } of modules) {
    const name = file.replace(".ts", "").replace(/(?:^|-)(.)/g, (_match, letter) => letter.toUpperCase());
    expect(Object.keys(exports)).toEqual([name]);
    expect(exports[name].name).toBe(name);
  }
});

describe.each([...messages, ...messagesOf(Later)])("$name", ({ fields, versions, encode, decode }) => {
  function inEveryVersion(numRuns, extra, check) {
    for (const version of versions) {
      const holds = (body, more) => void check(version, body, more);
      fc.assert(fc.property(valuesOf(fields, version), extra, holds), { numRuns });
    }
  }

  test("round-trips", () => {
    inEveryVersion(20, fc.constant(null), (version, body) => {
      assert.deepEqual(decode(version, encode(version, body)), body);
    });
  });

  test("fills what is left out with defaults", () => {
    for (const version of versions)
      assert.deepEqual(decode(version, encode(version, {})), mapFields(fields, defaultOf));
  });

  test("refuses a truncated frame", () => {
    inEveryVersion(10, fc.nat(), (version, body, cut) => {
      const frame = encode(version, body);
      assert.throws(() => decode(version, frame.subarray(0, cut % frame.length)), MalformedMessage);
    });
  });

  test("refuses a mutated frame, or reads it as something that can be written", () => {
    const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff));
    inEveryVersion(20, fc.array(fc.tuple(fc.nat(), byte), { minLength: 1, maxLength: 4 }), (version, body, changes) => {
      const frame = encode(version, body);
      for (const [position, value] of changes) frame[position % frame.length] = value;
      try {
        encode(version, decode(version, frame));
      } catch (error) {
        if (!(error instanceof MalformedMessage)) throw error;
      }
    });
  });
});

test("a nullable struct is marked by one byte", () => {
  const [request] = messagesOf(Later);
  expect(request.encode(1, { cursor: { topic: "a" } }).toString("hex")).toMatch(/ff0102610000$/);
});

test("tagged fields are sent in the order of their tags, unless they hold their defaults", () => {
  const [, response] = messagesOf(Later);
  const bodyOf = (body) => response.encode(2, body).subarray(5).toString("hex");
  expect(bodyOf({ second: null, first: 9 })).toBe("02" + "010400000009" + "ac020100");
  expect(bodyOf({ second: [], first: 0 })).toBe("00");
});

test("declarations may share their fields", () => {
  const [flexible] = messagesOf(Later);
  const [plain] = messagesOf({ ...Later, flexibleSince: undefined });
  expect(flexible.encode(2, {}).subarray(-5).toString("hex")).toBe("ff01010000");
  expect(plain.encode(2, {}).subarray(-4).toString("hex")).toBe("ff010000");
});
