import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { CannotVerify } from "../auth/sasl/mechanism.ts";
import type { Caller } from "../base/caller.ts";
import { Latch } from "../base/latch.ts";
import type { Logger } from "../base/logger.ts";
import { type MemoryBudget, Reservation } from "../base/memory-budget.ts";
import { ReadAhead } from "../broker/read-ahead.ts";
import { MalformedMessage } from "../protocol/malformed-message.ts";
import { Fetch } from "../protocol/messages/fetch.ts";
import { Produce } from "../protocol/messages/produce.ts";
import { LOGIN_APIS } from "./api-versions.ts";
import { dispatch, type Reply } from "./dispatch.ts";
import { Links } from "./forwarding/links.ts";
import { FORWARDING_HANDLERS } from "./forwarding/routes.ts";
import type { Handler, RequestContext } from "./handler.ts";
import { HANDLERS } from "./handlers/index.ts";
import type { Hold, Holdings } from "./holdings.ts";
import { type InFlight, RequestsInFlight } from "./in-flight.ts";
import { answerLoginRequest } from "./login-requests.ts";
import { Patience } from "./patience.ts";
import { Meter, type Quotas } from "./quotas.ts";
import { receiveFrame, SIZE_BYTES } from "./receive-frame.ts";
import { HOLDS_TOO_MUCH, LOGIN_IS_OVER, type LogRefusal, wrongSize } from "./refusals.ts";
import type { RequestReader } from "./request-reader.ts";
import type { Session } from "./session.ts";

/** A frame's size, then the API key. */
const PREFIX_BYTES = 6;
/** A connection with many requests waiting lets the others run this often. */
const TIME_SLICE_MS = 10;
const UNCOUNTED: Hold = () => {};

export interface ConnectionOptions extends Pick<RequestContext, "broker" | "security" | "view" | "fetchSessions"> {
  readonly mayForward: boolean;
  readonly budgets: { readonly requests: MemoryBudget; readonly replies: MemoryBudget };
  readonly maxRequestBytes: number;
  readonly quotas: Quotas;
  readonly holdings: Holdings;
  readonly logger: Logger;
  readonly logRefusal: LogRefusal;
  readonly onRequest: (apiKey: number, socket: Socket) => void;
}

/** One client's requests. Effects happen in their order: a request starts only when those before it are over, or may overlap. */
export class Connection {
  readonly #reader: RequestReader;
  readonly #session: Session;
  readonly #options: ConnectionOptions;
  readonly #patience: Patience;
  readonly #inFlight: RequestsInFlight;
  readonly #meter: Meter | undefined;
  readonly #readAhead = new ReadAhead();
  readonly #links: Links;
  /** Which broker the client takes this for. */
  readonly #nodeId: number;
  readonly #closeAfterReplies = (): void => this.#inFlight.closeWhenAnswered();
  /** The cluster's, when the last request was routed. */
  #revision: number;
  #onProgress: (() => void) | undefined;

