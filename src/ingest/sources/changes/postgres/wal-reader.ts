import { once } from "node:events";
import type { Client, Connection } from "pg";
import { type CancelTimer, type Clock, waitAtMost } from "../../../../base/clock.ts";
import { Latch } from "../../../../base/latch.ts";
import { MIB } from "../../../../base/units.ts";
import { type Lsn, marked } from "./lsn.ts";
import { decodeWalMessage, encodeStatus, type WalMessage } from "./pgoutput.ts";

/** Far below `wal_sender_timeout`, since the server's own pings go unread while the socket is paused. */
const STATUS_INTERVAL_MS = 500;
/** A live server answers each status, though not while it replays a long transaction on other tables. */
const MAX_SILENCE_MS = 10 * 60_000;
const GOODBYE_MS = 2000;
const MAX_QUEUED_BYTES = MIB;

/** pg's declarations leave this method out. */
type CopyConnection = Connection & { sendCopyFromChunk(chunk: Buffer): void };

/** The messages of a slot, read only as fast as they are asked for. It confirms nothing by itself. */
export class WalReader {
  readonly #connection: CopyConnection;
  readonly #clock: Clock;
  #queue: WalMessage[] = [];
  #queuedBytes = 0;
  #arrival = new Latch();
  #receivedLsn = 0n;
  #silentMs = 0;
  #failure: { readonly error: unknown } | undefined;
  #cancelStatus: CancelTimer = () => {};

  /** Runs a START_REPLICATION command on a replication connection, which stays the caller's to end. */
  static async start(client: Client, command: string, clock: Clock): Promise<WalReader> {
    const reader = new WalReader(client.connection as CopyConnection, clock);
    await new Promise<void>((resolve, reject) => {
      const fail = (error: unknown): void => {
        reader.#fail(error);
        reject(error);
      };
      client.connection.once("replicationStart", resolve);
      client.query({
        submit: (connection: Connection) => connection.query(command),
        handleCopyData: ({ chunk }: { chunk: Buffer }) => reader.#receive(chunk),
        handleError: fail,
        handleCommandComplete: () => fail(new Error("PostgreSQL ended the replication stream")),
        handleReadyForQuery: () => {},
      });
    });
    reader.#keepAlive();
    return reader;
  }

  private constructor(connection: CopyConnection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
  }

  /** All that has arrived, which is nothing if `waitMs` passes first. */
  async read(waitMs: number): Promise<WalMessage[]> {
    if (this.#queue.length === 0 && !this.#failure) {
      this.#arrival = new Latch();
      await waitAtMost(this.#clock, waitMs, this.#arrival.wait());
    }
    if (this.#failure) throw this.#failure.error;
    const messages = this.#queue;
    this.#queue = [];
    this.#queuedBytes = 0;
    this.#connection.stream.resume();
    return messages;
  }

  /** Lets the slot forget the transactions that commit before `lsn`. */
  confirm(lsn: Lsn): void {
    this.#sendStatus(marked(lsn), false);
    // A server that shuts down waits until the last position that it heard equals what it sent. Without a confirmed
    // one it takes the received one, and so does not wait for a Delta commit.
    this.#sendStatus(0n, false);
  }

  /** Says goodbye, so that the server takes in the last confirmation and frees the slot. */
  async stop(): Promise<void> {
    const { stream } = this.#connection;
    this.#fail(new Error("The replication stream is closed"));
    if (stream.destroyed) return;
    stream.resume();
    this.#connection.end();
    await waitAtMost(this.#clock, GOODBYE_MS, once(stream, "close"));
  }

  #receive(chunk: Buffer): void {
    if (this.#failure) return;
    this.#silentMs = 0;
    try {
      const message = decodeWalMessage(chunk);
      if (message === undefined) return;
      if (message.kind === "keepalive") {
        this.#receivedLsn = message.sentLsn;
        if (message.wantsReply) this.#sendStatus(0n, false);
      }
      this.#queue.push(message);
      this.#queuedBytes += chunk.length;
      if (this.#queuedBytes >= MAX_QUEUED_BYTES) this.#connection.stream.pause();
      if (this.#queue.length === 1) this.#arrival.set();
    } catch (error) {
      this.#fail(error);
    }
  }

  #keepAlive(): void {
    if (this.#failure) return;
    if (this.#queue.length === 0) this.#silentMs += STATUS_INTERVAL_MS;
    if (this.#silentMs > MAX_SILENCE_MS) return this.#fail(new Error("PostgreSQL has sent nothing for ten minutes"));
    // The reply tells how far the server has read, even where nothing in the log is published.
    this.#sendStatus(0n, this.#queue.length === 0);
    this.#cancelStatus = this.#clock.after(STATUS_INTERVAL_MS, () => this.#keepAlive());
  }

  #sendStatus(confirmedLsn: Lsn, wantsReply: boolean): void {
    const status = encodeStatus(this.#receivedLsn, confirmedLsn, wantsReply, this.#clock.nowMs());
    this.#connection.sendCopyFromChunk(status);
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.#cancelStatus();
    this.#arrival.set();
  }
}
