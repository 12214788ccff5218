import { join } from "node:path";
import { afterAll, expect, vi } from "vitest";
import { KorvetServer } from "../support/korvet-server.ts";
import { inThisProcess } from "./command.ts";

/** A server for a whole test file, and the ways to ask it about its tables. Call it at the top level. */
export async function tableServer(env: Record<string, string> = {}) {
  const adminToken = "a-token-for-the-tests";
  const server = await KorvetServer.start({ KORVET_ADMIN_TOKEN: adminToken, ...env });
  afterAll(async () => {
    await server.program.stop();
    await server.remove();
  });
  const call = async (method: string, path: string, body?: object) => {
    const headers = { Authorization: `Bearer ${adminToken}`, "Content-Type": "application/json" };
    const response = await fetch(`http://127.0.0.1:${server.env.KORVET_HTTP_PORT}${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    return { status: response.status, ...JSON.parse(await response.text()) };
  };
  const reportOf = async (name: string) =>
    (await call("GET", "/api/v1/pipelines")).pipelines.find((line) => line.name === name);
  return {
    server,
    reportOf,
    pathOf: (table: string) => join(server.env.KORVET_DATA_DIR, "warehouse/main/default", table),
    register: (name: string) => call("POST", "/api/v1/access/table", { name, use: "create" }),
    drop: (table: string) => call("DELETE", `/api/2.1/unity-catalog/tables/main.default.${table}`),
    /** Waits for a report that has these fields, and returns it. */
    reportLike: (name: string, fields: object) =>
      vi.waitFor(
        async () => {
          const report = await reportOf(name);
          expect(report).toMatchObject(fields);
          return report;
        },
        { interval: 50, timeout: 25_000 },
      ),
    /** Runs `korvet` with the server's settings, and gives all that it printed. */
    run: async (args: string[], exitCode = 0) => {
      const { code, stdout, stderr } = await inThisProcess(args, { env: server.env });
      expect(code, stderr).toBe(exitCode);
      return stdout + stderr;
    },
  };
}
