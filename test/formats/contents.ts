// What the fixtures hold: how it is written, and what must be read back.
import { expect } from "vitest";
import { Connection } from "../../src/client/connection.ts";
import type { Login } from "../../src/client/sasl.ts";
import { encodeBatch } from "../../src/records/encode.ts";
import type { KorvetServer } from "../support/korvet-server.ts";
import { addUser, adminTokenOf, apiOf } from "../support/secured-server.ts";
import { Client, eventually, type Producer } from "../transactions/client.ts";

const NAMES = { topic: "orders", groupId: "billing", transactionalId: "checkout" };

async function clientOf(server: KorvetServer, login?: Login) {
  login ??= { mechanism: "PLAIN", username: "admin", password: adminTokenOf(server) };
  const connection = await Connection.open({ host: "127.0.0.1", port: server.port }, { login });
  return Object.assign(new Client(server.port), NAMES, { connection });
}

/** Stops the server half way, which seals its segments, and kills it at the end, which leaves some open. */
export async function writeContents(server: KorvetServer) {
  await addUser(server, "analyst", "admins");
  await (await apiOf(server)).call("POST", "/api/v1/topics", { name: NAMES.topic, partitions: 1 });
  let client = await clientOf(server);
  const plain = (value: string) =>
    client.produceBytes(encodeBatch([{ timestampMs: Date.now(), value: Buffer.from(value) }]));
  let producer: Producer = await client.init();

  await plain("first");
  await client.produce(producer, "aborted");
  producer = await client.end(producer, "abort");
  client.connection.close();
  await server.terminate();

  await server.start();
  client = await clientOf(server);
  await client.produce(producer, "committed");
  await client.commitOffset(producer, 4);
  await client.end(producer, "commit");
  await plain("last");
  client.connection.close();
  await server.kill();
}

export async function expectContents(server: KorvetServer) {
  // Its password, and the rights of its group.
  const client = await clientOf(server, {
    mechanism: "SCRAM-SHA-256",
    username: "analyst",
    password: "password-of-analyst",
  });
  try {
    expect(await eventually(() => client.ends())).toEqual({ stable: 6, end: 6 });
    const { transactionState, producerId } = await client.describe();
    expect(transactionState).toBe("CompleteCommit");
    expect(await client.fetchAll()).toEqual({
      log: ["first", "aborted", "ABORT", "committed", "COMMIT", "last"],
      aborted: [{ producerId, firstOffset: 1 }],
      stable: 6,
    });
    expect(await client.committed()).toBe(4);
  } finally {
    client.connection.close();
  }
}