  constructor(reader: RequestReader, session: Session, options: ConnectionOptions) {
    const { socket } = reader;
    const { clock } = options.broker;
    this.#reader = reader;
    this.#session = session;
    this.#options = options;
    this.#links = new Links(options.broker);
    this.#nodeId = options.view.nodeId;
    this.#revision = options.broker.cluster.revision;
    this.#patience = new Patience(clock);
    this.#inFlight = new RequestsInFlight(socket, this.#patience, () => this.#onProgress?.());
    this.#meter = options.quotas.size > 0 ? new Meter(options.quotas, session, clock) : undefined;
    socket.once("end", () => this.#inFlight.hurry()).once("close", () => this.#wake());
    socket.on("error", (err) => options.logger.debug({ err, client: this.#session.clientHost }, "A connection failed"));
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
      else if (err instanceof CannotVerify) this.#refuse(`Its login cannot be checked, as ${err.message}`);
      else this.#options.logger.error({ err, client: this.#session.clientHost }, "A request failed");
    }
    this.#inFlight.hurry();
    while (!this.#inFlight.isEmpty) await this.#progress();
    this.#readAhead.drop();
    this.#links.breakAll();
    this.#reader.socket.destroy();
  }

  /** Answers the requests under way, then closes. */
  stop(): void {
    this.#inFlight.closeWhenAnswered();
    this.#links.breakParked();
  }

  /** Closes now, whatever is under way. */
  cut(): void {
    this.#reader.socket.destroy();
    this.#links.breakAll();
  }

  /** Java clients keep a connection under the id that it had, and would go on sending it another broker's requests. */
  checkNodeId(): void {
    if (this.#nodeId !== this.#options.view.nodeId) this.stop();
  }

  /** An expired login only ends a parked fetch, as Java clients renew theirs just before the next request. */
  checkLogin(): void {
    if (this.#session.hasExpired) this.#inFlight.hurry();
    if (!this.#session.isWithdrawn) return;
    this.#refuse(LOGIN_IS_OVER);
    this.#reader.socket.destroy();
  }

  /** Closes the connection if it is idle for long, or keeps memory that others are waiting for. */
  closeIfStalled(): void {
    const { requests, replies } = this.#options.budgets;
    const { isRequestLate, isReplyLate } = this.#patience;
    if ((isRequestLate && requests.isAwaited) || (isReplyLate && replies.isAwaited)) {
      this.#refuse("It holds memory that others wait for, and is too slow to send its request or read its reply");
    } else if (this.#inFlight.isWorking || !this.#patience.isIdle) {
      return;
    }
    this.#reader.socket.destroy();
  }

  /** Says whether to go on. */
  async #startNext(): Promise<boolean> {
    const { broker, maxRequestBytes, holdings, mayForward, view, budgets } = this.#options;
    const prefix = await this.#reader.peek(PREFIX_BYTES);
    if (!prefix) return false;
    const sizeBytes = prefix.readInt32BE(0);
    const apiKey = prefix.readInt16BE(SIZE_BYTES);
    if (sizeBytes < 0 || sizeBytes > maxRequestBytes) {
      return this.#refuse(wrongSize(prefix, `KORVET_SERVER_MAX_REQUEST_BYTES is ${maxRequestBytes}`));
    }
    const handler = HANDLERS.get(apiKey);
    if (!handler) return this.#answerLogin(apiKey);
    const caller = this.#caller();
    if (!caller) return false;

    // Spark looks up offsets behind each fetch, and would otherwise wait out the poll on every micro-batch.
    if (apiKey !== Fetch.key) this.#inFlight.hurry();
    while (!this.#mayStart(apiKey)) await this.#progress();
    if (this.#meter) await this.#stayMuted(this.#meter.waitMs(apiKey, caller));

    const received = new Reservation(budgets.requests);
    // Only Produce keeps its frame while it runs, and no view of it after. Other requests come one at a time.
    const isProduce = apiKey === Produce.key;
    let running: Promise<Reply> | undefined;
    try {
      const options = { memory: received, patience: this.#patience, mayReuse: isProduce };
      const frame = await receiveFrame(this.#reader, sizeBytes, options);
      if (mayForward && this.#revision !== broker.cluster.revision) await this.#settleMoves();
      // The waits may have been long, so the caller is looked up afresh.
      const current = frame && !this.#inFlight.isClosing && this.#caller();
      if (!current) return false;
      const hold = current.isAdmin ? UNCOUNTED : holdings.open(current.id);
      if (!hold) return this.#refuse(`${current.name} ${HOLDS_TOO_MUCH}`);
      const hurry = new Latch();
      // A broker that hurries its fetch holds memory of its own, for which the holders of ours may be waiting.
      const memory = new Reservation(budgets.replies, mayForward ? undefined : hurry);
      const request = { apiKey, sizeBytes, hold, memory, hurry };
      const forwarding = mayForward && view.forwards ? FORWARDING_HANDLERS.get(apiKey) : undefined;
      const reply = this.#dispatch(forwarding ?? handler, frame, request, current);
      if (isProduce) running = reply.finally(() => received.release());
      this.#track(request, running ?? reply);
      return true;
    } finally {
      if (!running) received.release();
    }
  }

  async #answerLogin(apiKey: number): Promise<boolean> {
    if (!LOGIN_APIS.some(({ key }) => key === apiKey)) {
      return this.#refuse(`It sent a request with the API key ${apiKey}, which this server does not have`);
    }
    this.#inFlight.hurry();
    while (!this.#inFlight.isEmpty) await this.#progress();
    const session = this.#session;
    const goesOn = await answerLoginRequest({ reader: this.#reader, session, refuse: (why) => this.#refuse(why) });
    if (!session.hasExpired) this.#patience.active();
    return goesOn;
  }

  #caller(): Caller | false {
    return this.#session.caller() ?? this.#refuse(this.#session.whyNoCaller);
  }

  #mayStart(apiKey: number): boolean {
    if (this.#inFlight.isEmpty) return true;
    return this.#inFlight.mayOverlap(apiKey) && this.#options.budgets.requests.freeBytes > 0;
  }

  /** A batch must not reach a partition's new owner while an earlier one is on its way to the old. */
  async #settleMoves(): Promise<void> {
    const { cluster } = this.#options.broker;
    while (this.#revision !== cluster.revision && this.#inFlight.isWorking) await this.#progress();
    this.#revision = cluster.revision;
  }

  async #stayMuted(waitMs: number): Promise<void> {
    if (waitMs <= 0) return;
    let isMuted = true;
    const cancel = this.#options.broker.clock.after(waitMs, () => {
      isMuted = false;
      this.#onProgress?.();
    });
    while (isMuted && !this.#reader.socket.destroyed) await this.#progress();
    cancel();
    // What a closed connection left behind has not waited its turn.
    if (isMuted) this.#inFlight.closeWhenAnswered();
  }

  #dispatch(handler: Handler, frame: Buffer, request: InFlight, caller: Caller): Promise<Reply> {
    const { broker, security, view, fetchSessions, onRequest, mayForward } = this.#options;
    onRequest(request.apiKey, this.#reader.socket);
    // What another broker forwards was counted there.
    const counters = mayForward ? broker.counters.api(handler.api.name) : undefined;
    const context = {
      broker,
      security,
      caller,
      rights: security.acls.rightsOf(caller, this.#session.clientHost),
      view,
      clientHost: this.#session.clientHost,
      memory: request.memory,
      hurry: request.hurry,
      fetchSessions,
      readAhead: this.#readAhead,
      links: this.#links,
      closeAfterReplies: this.#closeAfterReplies,
    };
    return dispatch(this.#meter?.metered(handler, request.sizeBytes) ?? handler, frame, context, counters);
  }

  #track(request: InFlight, pending: Promise<Reply>): void {
    this.#inFlight.add(request);
    if (this.#reader.hasEnded) request.hurry.set();
    pending.then(
      (reply) => this.#inFlight.answer(request, reply),
      (err: unknown) => {
        this.#options.logger.error(
          { err, client: this.#session.clientHost, apiKey: request.apiKey },
          "A request failed",
        );
        this.#inFlight.answer(request, "hangUp");
      },
    );
  }

  #progress(): Promise<void> {
    return new Promise((resolve) => (this.#onProgress = resolve));
  }

  #wake(): void {
    this.#inFlight.hurry();
    this.#onProgress?.();
  }

  #refuse(reason: string): false {
    this.#options.logRefusal(this.#session.clientHost, reason);
    return false;
  }
}
