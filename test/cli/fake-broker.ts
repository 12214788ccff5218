import { createServer, type Socket } from "node:net";
import { decodeRequest, decodeRequestHeader, encodeResponse } from "../../src/protocol/framing.ts";
import { ApiVersions } from "../../src/protocol/messages/api-versions.ts";
import type { Api, RequestOf, ResponseInit } from "../../src/protocol/schema.ts";
import { listenOnLoopback } from "../support/loopback.ts";

/** A loopback server that lasts for one test. */
export async function listen(onConnection: (socket: Socket) => void) {
  const server = createServer({ noDelay: true }, (socket) => onConnection(socket.on("error", () => {})));
  return { host: "127.0.0.1", port: await listenOnLoopback(server) };
}

/** A broker with scripted replies, for the faults and clusters that one real server cannot show. */
export class FakeBroker {
  address: { host: string; port: number };
  /** How a reply reaches the wire. */
  write = (socket: Socket, bytes: Buffer) => void socket.write(bytes);
  readonly #handlers = new Map<number, { api: Api; reply: (request, version: number) => object | undefined }>();

  static async start() {
    const broker = new FakeBroker();
    broker.address = await listen((socket) => broker.#serve(socket));
    return broker.on(ApiVersions, () => ({
      apiKeys: [...broker.#handlers.values()].map(({ api }) => ({ ...api, apiKey: api.key })),
    }));
  }

  /** Advertises and serves `api`. A handler that returns nothing leaves the request unanswered. */
  on<A extends Api>(api: A, reply: (request: RequestOf<A>, version: number) => ResponseInit<A> | undefined) {
    this.#handlers.set(api.key, { api, reply });
    return this;
  }

  #serve(socket: Socket) {
    let unread = Buffer.alloc(0);
    socket.on("data", (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 4 && unread.length >= 4 + unread.readInt32BE()) {
        const frame = unread.subarray(4, 4 + unread.readInt32BE());
        unread = unread.subarray(4 + frame.length);
        const { apiKey, apiVersion, correlationId } = decodeRequestHeader(frame);
        const { api, reply } = this.#handlers.get(apiKey);
        const body = reply(decodeRequest(api, apiVersion, frame), apiVersion);
        if (body) this.write(socket, Buffer.concat(encodeResponse(api, apiVersion, correlationId, body as never)));
      }
    });
  }
}
