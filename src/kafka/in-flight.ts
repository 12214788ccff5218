import type { Socket } from "node:net";
import { sizeOfChunks } from "../base/chunks.ts";
import type { Latch } from "../base/latch.ts";
import type { Reservation } from "../base/memory-budget.ts";
import { MIB } from "../base/units.ts";
import { Produce } from "../protocol/messages/produce.ts";
import type { Reply } from "./dispatch.ts";
import type { Hold } from "./holdings.ts";
import type { Patience } from "./patience.ts";

export const MAX_PIPELINED_REQUESTS = 1024;
const MAX_PIPELINED_BYTES = 16 * MIB;

export interface InFlight {
  readonly apiKey: number;
  readonly sizeBytes: number;
  readonly memory: Reservation;
  readonly hurry: Latch;
  readonly hold: Hold;
  reply?: Reply;
}

/** A connection's requests under way, whose replies leave in the order of the requests. */
export class RequestsInFlight {
  readonly #socket: Socket;
  readonly #patience: Patience;
  readonly #onFinish: () => void;
  /** Started, and not yet handed to the socket. */
  readonly #unanswered: InFlight[] = [];
  /** These count a request until the socket has taken its reply, so a client that does not read is not served. */
  #count = 0;
  #bytes = 0;
  #lastApiKey = -1;
  #isFlushDue = false;
  #isClosing = false;

  constructor(socket: Socket, patience: Patience, onFinish: () => void) {
    this.#socket = socket;
    this.#patience = patience;
    this.#onFinish = onFinish;
  }

  get isEmpty(): boolean {
    return this.#count === 0;
  }

  get isWorking(): boolean {
    return this.#unanswered.length > 0;
  }

  get isClosing(): boolean {
    return this.#isClosing;
  }

  /** Only Produce requests overlap, as each queues its batches at once. */
  mayOverlap(apiKey: number): boolean {
    if (apiKey !== Produce.key || this.#lastApiKey !== Produce.key) return false;
    return this.#count < MAX_PIPELINED_REQUESTS && this.#bytes < MAX_PIPELINED_BYTES;
  }

  add(request: InFlight): void {
    this.#unanswered.push(request);
    this.#count++;
    this.#bytes += request.sizeBytes;
    this.#lastApiKey = request.apiKey;
    // The budget counts a Produce request while it runs, and a reply's records.
    if (request.apiKey !== Produce.key) request.hold(request.sizeBytes);
  }

  answer(request: InFlight, reply: Reply): void {
    request.reply = reply;
    request.hold(reply === "hangUp" ? 0 : Math.max(0, sizeOfChunks(reply) - request.memory.bytes));
    // The replies of one group commit leave in one write.
    if (!this.#isFlushDue) process.nextTick(() => this.#flush());
    this.#isFlushDue = true;
  }

  hurry(): void {
    this.#unanswered[0]?.hurry.set();
  }

  closeWhenAnswered(): void {
    this.#isClosing = true;
    this.hurry();
    if (this.isEmpty) this.#socket.destroy();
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
      this.#isClosing = true;
      this.#socket.destroySoon();
    }
    if (reply === "hangUp" || reply.length === 0 || !this.#socket.writable) {
      this.#finish(request);
      return;
    }
    const sizeBytes = sizeOfChunks(reply);
    request.memory.resize(Math.max(sizeBytes, request.memory.allocatedBytes));
    this.#patience.startSending(sizeBytes);
    const sent = (): void => {
      this.#patience.stopSending();
      this.#finish(request);
    };
    reply.forEach((piece, at) => void this.#socket.write(piece, at === reply.length - 1 ? sent : undefined));
  }

  #finish({ memory, hold, sizeBytes }: InFlight): void {
    memory.release();
    hold(0);
    this.#count--;
    this.#bytes -= sizeBytes;
    this.#patience.active();
    this.#onFinish();
    if (this.#isClosing && this.isEmpty) this.#socket.destroy();
  }
}
