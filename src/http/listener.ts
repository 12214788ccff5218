import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono/tiny";
import { codeOf, messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import { type Address, formatAddress } from "../client/address.ts";

export interface HttpListener {
  readonly bound: Address;
  stop(): Promise<void>;
}

/** Binds `address` and serves the app that `appAt` makes once the port is known. */
export async function listenHttp(address: Address, appAt: (bound: Address) => Hono): Promise<HttpListener> {
  const server = createServer().listen(address.port, address.host);
  await once(server, "listening").catch((cause: unknown) => {
    throw cannotBind(address, cause);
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

function cannotBind(address: Address, cause: unknown): UserError {
  const at = formatAddress(address);
  if (codeOf(cause) === "EADDRINUSE") {
    const fix = "Stop the program that listens there, or choose another port with KORVET_HTTP_PORT.";
    return new UserError(`The HTTP port ${at} is already in use.`, fix, { cause });
  }
  const fix = "Set KORVET_HTTP_HOST to an address of this machine, and KORVET_HTTP_PORT to a port above 1023.";
  return new UserError(`The HTTP listener cannot bind ${at}: ${messageOf(cause)}`, fix, { cause });
}
