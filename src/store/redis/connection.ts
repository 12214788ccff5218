import { present } from "../../base/assert.ts";
import type { CancelTimer, Clock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { StoreError, type StoreFailure } from "../store-error.ts";
import type { Address } from "./address.ts";
import { type Command, ErrorReply } from "./resp.ts";
import { type Take, Wire } from "./wire.ts";

const CONNECT_SECONDS = 4;
const SILENCE_SECONDS = 10;

/** One socket to Redis. It never reconnects or resends, and closes itself when replies stop coming. */
export class Connection {
  readonly #address: Address;
  readonly #clock: Clock;
  readonly #onClose: (reason: Error) => void;
  #wire: Wire | undefined;
  #closedBy: Error | undefined;
  #pending = 0;
  #silentSeconds = 0;
  #cancelWatch: CancelTimer | undefined;

  constructor(address: Address, clock: Clock, onClose: (reason: Error) => void) {
    this.#address = address;
    this.#clock = clock;
    this.#onClose = onClose;
  }

  /** How many commands await a reply. */
  get pending(): number {
    return this.#pending;
  }

  /** Connects, logs in, and returns the reply to INFO. */
  async open(): Promise<string> {
    const { username, password, database } = this.#address;
    const cancel = this.#clock.after(CONNECT_SECONDS * 1000, () => this.close(silence(CONNECT_SECONDS)));
    try {
      await this.#call("unavailable", () => {
        this.#wire = new Wire(this.#address, (reason) => this.close(reason));
        return this.#wire.connected;
      });
      if (username || password) await this.read(["AUTH", ...(username ? [username] : []), password]);
      if (database !== 0) await this.read(["SELECT", String(database)]);
      return await this.read<string>(["INFO"]);
    } finally {
      cancel();
    }
  }

  read<Reply>(command: Command, take?: Take<Reply>): Promise<Reply> {
    return this.#call("unavailable", () => this.#open.send(command, take));
  }

  write<Reply>(command: Command): Promise<Reply> {
    return this.#call("unknown", () => this.#open.send<Reply>(command));
  }

  /** Lets the next command use a slot that this Cluster node is still importing, if `isAsking`. */
  asking(isAsking: boolean): this {
    // Should this fail, so does that command.
    if (isAsking) this.read(["ASKING"]).catch(() => {});
    return this;
  }

  /** After this, the connection takes no other command. The confirmation of a channel may count as a message. */
  async subscribe(channels: string[], onMessage: () => void): Promise<void> {
    this.#open.onPush = onMessage;
    await this.read(["SUBSCRIBE", ...channels]);
  }

  close(reason: Error): void {
    if (this.#closedBy) return;
    this.#closedBy = reason;
    this.#cancelWatch?.();
    this.#wire?.close(reason);
    this.#onClose(reason);
  }

  get #open(): Wire {
    return present(this.#wire, "an opened connection");
  }

  async #call<Reply>(inDoubt: StoreFailure, send: () => Promise<Reply>): Promise<Reply> {
    if (this.#closedBy) throw this.#lost("unavailable", this.#closedBy);
    this.#pending++;
    this.#cancelWatch ??= this.#watch();
    try {
      return await send();
    } catch (error) {
      if (!(error instanceof ErrorReply)) throw this.#lost(inDoubt, this.#closedBy ?? error);
      throw new StoreError(failureOf(error.message, inDoubt), `Redis answered: ${error.message}`, { cause: error });
    } finally {
      this.#pending--;
      this.#silentSeconds = 0;
    }
  }

  // Counts ticks rather than time, so that a pause of this process is not taken for Redis's silence.
  #watch(): CancelTimer {
    return this.#clock.after(1000, () => {
      if (this.#pending === 0) this.#cancelWatch = undefined;
      else if (++this.#silentSeconds < SILENCE_SECONDS) this.#cancelWatch = this.#watch();
      else this.close(silence(SILENCE_SECONDS));
    });
  }

  #lost(failure: StoreFailure, cause: unknown): StoreError {
    return new StoreError(failure, `No reply from Redis at ${this.#address.shown}: ${messageOf(cause)}`, { cause });
  }
}

/** The error reply behind a failed call, if Redis gave one. */
export function replyOf(error: unknown): string | undefined {
  return error instanceof StoreError && error.cause instanceof ErrorReply ? error.cause.message : undefined;
}

/** Whether a Cluster node declined to run a command, as the slot has moved or is on the move. */
export function isRedirect(error: unknown): boolean {
  return /^(MOVED|ASK|TRYAGAIN) /.test(replyOf(error) ?? "");
}

function failureOf(reply: string, inDoubt: StoreFailure): StoreFailure {
  if (reply.startsWith("WRONGTYPE")) return "damaged";
  // Redis does not undo what a script wrote before it failed.
  if (reply.includes("user_script") || reply.includes(" script: ")) return inDoubt;
  return reply.startsWith("OOM") ? "full" : "unavailable";
}

function silence(seconds: number): Error {
  return new Error(`it was silent for ${seconds} s`);
}
