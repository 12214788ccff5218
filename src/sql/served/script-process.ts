import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Caller, Identity } from "../../base/caller.ts";
import { sendTo, stderrTail } from "../../base/child.ts";
import { type Clock, repeat } from "../../base/clock.ts";
import type { Logger } from "../../base/logger.ts";
import type { Api, ApiFailure } from "../../catalog/api-client.ts";
import { ScratchFolder } from "../../delta/scratch-folder.ts";
import { isKeylessBucket, type Passage } from "../../objects/storage-keys.ts";
import { errorOf, lineOf } from "./events.ts";
import {
  type FromChild,
  failureOf,
  INTERNAL,
  type Reply,
  type ScriptLimits,
  type ToChild,
  type Variables,
} from "./messages.ts";

export interface ProcessParts extends ScriptLimits {
  /** Starts a process that calls `serveScript`, with an IPC channel, a pipe for stderr, and this temporary folder. */
  readonly spawn: (scratchPath: string) => ChildProcess;
  readonly scratchDir: string;
  readonly timeoutMs: number;
  readonly apiOf: (caller: Caller) => Api;
  readonly storageVariables: () => Variables;
  readonly clock: Clock;
  readonly logger: Logger;
}

export interface Login {
  /** `undefined` once the user is deleted, or the token is revoked or has expired. */
  caller(): Caller | undefined;
}

const HEARTBEAT_MS = 15_000;

/** The server's end of one script's process. It ends by its own timers, whether or not the client reads on. */
export class ScriptProcess {
  /** Settles with the first line, or with a failure that comes before it. */
  readonly answer: Promise<ReadableStream<Uint8Array>>;
  /** Resolves once the process and its files are gone. */
  readonly gone: Promise<void>;
  readonly #parts: ProcessParts;
  readonly #user: Identity;
  readonly #login: Login;
  /** Its reason is an ApiFailure, or `null` if there was none. The first reason stands. */
  readonly #ending = new AbortController();
  #child: ChildProcess | undefined;
  #lines: ReadableStreamDefaultController<Uint8Array> | undefined;
  #begin = (): void => {};
  #owesMore = false;

  constructor(parts: ProcessParts, user: Identity, login: Login, sql: string, clientLeft: AbortSignal) {
    this.#parts = parts;
    this.#user = user;
    this.#login = login;
    const leave = (): void => {
      this.#lines = undefined;
      this.end(null);
    };
    const stream = new ReadableStream<Uint8Array>({
      start: (lines) => void (this.#lines = lines),
      pull: () => this.#askForMore(),
      cancel: leave,
    });
    if (clientLeft.aborted) leave();
    clientLeft.addEventListener("abort", leave);

    this.gone = this.#run(sql).catch((error: unknown) => this.end(failureOf(error)));
    this.answer = new Promise((resolve, reject) => {
      this.#begin = () => resolve(stream);
      void this.gone.then(() => {
        const failure = this.#shown(this.#ending.signal.reason as ApiFailure | null);
        if (failure) reject(errorOf(failure));
        this.#write(lineOf(failure ? { type: "error", ...failure } : { type: "end" }));
        this.#lines?.close();
      });
    });
  }

  end(failure: ApiFailure | null): void {
    this.#ending.abort(failure);
    this.#child?.kill("SIGKILL");
  }

  /** Gives the user as it is now, or ends the script if its login is over. */
  checkLogin(): Caller | undefined {
    const caller = this.#login.caller();
    const message = `The token is revoked or has expired, or ${this.#user.name} has been deleted.`;
    if (!caller) this.end({ error_code: "UNAUTHENTICATED", message, fix: "Ask an admin for another token." });
    return caller;
  }

  async #run(sql: string): Promise<void> {
    const { clock, timeoutMs, memoryBytes, scratchBytes } = this.#parts;
    const scratch = await ScratchFolder.create(this.#parts.scratchDir);
    const stopHeartbeat = repeat(clock, HEARTBEAT_MS, async () => {
      if (this.checkLogin() && !this.#owesMore) this.#write(lineOf({ type: "running" }));
    });
    const cancelDeadline = clock.after(timeoutMs, () =>
      this.end({
        error_code: "DEADLINE_EXCEEDED",
        message: `The SQL was stopped after ${timeoutMs / 1000} seconds.`,
        fix: "Have it read less, or have KORVET_SQL_TIMEOUT_MS raised.",
      }),
    );
    try {
      if (this.#ending.signal.aborted) return;
      const child = (this.#child = this.#parts.spawn(scratch.path));
      const stderr = stderrTail(child);
      child.on("message", (message: FromChild) => this.#receive(message));
      this.#send({ type: "run", sql, limits: { memoryBytes, scratchBytes } });
      const [code, signal] = (await once(child, "close")) as unknown[];
      this.end({ error_code: INTERNAL, message: `Its process ended with ${String(signal ?? code)}. ${stderr()}` });
    } finally {
      cancelDeadline();
      await stopHeartbeat();
      await scratch.remove();
    }
  }

  #receive(message: FromChild): void {
    if (this.#ending.signal.aborted) return;
    if (message.type === "ended") return this.end(message.failure ?? null);
    if (message.type === "call") {
      const { id, request } = message;
      const failed = (error: unknown): Partial<Reply> => ({ failure: failureOf(error) });
      return void this.#call(request)
        .catch(failed)
        .then((reply) => this.#send({ ...reply, type: "reply", id }));
    }
    this.#owesMore = true;
    this.#write(message.text);
    if ((this.#lines?.desiredSize ?? 0) > 0) this.#askForMore();
  }

  async #call(request: Parameters<Api["call"]>): Promise<Partial<Reply>> {
    const { apiOf, storageVariables } = this.#parts;
    const caller = this.checkLogin();
    if (!caller) return {};
    const value = await apiOf(caller).call<{ passage?: Passage } | null>(...request);
    return { value, variables: isKeylessBucket(value?.passage) ? storageVariables() : undefined };
  }

  #askForMore(): void {
    if (this.#owesMore) this.#send({ type: "more" });
    this.#owesMore = false;
  }

  #write(line: string): void {
    this.#lines?.enqueue(Buffer.from(line));
    this.#begin();
  }

  #send(message: ToChild): void {
    sendTo(this.#child, message);
  }

  #shown(failure: ApiFailure | null): ApiFailure | null {
    if (failure?.error_code !== INTERNAL) return failure;
    this.#parts.logger.error({ user: this.#user.name, problem: failure.message }, "A query failed");
    const fix = "If it holds much in memory, have it hold less. The server's log has the cause.";
    return { error_code: INTERNAL, message: "The query's process failed.", fix };
  }
}
