import { expect, test } from "vitest";
import type { KorvetServer } from "../support/korvet-server.ts";
import { bumped, Client, eventually } from "./client.ts";

export function restartScenarios(server: () => KorvetServer) {
  test("after kill -9, an open transaction goes on, an abandoned one is aborted unasked, and aborts stay listed", async () => {
    const kept = await Client.open(server().port, [{ name: "segment.ms", value: "1" }]);
    const abandoned = await Client.open(server().port);
    const first = await kept.init();
    await kept.produce(first, "dropped");
    const second = await kept.end(first, "abort");
    await kept.produce(second, "a");
    await kept.commitOffset(second, 7);
    const slow = await abandoned.init({ timeoutMs: 1000 });
    await abandoned.produce(slow, "lost");
    await abandoned.commitOffset(slow, 7);

    await server().kill();
    await server().start();
    await Promise.all([kept.connect(), abandoned.connect()]);

    await eventually(async () => expect((await abandoned.fetchAll()).log).toEqual(["lost", "ABORT"]));
    await eventually(async () => expect(await abandoned.committed()).toBe(-1));
    // Kafka 4.3.1 says INVALID_TXN_STATE, which 4.3.2 corrects.
    expect(await abandoned.end(slow, "commit")).toBe("PRODUCER_FENCED");

    expect(await kept.ends()).toEqual({ stable: 2, end: 3 });
    expect(await kept.committed()).toBe("UNSTABLE_OFFSET_COMMIT");
    expect(await kept.produce(second, "a")).toBe(2);
    expect(await kept.produce(second, "b", { baseSequence: 1 })).toBe(3);
    expect(await kept.end(second, "commit")).toEqual(bumped(second));
    const aborted = [{ producerId: first.producerId, firstOffset: 0 }];
    expect(await kept.fetchAll()).toEqual({ log: ["dropped", "ABORT", "a", "b", "COMMIT"], aborted, stable: 5 });
    expect(await kept.committed()).toBe(7);
    for (const { connection } of [kept, abandoned]) connection.close();
  });

  test("after kill -9, a commit can be repeated, and no producer id is given out again", async () => {
    const client = await Client.open(server().port);
    const producer = await client.init();
    await client.produce(producer, "a");
    const next = await client.end(producer, "commit");

    await server().kill();
    await server().start();
    await client.connect();
    await client.settled();
    expect(await client.end(producer, "commit")).toEqual(next);
    const { log, aborted, stable } = await client.fetchAll();
    expect({ log: [...new Set(log)], aborted, stable }).toEqual({
      log: ["a", "COMMIT"],
      aborted: [],
      stable: log.length,
    });
    client.transactionalId = "another";
    expect((await client.init()).producerId).toBeGreaterThan(producer.producerId);
    client.connection.close();
  });
}
