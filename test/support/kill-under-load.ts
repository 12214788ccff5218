import { expect } from "vitest";
import { isRetriable } from "../../src/protocol/error-codes.ts";
import { InitProducerId } from "../../src/protocol/messages/init-producer-id.ts";
import type { KorvetServer } from "./korvet-server.ts";
import { recordsIn } from "./partitions.ts";
import { until } from "./until.ts";
import { batchOf, KEPT, wireTo } from "./wire.ts";

const PARTITIONS = [0, 1, 2];
const valueAt = (offset: number, index: number) => `${index}-${offset}-`.padEnd(offset % 7 ? 20 : 40_000, "x");

/**
 * Runs an idempotent producer on each of three partitions while `crash` strikes, `rounds` times. Each acknowledged
 * record must then be there once, in order, and no end offset may ever have fallen.
 */
export async function expectNoLossAcross(server: KorvetServer, rounds: number, crash: () => Promise<void>) {
  const admin = await wireTo(server.port);
  await admin.create("t", PARTITIONS.length, KEPT);
  const { producerId } = await admin.send(InitProducerId, { transactionalId: null });
  const acknowledged = PARTITIONS.map(() => 0);
  let isOver = false;

  const produce = async (index: number) => {
    let client;
    const sendNextThree = async () => {
      if (!client?.connection.isOpen) client = await wireTo(server.port);
      const end = await client.offsetAt("t", -1, { partitionIndex: index });
      if (end.error === "NONE") expect(end.offset).toBeGreaterThanOrEqual(acknowledged[index]);
      const sequences = [0, 1, 2].map((at) => acknowledged[index] + at);
      const results = await Promise.all(
        sequences.map((baseSequence) =>
          client.produce("t", batchOf([valueAt(baseSequence, index)], { producerId, producerEpoch: 0, baseSequence }), {
            index,
          }),
        ),
      );
      const failed = results.find(({ error }) => error !== "NONE");
      if (failed) expect(isRetriable(failed.errorCode), failed.error).toBe(true);
      else expect(results.map(({ baseOffset }) => baseOffset)).toEqual(sequences);
      if (!failed) acknowledged[index] += 3;
      return !failed;
    };
    const unlessCut = (error) => (error.name === "ConnectionError" ? false : Promise.reject(error));
    while (!isOver) await until(() => sendNextThree().catch(unlessCut));
  };
  const strike = async () => {
    for (let round = 0; round <= rounds; round++) {
      const before = [...acknowledged];
      await until(() => acknowledged.every((count, index) => count > before[index] + 30));
      if (round < rounds) await crash();
    }
  };
  await Promise.all([...PARTITIONS.map(produce), strike().finally(() => (isOver = true))]);

  const reader = await wireTo(server.port);
  for (const index of PARTITIONS) {
    const values = [];
    while (values.length < acknowledged[index]) {
      const { error, records, highWatermark } = await reader.fetch("t", values.length, {}, { partition: index });
      expect([error, highWatermark]).toEqual(["NONE", acknowledged[index]]);
      values.push(...recordsIn(records).map(({ value }) => String(value)));
    }
    expect(values.findIndex((value, offset) => value !== valueAt(offset, index))).toBe(-1);
  }
}
