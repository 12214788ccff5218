import { expect } from "vitest";
import { type KorvetServer, korvet } from "../../support/korvet-server.ts";

/** Runs a `korvet` command with the settings of this server. */
export async function command(server: KorvetServer, ...args: string[]) {
  const program = korvet(args, { env: server.env, input: "" });
  return { code: await program.exited, stdout: program.stdout, stderr: program.stderr };
}

async function health(server: KorvetServer) {
  const response = await fetch(`http://127.0.0.1:${server.env.KORVET_HTTP_PORT}/health`);
  return { status: response.status, problems: (await response.json()).problems };
}

export function untilHeld(server: KorvetServer, lost: string) {
  return expect.poll(() => health(server)).toEqual({ status: 503, problems: [expect.stringContaining(lost)] });
}

export function untilHealthy(server: KorvetServer) {
  return expect.poll(() => health(server)).toEqual({ status: 200 });
}
