import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "../../../src/client/connection.ts";
import { ConnectionError } from "../../../src/client/errors.ts";
import { encodeRequest } from "../../../src/protocol/framing.ts";
import { ApiVersions } from "../../../src/protocol/messages/api-versions.ts";
import type { Api } from "../../../src/protocol/schema.ts";

const PATIENCE_MS = 60_000;

/** Stands for the reply of a broker that closed the connection instead. */
const CLOSED = "closed";

/** Connections to one broker. A request that may be parked goes on a lane of its own. */
export class BrokerLink {
  readonly #port: number;
  readonly #lanes = new Map<string, Connection>();

  constructor(port: number) {
    this.#port = port;
  }

  async send(api: Api, body, version?: number, lane = "main") {
    if (!this.#lanes.get(lane)?.isOpen) {
      const timeouts = { openTimeoutMs: PATIENCE_MS, requestTimeoutMs: PATIENCE_MS };
      this.#lanes.set(lane, await Connection.open({ host: "127.0.0.1", port: this.#port }, timeouts));
    }
    try {
      return await this.#lanes.get(lane).send(api, body, version);
    } catch (error) {
      if (error instanceof ConnectionError && /closed the connection|was reset/.test(error.message)) return CLOSED;
      throw new Error(`${api.name} v${version} failed: ${JSON.stringify(body).slice(0, 1000)}`, { cause: error });
    }
  }

  /** Sends a request that has no reply, on a connection of its own. Says whether the broker then kept the connection. */
  sendUnanswered(api: Api, body, version: number) {
    const header = { correlationId: 0, clientId: null };
    const socket = connect(this.#port, "127.0.0.1");
    socket.write(
      Buffer.concat([...encodeRequest(api, version, header, body), ...encodeRequest(ApiVersions, 0, header, {})]),
    );
    return new Promise((resolve) => {
      socket.on("error", () => {}).once("close", () => resolve(CLOSED));
      socket.once("data", () => resolve("open"));
    }).finally(() => socket.destroy());
  }

  /** Repeats a request until its reply passes the check. */
  async until(api: Api, body, check: (reply) => unknown, version?: number) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let waitMs = 1; ; waitMs = Math.min(waitMs + 1, 100)) {
      const reply = await this.send(api, body, version);
      if (check(reply)) return reply;
      if (Date.now() > deadline) throw new Error(`${api.name} never settled: ${JSON.stringify({ body, reply })}`);
      await sleep(waitMs);
    }
  }

  close() {
    for (const connection of this.#lanes.values()) connection.close();
  }
}
