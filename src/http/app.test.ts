import { expect, test } from "vitest";
import { recordingLogger } from "../../test/support/recording-logger.ts";
import { createApp, type ServerFacts } from "./app.ts";

const facts = { version: "1" } as ServerFacts;
const appWith = (problems = () => [], logger = recordingLogger()) =>
  createApp({ adminToken: "secret", facts, problems, logger });

test("/health gives the problems with 503", async () => {
  const response = await appWith(() => ["The disk is full."]).request("/health");
  expect([response.status, await response.json()]).toEqual([
    503,
    { status: "failing", problems: ["The disk is full."] },
  ]);
});

test.each([
  ["Bearer secret", 200],
  ["bearer secret", 200],
  ["", 401],
  ["Bearer ", 401],
  ["Bearer secre", 401],
  ["Bearer secrets", 401],
  ["secret", 401],
])("Authorization: %s gets %i", async (header, status) => {
  const response = await appWith().request("/api/v1/server", { headers: { Authorization: header } });
  expect(response.status).toBe(status);
});

test("a failure is logged, and its cause is not sent", async () => {
  const logger = recordingLogger();
  const response = await appWith(() => {
    throw new Error("inner detail");
  }, logger).request("/health");
  expect(response.status).toBe(500);
  expect(await response.text()).not.toContain("inner detail");
  expect(logger.lines).toMatchObject([{ level: "error", err: { message: "inner detail" } }]);
});
