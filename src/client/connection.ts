import { connect, type Socket } from "node:net";
import { codeOf, messageOf } from "../base/errors.ts";
import { MIB } from "../base/units.ts";
import { ErrorCode } from "../protocol/error-codes.ts";
import { decodeResponse, encodeRequest } from "../protocol/framing.ts";
import { ApiVersions } from "../protocol/messages/api-versions.ts";
import type { Api, RequestInit, ResponseOf } from "../protocol/schema.ts";
import type { Address } from "./address.ts";
import { accepted, ConnectionError, KafkaError } from "./errors.ts";

export interface ConnectionOptions {
  readonly clientId?: string | null;
  /** For connecting and agreeing on versions. */
  readonly openTimeoutMs?: number;
  /** For each request. A late reply would put the rest out of step, so a timeout closes the connection. */
  readonly requestTimeoutMs?: number;
}

interface Waiter {
  readonly correlationId: number;
  readonly timer: NodeJS.Timeout;
  readonly resolve: (frame: Buffer) => void;
  readonly reject: (error: Error) => void;
}

const SIZE_BYTES = 4;
// Below what "HTTP", "SSH-" or a TLS alert reads as, so that the wrong kind of server is named at once.
const MAX_RESPONSE_BYTES = 256 * MIB;
const NOT_KAFKA = "what it sent is not Kafka's plaintext protocol";
const REASONS: Record<string, string> = {
  ECONNREFUSED: "nothing is listening there",
  ENOTFOUND: "the host name is not known",
  ECONNRESET: "the connection was reset",
};

/** One socket to one broker. Requests may overlap; they are sent, and answered, in the order of the calls. */
export class Connection {
  readonly #address: Address;
  readonly #socket: Socket;
  readonly #clientId: string | null;
  readonly #waiters: Waiter[] = [];
  #timeoutMs: number;
  #served: ResponseOf<typeof ApiVersions>["apiKeys"] = [];
  #nextCorrelationId = 0;
  #failure: ConnectionError | undefined;
  #chunks: Buffer[] = [];
  #bufferedBytes = 0;
  #neededBytes = SIZE_BYTES;

  /** Connects, and asks which versions the broker serves. */
  static async open(address: Address, options: ConnectionOptions = {}): Promise<Connection> {
    const { clientId = "korvet", openTimeoutMs = 10_000, requestTimeoutMs = 30_000 } = options;
    const connection = new Connection(address, clientId, openTimeoutMs);
    try {
      // Every broker serves version 0, and later ones add nothing that is needed here.
      connection.#served = accepted(await connection.send(ApiVersions, {}, 0), "agree on versions").apiKeys;
    } catch (error) {
      connection.close();
      throw error;
    }
    connection.#timeoutMs = requestTimeoutMs;
    return connection;
  }

  private constructor(address: Address, clientId: string | null, timeoutMs: number) {
    this.#address = address;
    this.#clientId = clientId;
    this.#timeoutMs = timeoutMs;
    this.#socket = connect({ host: address.host, port: address.port, noDelay: true })
      .on("data", (chunk) => this.#receive(chunk))
      .on("error", (cause) => this.#fail(REASONS[String(codeOf(cause))] ?? messageOf(cause), cause))
      .on("close", () => this.#fail("it closed the connection"));
  }

  get isOpen(): boolean {
    return this.#failure === undefined;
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

  /** Resolves with the reply, whatever error codes it holds. A Produce with acks=0 has none, and cannot go here. */
  async send<A extends Api>(api: A, body: RequestInit<A>, version = this.versionOf(api)): Promise<ResponseOf<A>> {
    if (this.#failure !== undefined) throw this.#failure;
    const correlationId = this.#nextCorrelationId;
    this.#nextCorrelationId = (correlationId + 1) % 2 ** 31;
    const request = encodeRequest(api, version, { correlationId, clientId: this.#clientId }, body);
    this.#socket.cork();
    for (const part of request) this.#socket.write(part);
    this.#socket.uncork();

    const frame = await new Promise<Buffer>((resolve, reject) => {
      const timer = setTimeout(() => this.#fail(`${api.name} timed out after ${this.#timeoutMs} ms`), this.#timeoutMs);
      this.#waiters.push({ correlationId, timer, resolve, reject });
    });
    return decodeResponse(api, version, frame);
  }

  /** Fails the requests that are under way. */
  close(): void {
    this.#fail("the connection was closed from this side");
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#bufferedBytes += chunk.length;
    if (this.#bufferedBytes < this.#neededBytes) return;

    let rest = Buffer.concat(this.#chunks);
    for (this.#neededBytes = SIZE_BYTES; rest.length >= SIZE_BYTES; this.#neededBytes = SIZE_BYTES) {
      const frameBytes = rest.readInt32BE();
      if (frameBytes < 4 || frameBytes > MAX_RESPONSE_BYTES) return this.#fail(NOT_KAFKA);
      this.#neededBytes += frameBytes;
      if (rest.length < this.#neededBytes) break;
      this.#deliver(rest.subarray(SIZE_BYTES, this.#neededBytes));
      rest = rest.subarray(this.#neededBytes);
    }
    this.#chunks = [rest];
    this.#bufferedBytes = rest.length;
  }

  #deliver(frame: Buffer): void {
    const waiter = this.#waiters[0];
    if (waiter?.correlationId !== frame.readInt32BE()) return this.#fail("it sent a reply out of turn");
    this.#waiters.shift();
    clearTimeout(waiter.timer);
    waiter.resolve(frame);
  }

  #fail(reason: string, cause?: Error): void {
    this.#failure ??= new ConnectionError(this.#address, reason, { cause });
    this.#socket.destroy();
    for (const { timer, reject } of this.#waiters.splice(0)) {
      clearTimeout(timer);
      reject(this.#failure);
    }
  }
}
