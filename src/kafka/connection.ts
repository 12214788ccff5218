import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Latch } from "../base/latch.ts";
import type { Logger } from "../base/logger.ts";
import { Reservation } from "../base/memory-budget.ts";
import { MIB } from "../base/units.ts";
import type { Broker } from "../broker/broker.ts";
import { ReadAhead } from "../broker/read-ahead.ts";
import type { Address } from "../client/address.ts";
import { MalformedMessage } from "../protocol/malformed-message.ts";
import { Fetch } from "../protocol/messages/fetch.ts";
import { Produce } from "../protocol/messages/produce.ts";
import { dispatch, type Reply } from "./dispatch.ts";
import type { FetchSessions } from "./fetch-sessions.ts";
import { HANDLERS } from "./handlers/index.ts";
import { Patience } from "./patience.ts";
import { receiveFrame, SIZE_BYTES } from "./receive-frame.ts";
import type { RequestReader } from "./request-reader.ts";

/** A frame's size, then the API key. */
const PREFIX_BYTES = 6;
export const MAX_PIPELINED_REQUESTS = 1024;
const MAX_PIPELINED_BYTES = 16 * MIB;
/** A connection with many requests waiting lets the others run this often. */
const TIME_SLICE_MS = 10;

export interface ConnectionOptions {
  readonly broker: Broker;
  readonly advertised: Address;
  readonly maxRequestBytes: number;
  readonly logger: Logger;
  readonly fetchSessions: FetchSessions;
  readonly onRequest: (apiKey: number, socket: Socket) => void;
}

interface InFlight {
  readonly apiKey: number;
  readonly sizeBytes: number;
  readonly memory: Reservation;
  readonly hurry: Latch;
  reply?: Reply;
}

/**
 * One client's requests. Replies leave in the order of the requests, and effects happen in that order too: a request
 * starts only when those before it are over, except that Produce requests overlap, as each queues its batches at once.
 */
export class Connection {
  readonly #socket: Socket;
  readonly #options: ConnectionOptions;
  readonly #reader: RequestReader;
  readonly #patience: Patience;
  readonly #readAhead = new ReadAhead();
  readonly #clientHost: string;
  /** Started, and not yet handed to the socket. */
  readonly #unanswered: InFlight[] = [];
  /** These count a request until the socket has taken its reply, so a client that does not read is not served. */
  #inFlightCount = 0;
  #inFlightBytes = 0;
  #lastApiKey = -1;
  #onProgress: (() => void) | undefined;
  #isFlushDue = false;
  #isStopping = false;

