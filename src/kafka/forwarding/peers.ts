import type { TLSSocket } from "node:tls";
import { MemoryBudget } from "../../base/memory-budget.ts";
import { Connections, type ConnectionsOptions } from "../connections.ts";
import { answerForLeaders } from "../handlers/cluster/leaders.ts";
import { quotasOf } from "../quotas.ts";
import { RequestReader } from "../request-reader.ts";
import { View } from "../view.ts";
import { writeInSlices } from "../write-in-slices.ts";
import { receiveGreeting } from "./greeting.ts";

type PeersOptions = Pick<ConnectionsOptions, "broker" | "security" | "logger" | "logRefusal" | "sessionRoom" | "login">;

const halfOf = ({ limitBytes, pool }: MemoryBudget): MemoryBudget => new MemoryBudget(limitBytes / 2, pool);

/**
 * Serves what other brokers forward, as the user whom each link names. Rights are judged here. Logins, quotas and limits
 * were the business of the broker that the client reached. Nothing is forwarded again.
 */
export function servePeers(options: PeersOptions): Connections {
  const { broker, logger } = options;
  const { cluster } = broker;
  const { users } = options.security;
  const connections = new Connections({
    ...options,
    view: new View(cluster, cluster.self.advertised.main),
    mayForward: false,
    // A client's request holds memory while it waits for another broker. In one budget, two brokers would await each other.
    budgets: { requests: halfOf(broker.memory.requests), replies: halfOf(broker.memory.replies) },
    maxRequestBytes: Infinity,
    quotas: quotasOf({}),
    onRequest: () => {},
  });
  const accept = async (socket: TLSSocket): Promise<void> => {
    socket
      .on("error", () => {})
      .setNoDelay()
      .setKeepAlive(true, 60_000);
    writeInSlices(socket);
    const reader = new RequestReader(socket);
    const greeting = await receiveGreeting(reader);
    if (!greeting) return void socket.destroy();
    // The user may be newer than what this broker has read.
    if (!users.current(greeting.user)) await users.catchUp();
    connections.open(reader, { address: greeting.clientHost, forwardedFor: greeting.user, seat: () => true });
  };
  cluster.onConnection((socket) => {
    accept(socket).catch((err: unknown) => {
      logger.error({ err }, "A link from another broker failed");
      socket.destroy();
    });
  });
  answerForLeaders(broker);
  return connections;
}
