import { expect, test } from "vitest";
import { editConfig } from "./topic-config.ts";

test.for([
  ["", true],
  ["*", true],
  ["0:1, 1:1", true],
  ["x", false],
  ["*,0:1", false],
] as const)("whether %j is a list of throttled replicas: %s", ([value, isValid]) => {
  const edit = { name: "leader.replication.throttled.replicas", operation: "set", value } as const;
  expect(editConfig(new Map(), [edit]) instanceof Map).toBe(isValid);
});

test("the gzip level is from 1 to 9, or -1", () => {
  const isValid = (value) =>
    editConfig(new Map(), [{ name: "compression.gzip.level", operation: "set", value }]) instanceof Map;
  expect(["-2", "-1", "0", "1", "+9", "10"].filter(isValid)).toEqual(["-1", "1", "+9"]);
});