  constructor(reader: RequestReader, options: ConnectionOptions) {
    const { socket } = reader;
    this.#socket = socket;
    this.#options = options;
    this.#clientHost = socket.remoteAddress ?? "";
    this.#patience = new Patience(options.broker.clock);
    this.#reader = reader;
    socket.once("end", () => this.#hurry()).once("close", () => this.#hurry());
    socket.on("error", (err) => options.logger.debug({ err, client: this.#clientHost }, "A connection failed"));
  }

  /** Resolves when the connection is closed and its requests are over. */
  async serve(): Promise<void> {
    try {
      for (let sliceStartMs = performance.now(); await this.#startNext(); ) {
        if (performance.now() - sliceStartMs < TIME_SLICE_MS) continue;
        await nextTurn();
        sliceStartMs = performance.now();
      }
    } catch (err) {
      if (err instanceof MalformedMessage) this.#refuse(`Its request is malformed: ${err.message}`);
      else this.#options.logger.error({ err, client: this.#clientHost }, "A request failed");
    }
    this.#hurry();
    while (this.#inFlightCount > 0) await this.#progress();
    this.#readAhead.drop();
    this.#socket.destroy();
  }

  /** Answers the requests under way, then closes. */
  stop(): void {
    this.#isStopping = true;
    this.#hurry();
    if (this.#inFlightCount === 0) this.#socket.destroy();
  }

  /** Closes the connection if it is idle for long, or keeps memory that others are waiting for. */
  closeIfStalled(): void {
    const { requests, replies } = this.#options.broker.memory;
    const { isSlowToSend, isSlowToRead } = this.#patience;
    if ((isSlowToSend && requests.isAwaited) || (isSlowToRead && replies.isAwaited)) {
      this.#refuse("It holds memory that others wait for, and is too slow to send its request or read its reply");
    } else if (this.#unanswered.length > 0 || !this.#patience.isIdle) {
      return;
    }
    this.#socket.destroy();
  }

  /** Says whether to go on. */
  async #startNext(): Promise<boolean> {
    const { broker, advertised, maxRequestBytes, onRequest, fetchSessions } = this.#options;
    const prefix = await this.#reader.peek(PREFIX_BYTES);
    if (!prefix) return false;
    const sizeBytes = prefix.readInt32BE(0);
    const apiKey = prefix.readInt16BE(SIZE_BYTES);
    const handler = HANDLERS.get(apiKey);
    if (sizeBytes < 0 || sizeBytes > maxRequestBytes) return this.#refuse(wrongSize(prefix, maxRequestBytes));
    if (!handler) return this.#refuse(unknownApi(apiKey));

    // Spark looks up offsets behind each fetch, and would otherwise wait out the poll on every micro-batch.
    if (apiKey !== Fetch.key) this.#hurry();
    while (!this.#mayStart(apiKey)) await this.#progress();

    const received = new Reservation(broker.memory.requests);
    // Only Produce keeps its frame while it runs, and no view of it after. Other requests come one at a time.
    const isProduce = apiKey === Produce.key;
    let running: Promise<Reply> | undefined;
    try {
      const options = { memory: received, patience: this.#patience, mayReuse: isProduce };
      const frame = await receiveFrame(this.#reader, sizeBytes, options);
      if (!frame || this.#isStopping) return false;
      onRequest(apiKey, this.#socket);
      const [memory, hurry] = [new Reservation(broker.memory.replies), new Latch()];
      const reply = dispatch(handler, frame, {
        broker,
        advertised,
        clientHost: this.#clientHost,
        memory,
        hurry,
        fetchSessions,
        readAhead: this.#readAhead,
      });
      if (isProduce) running = reply.finally(() => received.release());
      this.#track({ apiKey, sizeBytes, memory, hurry }, running ?? reply);
      return true;
    } finally {
      if (!running) received.release();
    }
  }

  #mayStart(apiKey: number): boolean {
    if (this.#inFlightCount === 0) return true;
    if (apiKey !== Produce.key || this.#lastApiKey !== Produce.key) return false;
    const isWithinLimits = this.#inFlightCount < MAX_PIPELINED_REQUESTS && this.#inFlightBytes < MAX_PIPELINED_BYTES;
    return isWithinLimits && this.#options.broker.memory.requests.freeBytes > 0;
  }

  #track(request: InFlight, pending: Promise<Reply>): void {
    this.#unanswered.push(request);
    this.#inFlightCount++;
    this.#inFlightBytes += request.sizeBytes;
    this.#lastApiKey = request.apiKey;
    if (this.#reader.hasEnded) request.hurry.set();
    const settle = (reply: Reply): void => {
      request.reply = reply;
      // The replies of one group commit leave in one write.
      if (!this.#isFlushDue) process.nextTick(() => this.#flush());
      this.#isFlushDue = true;
    };
    pending.then(settle, (err: unknown) => {
      this.#options.logger.error({ err, client: this.#clientHost, apiKey: request.apiKey }, "A request failed");
      settle("hangUp");
    });
  }

  #flush(): void {
    this.#isFlushDue = false;
    this.#socket.cork();
    for (let request = this.#unanswered[0]; request?.reply; request = this.#unanswered[0]) {
      this.#unanswered.shift();
      this.#send(request, request.reply);
    }
    this.#socket.uncork();
  }

  #send(request: InFlight, reply: Reply): void {
    if (reply === "hangUp") {
      this.#isStopping = true;
      this.#socket.destroySoon();
    }
    if (reply === "hangUp" || reply.length === 0 || !this.#socket.writable) {
      this.#finish(request);
      return;
    }
    const sizeBytes = reply.reduce((sum, { length }) => sum + length, 0);
    request.memory.resize(Math.max(sizeBytes, request.memory.allocatedBytes));
    this.#patience.startSending(sizeBytes);
    const sent = (): void => {
      this.#patience.stopSending();
      this.#finish(request);
    };
    reply.forEach((piece, at) => void this.#socket.write(piece, at === reply.length - 1 ? sent : undefined));
  }

  #finish({ memory, sizeBytes }: InFlight): void {
    memory.release();
    this.#inFlightCount--;
    this.#inFlightBytes -= sizeBytes;
    this.#patience.active();
    this.#onProgress?.();
    if (this.#isStopping && this.#inFlightCount === 0) this.#socket.destroy();
  }

  #progress(): Promise<void> {
    return new Promise((resolve) => (this.#onProgress = resolve));
  }

  #hurry(): void {
    this.#unanswered[0]?.hurry.set();
  }

  #refuse(reason: string): false {
    this.#options.logger.warn({ client: this.#clientHost, reason }, "Closed a connection");
    return false;
  }
}

function wrongSize(prefix: Buffer, maxRequestBytes: number): string {
  if (prefix[0] === 0x16 && prefix[1] === 0x03) return "It speaks TLS, and this port is plaintext";
  if (/^(GET|POST|HEAD|PUT) /.test(prefix.toString("latin1", 0, 5)))
    return "It speaks HTTP, and this is the Kafka port";
  return `Its request has ${prefix.readInt32BE(0)} bytes, and KORVET_SERVER_MAX_REQUEST_BYTES is ${maxRequestBytes}`;
}

function unknownApi(apiKey: number): string {
  const SASL_HANDSHAKE = 17;
  if (apiKey === SASL_HANDSHAKE) return "It asks for SASL, which this server does not have";
  return `It sent a request with the API key ${apiKey}, which this server does not have`;
}
