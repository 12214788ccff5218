import { expect, test } from "vitest";
import { addresses, nameValue, parsePosition, settingsFile } from "./arguments.ts";

const NINE = Date.UTC(2026, 0, 31, 9);

test.each([
  ["2026-01-31T09:00Z", NINE],
  ["2026-01-31t09:00:00z", NINE],
  ["2026-01-31 09:00 UTC", NINE],
  ["2026-01-31 11:00:00.250+02:00", NINE + 250],
  ["2026-01-31 03:30:00 -0530", NINE],
  ["2026-01-31 10:00:00.000000+01", NINE],
  ["2026-01-31Z", Date.UTC(2026, 0, 31)],
  ["15m", NINE - 900_000],
  ["2d", Date.UTC(2026, 0, 29, 9)],
])("%s is a time", (text, timeMs) => {
  expect(parsePosition(text, NINE)).toEqual({ kind: "time", timeMs });
});

test.each([
  ["2026-01-31T09:00", "2026-01-31T09:00Z for UTC"],
  ["2026-01-31", "2026-01-31T00:00Z for UTC"],
  ["2026-01-31-09:00", "needs a time and its zone"],
  ["01/02/2026", "a time such as"],
  ["1M", "an age such as"],
  ["-1", "an offset"],
  ["2026-02-30T00:00Z", "no such date"],
  ["2026-13-01T00:00Z", "no such date"],
  ["2026-01-31T25:00Z", "no such date"],
  ["99999999999999999999", "whole number"],
])("%s is refused", (text, message) => {
  expect(() => parsePosition(text, NINE)).toThrow(message);
});

test("ends and offsets", () => {
  expect(["Earliest", "end", "0"].map((text) => parsePosition(text, NINE))).toEqual([
    { kind: "earliest" },
    { kind: "latest" },
    { kind: "offset", offset: 0 },
  ]);
});

test("addresses", () => {
  expect(addresses("localhost, [::1]:1,PLAINTEXT://127.0.0.1:2")).toEqual([
    { host: "localhost", port: 9092 },
    { host: "::1", port: 1 },
    { host: "127.0.0.1", port: 2 },
  ]);
  for (const text of ["", "9092", "localhost:0", "localhost:70000", "SSL://localhost:1"]) {
    expect(() => addresses(text), text).toThrow("HOST:PORT");
  }
});

test("a value may hold =, and a topic config is not taken for a settings file", () => {
  expect(nameValue("a=b=c")).toEqual({ name: "a", value: "b=c" });
  expect(() => nameValue("a")).toThrow("NAME=VALUE");
  expect(() => settingsFile("retention.ms=1")).toThrow("--set");
});
