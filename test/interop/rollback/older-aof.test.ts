// Redis restarts from an older copy of its AOF, under a broker, clients and a landing that all stay up.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { KorvetServer } from "../../support/korvet-server.ts";
import { batchOf, KEPT, wireTo } from "../../support/wire.ts";
import { CLIENTS, type ClientName } from "../clients/clients.ts";
import { FULL } from "../tools/tier.ts";
import { command, untilHealthy, untilHeld } from "./operator.ts";
import { restorable } from "./restorable.ts";

const NAMES: ClientName[] = FULL ? ["confluent-kafka", "Java", "franz-go"] : ["confluent-kafka"];

const LANDING = { ...KEPT, "delta.table": "orders", "delta.value.format": "raw", "delta.flush.ms": 100 };

/** The offsets in the table, or why there are none. */
async function landed(server: KorvetServer) {
  const query = 'SELECT "offset" FROM orders ORDER BY 1';
  const { stdout, stderr } = await command(server, "sql", "--csv", query);
  return stdout.trim().split("\r\n").slice(1).join() || stderr;
}

test.each(NAMES)("%s and a landing wait, and go on past the lost offsets", async (name) => {
  const [{ server, backUp, restore }, client] = await Promise.all([restorable(), CLIENTS[name]()]);
  const wire = await wireTo(server.port);
  await wire.create("orders", 1, LANDING);
  const place = { bootstrap: server.bootstrap, topic: "orders" };
  const [producer, consumer] = [client.producer(place, "none"), client.consumer(place, { group: "running" })];
  onTestFinished(async () => {
    await Promise.all([producer.stop("SIGKILL"), consumer.stop("SIGKILL")]);
  });
  const send = (...values: string[]) => producer.child.stdin.write(values.map((value) => `k:${value}\n`).join(""));
  const readBy = (reader = consumer) =>
    client.events(reader).flatMap((event) => (event.kind === "record" ? `${event.offset}=${event.value}` : []));

  send("a", "b");
  await expect.poll(readBy).toHaveLength(2);
  await expect.poll(() => landed(server)).toBe("0,1");
  await backUp();
  send("c", "d", "e");
  await expect.poll(readBy).toHaveLength(5);
  await restore();
  send("f");
  await untilHeld(server, "orders-0 is held: the store rolled back and lost offsets 2 to 4.");
  expect(server.program.stderr + server.program.stdout).toContain("lost offsets 2 to 4");
  expect((await wire.produce("orders", batchOf(["refused"]))).error).toBe("KAFKA_STORAGE_ERROR");
  expect((await wire.fetch("orders", 0)).error).toBe("KAFKA_STORAGE_ERROR");
  expect((await command(server, "topics", "describe", "orders")).stdout).toContain("lost offsets 2 to 4");

  const accepted = await command(server, "topics", "accept-loss", "orders", "--json");
  expect(JSON.parse(accepted.stdout)).toEqual([
    { partition: 0, fromOffset: 2, toOffset: 5, lost: 3, reused: 0, nextOffset: 5, abortedFrom: [] },
  ]);
  expect(readFileSync(join(server.env.KORVET_DATA_DIR, "audit.log"), "utf8")).toContain("topic.accept-loss");
  await untilHealthy(server);
  send("g");
  producer.child.stdin.end();
  expect(await producer.exited, producer.stderr).toBe(0);
  // franz-go alone hands the loss to its caller, and the driver ends at any error.
  if (name === "franz-go") await expect.poll(() => consumer.stderr).toMatch(/lost records.*reset to offset 2/);
  else await expect.poll(readBy).toEqual(["0=a", "1=b", "2=c", "3=d", "4=e", "5=f", "6=g"]);

  const fresh = client.consumer(place, { group: "fresh" });
  onTestFinished(async () => {
    await fresh.stop("SIGKILL");
  });
  await expect.poll(() => readBy(fresh)).toEqual(["0=a", "1=b", "5=f", "6=g"]);
  // Whether the table has the lost records depends on its last commit before the rollback.
  await expect.poll(() => landed(server)).toMatch(/^0,1,(2,(3,(4,)?)?)?5,6$/);
});

test("a landing whose table the older copy lacks makes it anew", async () => {
  const { server, backUp, restore } = await restorable();
  const wire = await wireTo(server.port);
  await wire.create("orders", 1, LANDING);
  // The landing's process has yet to start, and can ask for its table only once the broker goes on.
  server.program.child.kill("SIGSTOP");
  await backUp().finally(() => server.program.child.kill("SIGCONT"));
  await wire.produce("orders", batchOf(["a", "b"]));
  await expect.poll(() => landed(server)).toBe("0,1");
  await restore();
  await untilHeld(server, "lost offsets 0 to 1");
  await expect.poll(() => landed(server)).toContain("no table");
  await command(server, "topics", "accept-loss", "orders");
  expect(await wire.produce("orders", batchOf(["c"]))).toMatchObject({ error: "NONE", baseOffset: 2 });
  await expect.poll(() => landed(server)).toBe("2");
});

test("a topic that the older copy lacks is reported, and its namesake is held", async () => {
  const { server, backUp, restore } = await restorable();
  await backUp();
  const wire = await wireTo(server.port);
  await wire.create("orders", 1, KEPT);
  await wire.produce("orders", batchOf(["a", "b"]));
  await restore();
  await untilHeld(server, "lost offsets 0 to 1, and the partition itself");
  await wire.create("orders", 1, KEPT);
  expect((await wire.produce("orders", batchOf(["c"]))).error).toBe("KAFKA_STORAGE_ERROR");

  const mistyped = await command(server, "topics", "accept-loss", "order");
  expect(mistyped).toMatchObject({ code: 1, stderr: expect.stringContaining("There is no topic order.") });
  const accepted = await command(server, "topics", "accept-loss", "orders", "--partition", "0");
  expect(accepted.stderr).toContain("Accepted the loss of 2 offsets in partition 0 of topic orders.");
  expect(await wire.produce("orders", batchOf(["c"]))).toMatchObject({ error: "NONE", baseOffset: 2 });
});
