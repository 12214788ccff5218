// What stops a query on a real server. It needs no outside program, but too many processes for `npm test`.
import { readdirSync } from "node:fs";
import { afterAll, expect, test, vi } from "vitest";
import { MIB } from "../../../src/base/units.ts";
import { KorvetServer } from "../../support/korvet-server.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { addUser, apiOf } from "../../support/secured-server.ts";
import { PATIENTLY } from "../tools/patience.ts";

const ENDLESS = "FROM range(1000000000000)";
const temporary = scratchFolder();
const server = await KorvetServer.start({
  TMPDIR: temporary.path,
  KORVET_SQL_MAX_QUERIES_PER_USER: "1",
  KORVET_PIPELINES_MEMORY_BYTES: String(128 * MIB),
});
afterAll(() => server.remove().then(temporary.remove));

const post = ({ token }, sql, signal?) =>
  fetch(`http://127.0.0.1:${server.env.KORVET_HTTP_PORT}/api/v1/sql`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify({ sql }),
    signal,
  });
const lastEventOf = async (response) => JSON.parse((await response.text()).split("\n").at(-2));

test("a query ends when its client leaves, its token is revoked, its user is deleted, or it outgrows its memory", async () => {
  const reader = await addUser(server, "reader");
  const leaving = new AbortController();
  await post(reader, ENDLESS, leaving.signal);
  expect((await post(reader, "SELECT 1")).status).toBe(429);
  leaving.abort();
  await server.program.until("its files were gone", () => readdirSync(temporary.path).length === 0);

  // Its place is free a moment after its files are gone.
  const greedy = await vi.waitUntil(async () => {
    const response = await post(reader, "SELECT length(repeat('x', 2000000000 + i)) FROM range(2) t(i)");
    return response.status !== 429 && response;
  }, PATIENTLY);
  expect(await lastEventOf(greedy)).toMatchObject({ type: "error", message: expect.stringContaining("of memory") });

  const admin = await apiOf(server);
  const another = await admin.call("POST", "/api/v1/users/reader/tokens", {});
  const revoked = await post(another, ENDLESS);
  await admin.call("DELETE", `/api/v1/users/reader/tokens/${another.id}`);
  expect(await lastEventOf(revoked)).toMatchObject({ type: "error", error_code: "UNAUTHENTICATED" });

  const unread = await post(reader, ENDLESS);
  await admin.call("DELETE", "/api/v1/users/reader");
  await server.program.until("its files were gone", () => readdirSync(temporary.path).length === 0);
  expect(await lastEventOf(unread)).toMatchObject({ type: "error", error_code: "UNAUTHENTICATED" });
});
