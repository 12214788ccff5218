import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Address } from "./address.ts";
import { type Command, decode, ErrorReply, encode, ReplyBuffer } from "./resp.ts";

const KEEP_ALIVE_MS = 30_000;

/** Makes a call's result from a reply whose bulk strings are views. Those last only until it returns. */
export type Take<Result> = (reply: never) => Result;

interface Call {
  readonly take: Take<unknown> | undefined;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/**
 * Commands and their replies on one socket, in order. Client libraries allocate a buffer for each read and another for
 * each large value, and collecting those costs more than all the rest of a fetch.
 */
export class Wire {
  /** Called for each reply that no command awaits, as on a subscribed connection. */
  onPush: (() => void) | undefined;
  readonly connected: Promise<unknown>;
  readonly #socket: Socket;
  readonly #replies = new ReplyBuffer();
  /** The open calls, by their place in the order. */
  readonly #calls = new Map<number, Call>();
  #answeredCount = 0;

  /** After `onBreak`, the owner calls `close`. */
  constructor({ host, port, tls, ca }: Address, onBreak: (reason: Error) => void) {
    const callback = (sizeBytes: number): boolean => {
      try {
        for (const reply of this.#replies.completedBy(sizeBytes)) this.#answer(reply);
      } catch (error) {
        onBreak(error as Error);
      }
      return true;
    };
    const options = { host, port, onread: { buffer: () => this.#replies.room(), callback } };
    this.#socket = tls ? connectTls({ ...options, ca, servername: isIP(host) ? undefined : host }) : connect(options);
    this.#socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
    this.#socket.on("error", onBreak).on("end", () => onBreak(new Error("it closed the connection")));
    this.connected = once(this.#socket, tls ? "secureConnect" : "connect");
  }

  /** Rejects with an ErrorReply if Redis gives one. Without `take`, bulk strings come as text. */
  send<Result>(command: Command, take?: Take<Result>): Promise<Result> {
    const socket = this.#socket;
    // The commands of one turn of the event loop share a write.
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    for (const piece of encode(command)) socket.write(piece);
    return new Promise((resolve, reject) => {
      this.#calls.set(this.#answeredCount + this.#calls.size, { take, resolve, reject });
    });
  }

  /** Drops what is not yet written, and rejects each call that is open. */
  close(reason: Error): void {
    this.#socket.destroy(reason);
    for (const call of this.#calls.values()) call.reject(reason);
    this.#calls.clear();
  }

  #answer(bytes: Buffer): void {
    const call = this.#calls.get(this.#answeredCount);
    if (!call && !this.onPush) throw new Error("it answered what was not asked");
    if (!call) return this.onPush?.();
    const reply = decode(bytes, call.take ? "views" : "text");
    if (reply instanceof ErrorReply) call.reject(reply);
    else call.resolve(call.take ? call.take(reply as never) : reply);
    this.#calls.delete(this.#answeredCount++);
  }
}
