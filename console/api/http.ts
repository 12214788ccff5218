import type { Method } from "../../src/catalog/api-client.ts";
import { Kept } from "./kept.ts";

/** The session's token, or "" once the server has ended it. The password or token that it was given for is never kept. */
export const token = new Kept(sessionStorage, "session");

export class Refusal extends Error {
  /** 0 if no answer came from the server. */
  readonly status: number;
  readonly fix: string | undefined;

  constructor(status: number, { message, fix }: { message: string; fix?: string | undefined }) {
    super(message);
    this.status = status;
    this.fix = fix;
  }
}

const UNREACHABLE = { message: "The server cannot be reached.", fix: "Check that it is running." };

/** A template tag that keeps each name within its part of the URL. */
export const url = (parts: TemplateStringsArray, ...names: (string | number)[]): string =>
  String.raw(parts, ...names.map(encodeURIComponent));

/** `path` is relative to the page. Throws unless the status is a success. */
export async function send(method: Method, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  const sent = token.get();
  const headers = { "Content-Type": "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) };
  // The token is the only credential: no cookie or password that the browser keeps is sent.
  const request = { method, headers, body: JSON.stringify(body), signal, credentials: "omit" } as const;
  const response = await fetch(path, request).catch((error: unknown) => {
    throw signal?.aborted ? error : new Refusal(0, UNREACHABLE);
  });
  if (response.ok) return response;
  const isLogin = method === "POST" && path === "session";
  if (response.status === 401 && !isLogin && token.get() === sent) token.set("");
  // Only a proxy answers with no JSON.
  const answer = await response.json().catch(() => undefined);
  if (answer === undefined && response.status >= 502) throw new Refusal(0, UNREACHABLE);
  throw new Refusal(response.status, { message: `The answer had the status ${response.status}.`, ...answer });
}

export async function call<Reply>(method: Method, path: string, body?: unknown, signal?: AbortSignal): Promise<Reply> {
  return (await send(method, path, body, signal)).json() as Promise<Reply>;
}

export async function download(fileName: string, response: Response): Promise<void> {
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
