import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { json } from "node:stream/consumers";
import type { ConnectionOptions } from "node:tls";
import { ApiError } from "../base/api-error.ts";
import { codeOf, messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";

/** What every route under /api answers with when it fails. Unity Catalog has the first two fields. */
export interface ApiFailure {
  readonly error_code: string;
  readonly message: string;
  readonly fix?: string;
}

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
export type Api = Pick<ApiClient, "call">;

/** A server, and how to be let in. */
export interface Endpoint {
  readonly origin: string;
  readonly token: string;
  readonly trust?: Pick<ConnectionOptions, "ca" | "checkServerIdentity">;
  /** What to do if Korvet is not found there. */
  readonly addressFix: string;
  /** What to do if its certificate is refused. */
  readonly trustFix: string;
}

const TIMEOUT_MS = 120_000;

/** A failure that may pass is a plain Error. */
export function errorOf(status: number, reply: unknown): Error {
  const { error_code, message, fix = "The server's log may have more." } = reply as ApiFailure;
  return status >= 500 ? new Error(message) : new ApiError(error_code, message, fix);
}

/** Calls a server's JSON API with a bearer token, and follows no redirect. */
export class ApiClient {
  readonly #endpoint: () => Promise<Endpoint>;

  constructor(endpoint: () => Promise<Endpoint>) {
    this.#endpoint = endpoint;
  }

  async call<Reply>(method: Method, path: string, body?: unknown): Promise<Reply> {
    const endpoint = await this.#endpoint();
    const response = await send(endpoint, method, path, body, AbortSignal.timeout(TIMEOUT_MS));
    return (await jsonOf(endpoint, response)) as Reply;
  }

  /** Posts, and gives the reply as it comes, however long that takes. */
  async stream(path: string, body: unknown): Promise<AsyncIterable<Uint8Array>> {
    return send(await this.#endpoint(), "POST", path, body);
  }
}

async function send(
  endpoint: Endpoint,
  method: Method,
  path: string,
  body: unknown,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  const { origin, token, trust, addressFix } = endpoint;
  const text = JSON.stringify(body) ?? "";
  const headers = {
    Authorization: `Bearer ${token}`,
    "Content-Type": "application/json",
    "Content-Length": Buffer.byteLength(text),
  };
  const request = origin.startsWith("https:") ? httpsRequest : httpRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(origin + path, { method, headers, signal, agent: false, ...trust }, resolve)
      .on("error", (error) => reject(unreached(endpoint, error)))
      .end(text);
  });
  const status = response.statusCode ?? 0;
  if (status < 300) return response;
  if (status >= 400) throw errorOf(status, await jsonOf(endpoint, response));
  response.destroy();
  throw new UserError(`${origin} redirects to ${response.headers.location}, where the token is not sent.`, addressFix);
}

function unreached({ origin, addressFix, trustFix }: Endpoint, cause: Error): Error {
  if (/CERT|UNABLE_TO_VERIFY/.test(String(codeOf(cause)))) {
    return new UserError(`The certificate of ${origin} is not trusted: ${messageOf(cause)}`, trustFix, { cause });
  }
  const reason = codeOf(cause) === "EPROTO" ? "it does not speak TLS" : messageOf(cause) || String(codeOf(cause));
  return new Error(`Cannot reach the server at ${origin} (${reason}). ${addressFix}`, { cause });
}

async function jsonOf({ origin, addressFix }: Endpoint, response: IncomingMessage): Promise<unknown> {
  const reply = await json(response).catch((cause: unknown) => {
    if (!(cause instanceof SyntaxError)) throw new Error(`The reply of ${origin} was cut off.`, { cause });
  });
  const status = response.statusCode ?? 0;
  if (status < 300 ? reply !== undefined : (reply as ApiFailure | undefined)?.error_code) return reply;
  // As a load balancer answers while the server restarts.
  if (status >= 500) throw new Error(`${origin} answers with status ${status}. The server may be down.`);
  throw new UserError(`What answers at ${origin}, with status ${status}, is not Korvet.`, addressFix);
}
