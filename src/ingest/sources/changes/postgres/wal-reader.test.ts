import { EventEmitter } from "node:events";
import { PassThrough } from "node:stream";
import type { Client } from "pg";
import { expect, test } from "vitest";
import { ManualClock } from "../../../../../test/support/manual-clock.ts";
import { WalReader } from "./wal-reader.ts";

const KEEPALIVE = Buffer.concat([Buffer.from("k"), Buffer.alloc(17)]);

test("a connection that stays open and says nothing is given up after ten minutes", async () => {
  const clock = new ManualClock();
  const connection = Object.assign(new EventEmitter(), { stream: new PassThrough(), sendCopyFromChunk() {} });
  let receive;
  const query = ({ handleCopyData }) => {
    receive = handleCopyData;
    connection.emit("replicationStart");
  };
  const reader = await WalReader.start({ connection, query } as unknown as Client, "", clock);

  await clock.advance(9 * 60_000);
  receive({ chunk: KEEPALIVE });
  expect(await reader.read(0)).toHaveLength(1);
  await clock.advance(9 * 60_000);
  receive({ chunk: KEEPALIVE });
  expect(await reader.read(0)).toHaveLength(1);
  await clock.advance(11 * 60_000);
  await expect(reader.read(0)).rejects.toThrow("sent nothing");
});
