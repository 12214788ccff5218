import type { Socket } from "node:net";
import { type Allocate, allocateNew } from "../base/buffer-pool.ts";
import { MIB } from "../base/units.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { decodeResponse, encodeRequest } from "../protocol/framing.ts";
import { ApiVersions } from "../protocol/messages/api-versions.ts";
import type { Api, RequestInit, ResponseOf } from "../protocol/schema.ts";
import { type Address, formatAddress } from "./address.ts";
import { accepted, ConnectionError, KafkaError } from "./errors.ts";
import { Frames } from "./frames.ts";
import { type Login, logIn } from "./sasl.ts";
import { dial, failureOf, type Tls } from "./transport.ts";

export interface ConnectionOptions {
  readonly clientId?: string | null;
  readonly tls?: Tls;
  readonly login?: Login;
  /** For a caller that chooses the route, or watches the socket. */
  readonly connect?: typeof dial;
  /** Closes the connection. */
  readonly signal?: AbortSignal;
  /** For connecting, agreeing on versions and logging in. */
  readonly openTimeoutMs?: number;
  /** For each request. A late reply would put the rest out of step, so a timeout closes the connection. */
  readonly requestTimeoutMs?: number;
}

interface Waiter {
  readonly correlationId: number;
  readonly allocate: Allocate;
  readonly timer: NodeJS.Timeout;
  readonly resolve: (frame: Buffer) => void;
  readonly reject: (error: Error) => void;
}

// Below what "HTTP", "SSH-" or a TLS alert reads as, so that the wrong kind of server is named at once.
const MAX_RESPONSE_BYTES = 256 * MIB;
const NOT_KAFKA = "what it sent is not Kafka's plaintext protocol";
const TLS_ALERT = 0x15;
// Azure's load balancers forget a connection after 240 s of silence, and tell neither side.
const MAX_IDLE_MS = 180_000;
const USABLE_SHARE_OF_SESSION = 0.8;

/** One socket to one broker. Requests may overlap; they are sent, and answered, in the order of the calls. */
export class Connection {
  readonly name: string;
  readonly #address: Address;
  readonly #socket: Socket;
  readonly #clientId: string | null;
  readonly #waiters: Waiter[] = [];
  #timeoutMs: number;
  #served: ResponseOf<typeof ApiVersions>["apiKeys"] = [];
  #nextCorrelationId = 0;
  #failure: Error | undefined;
  #usedAtMs = performance.now();
  #usableUntilMs = Infinity;
  #isRetired = false;

  /** Connects, asks which versions the broker serves, and logs in. */
  static async open(address: Address, options: ConnectionOptions = {}): Promise<Connection> {
    const { login, requestTimeoutMs = 30_000 } = options;
    options.signal?.throwIfAborted();
    const connection = new Connection(address, options);
    try {
      // Every broker serves version 0, and later ones add nothing that is needed here.
      connection.#served = accepted(await connection.send(ApiVersions, {}, 0), "agree on versions").apiKeys;
      if (login !== undefined) {
        const { lifetimeMs } = await logIn(connection, login);
        connection.#usableUntilMs = connection.#usedAtMs + lifetimeMs * USABLE_SHARE_OF_SESSION;
      }
    } catch (error) {
      connection.close();
      throw error;
    }
    connection.#timeoutMs = requestTimeoutMs;
    return connection;
  }

