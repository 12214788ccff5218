import { messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";

/** A request that the server turned down. `code` is Unity Catalog's `error_code`, such as `TABLE_NOT_FOUND`. */
export class ApiError extends UserError {
  readonly code: string;

  constructor(code: string, problem: string, fix: string) {
    super(problem, fix);
    this.code = code;
  }
}

/** What every route under /api answers with when it fails. Unity Catalog has the first two fields. */
export interface ApiFailure {
  readonly error_code: string;
  readonly message: string;
  readonly fix?: string;
}

const TIMEOUT_MS = 120_000;

/** Calls a server's JSON API with a bearer token. A failure that may pass is a plain Error. */
export class ApiClient {
  readonly #origin: string;
  readonly #token: () => Promise<string>;

  constructor(origin: string, token: () => Promise<string>) {
    this.#origin = origin;
    this.#token = token;
  }

  async call<Reply>(method: "GET" | "POST" | "PUT" | "DELETE", path: string, body?: unknown): Promise<Reply> {
    const headers = { Authorization: `Bearer ${await this.#token()}`, "Content-Type": "application/json" };
    const request = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(this.#origin + path, request).catch((error: Error) => {
      const problem = `Cannot reach the server at ${this.#origin} (${messageOf(error.cause ?? error)})`;
      throw new Error(`${problem}. Start it with \`korvet serve\`, or set KORVET_HTTP_PORT as it has it.`);
    });
    const reply = await response.json().catch(() => {
      throw new UserError(
        `What answers at ${this.#origin} is not Korvet.`,
        "Set KORVET_HTTP_PORT as the server has it.",
      );
    });
    if (response.ok) return reply as Reply;
    const { error_code, message, fix = "The server's log may have more." } = reply as ApiFailure;
    throw response.status >= 500 ? new Error(message) : new ApiError(error_code, message, fix);
  }
}
