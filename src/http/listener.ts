import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono/tiny";
import { cannotBind } from "../base/cannot-bind.ts";
import { type Address, formatAddress } from "../client/address.ts";

export interface HttpListener {
  readonly bound: Address;
  stop(): Promise<void>;
}

/** Binds `address` and serves the app that `appAt` makes once the port is known. */
export async function listenHttp(address: Address, appAt: (bound: Address) => Hono): Promise<HttpListener> {
  const server = createServer().listen(address.port, address.host);
  await once(server, "listening").catch((cause: unknown) => {
    throw cannotBind("HTTP", formatAddress(address), cause);
  });
  const bound = { host: address.host, port: (server.address() as AddressInfo).port };
  const respond = getRequestListener(appAt(bound).fetch);
  server.on("request", (request, response) => void respond(request, response));
  return {
    bound,
    async stop() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
}