  private constructor(
    address: Address,
    { clientId = "korvet", openTimeoutMs = 10_000, tls, signal, connect = dial }: ConnectionOptions,
  ) {
    this.name = formatAddress(address);
    this.#address = address;
    this.#clientId = clientId;
    this.#timeoutMs = openTimeoutMs;
    const close = (): void => this.close();
    const frames = new Frames(
      (sizeBytes) => this.#roomFor(sizeBytes),
      (frame) => this.#deliver(frame),
    );
    this.#socket = connect(address, tls)
      .on("data", (chunk) => frames.receive(chunk))
      .on("error", (cause) => this.#failWith(failureOf(this.#socket, address, cause)))
      .on("close", () => {
        signal?.removeEventListener("abort", close);
        this.#fail("it closed the connection");
      });
    // Only now, as dialling throws on a port that cannot be.
    signal?.addEventListener("abort", close);
  }

  get isOpen(): boolean {
    return this.#failure === undefined;
  }

  /** Whether it is open, its login has time left, and it has not been idle for long. */
  get isUsable(): boolean {
    return this.isOpen && performance.now() < Math.min(this.#usableUntilMs, this.#usedAtMs + MAX_IDLE_MS);
  }

  /** Whether the broker has this version of `api`, or a later one. */
  serves(api: Api, version: number): boolean {
    return this.#served.some(({ apiKey, maxVersion }) => apiKey === api.key && maxVersion >= version);
  }

  /** The newest version of `api` that both sides have. */
  versionOf(api: Api): number {
    const served = this.#served.find(({ apiKey }) => apiKey === api.key);
    const version = Math.min(api.maxVersion, served?.maxVersion ?? -1);
    if (served !== undefined && version >= Math.max(api.minVersion, served.minVersion)) return version;
    throw new KafkaError(
      ErrorCode.UNSUPPORTED_VERSION,
      `send ${api.name}`,
      "the broker serves no version that we have",
    );
  }

  /**
   * Resolves with the reply, whatever error codes it holds. A Produce with acks=0 has none, and cannot go here. The
   * bytes in a reply are views of the buffer that `allocate` gave for it.
   */
  async send<A extends Api>(
    api: A,
    body: RequestInit<A>,
    version = this.versionOf(api),
    allocate = allocateNew,
  ): Promise<ResponseOf<A>> {
    if (this.#failure !== undefined) throw this.#failure;
    this.#usedAtMs = performance.now();
    const correlationId = this.#nextCorrelationId;
    this.#nextCorrelationId = (correlationId + 1) % 2 ** 31;
    const request = encodeRequest(api, version, { correlationId, clientId: this.#clientId }, body);
    this.#socket.cork();
    for (const part of request) this.#socket.write(part);
    this.#socket.uncork();

    const frame = await new Promise<Buffer>((resolve, reject) => {
      const timer = setTimeout(() => this.#fail(`${api.name} timed out after ${this.#timeoutMs} ms`), this.#timeoutMs);
      this.#waiters.push({ correlationId, allocate, timer, resolve, reject });
    });
    return decodeResponse(api, version, frame);
  }

  /** Fails the requests that are under way. */
  close(): void {
    this.#fail("the connection was closed from this side");
  }

  /** Closes once the requests under way are answered. */
  retire(): void {
    this.#isRetired = true;
    if (this.#waiters.length === 0) this.close();
  }

  #roomFor(sizeBytes: number): Buffer | undefined {
    if (sizeBytes >= 4 && sizeBytes <= MAX_RESPONSE_BYTES)
      return (this.#waiters[0]?.allocate ?? allocateNew)(sizeBytes);
    this.#fail(sizeBytes >> 24 === TLS_ALERT ? `${NOT_KAFKA}, but TLS` : NOT_KAFKA);
    return undefined;
  }

  #deliver(frame: Buffer): void {
    const waiter = this.#waiters[0];
    if (waiter?.correlationId !== frame.readInt32BE()) return this.#fail("it sent a reply out of turn");
    this.#waiters.shift();
    clearTimeout(waiter.timer);
    waiter.resolve(frame);
    if (this.#isRetired) this.retire();
  }

  #fail(reason: string): void {
    this.#failWith(new ConnectionError(this.#address, reason));
  }

  #failWith(failure: Error): void {
    this.#failure ??= failure;
    this.#socket.destroy();
    for (const { timer, reject } of this.#waiters.splice(0)) {
      clearTimeout(timer);
      reject(this.#failure);
    }
  }
}
