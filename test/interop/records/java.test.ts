// Batches both ways between Korvet and MemoryRecords, the class behind Kafka's Java clients and broker.
import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeBatches } from "../../../src/records/decode.ts";
import { encodeBatch } from "../../../src/records/encode.ts";
import { stampAppendTime, stampBatch } from "../../../src/records/header.ts";
import { CODECS } from "../../../src/records/layout.ts";
import { anyBatch, anyDamage, anyRecords, batchWithFarMatches, check, damaged } from "../../support/batches.ts";
import { run } from "../../support/program.ts";
import { kafkaClass } from "../tools/kafka-server.ts";

const SOURCE = fileURLToPath(new URL("Batches.java", import.meta.url));
const PRODUCER = { producerId: 2 ** 40, producerEpoch: 3, baseSequence: 9, isTransactional: true };
const DAMAGED_BATCHES = process.env.INTEROP_FULL ? 50_000 : 5000;

async function java(args: string[], lines: string[]) {
  const output = await run("java", [...(await kafkaClass(SOURCE)), ...args], { input: lines.join("\n") });
  return output.trimEnd().split("\n");
}

const hex = (bytes: Buffer | null) => bytes?.toString("hex") ?? "-";
// Java and Node.js differ in how many replacement characters stand for a run of bytes that are not UTF-8.
const keyBytes = (key: string) => Buffer.from(key.replaceAll(/\uFFFD+/g, "\uFFFD"));
const javaReads = (batches: Buffer[]) => java(["read"], batches.map(hex));

const recordsLine = (records) =>
  records
    .map(({ timestampMs, key, value, headers }) => {
      const fields = [key, value, ...headers.flatMap((header) => [keyBytes(header.key), header.value])];
      return [timestampMs, ...fields.map(hex)].join();
    })
    .join(" ");

function weRead(batch: Buffer) {
  const [{ header: h, records }] = [...decodeBatches(batch)];
  const place = [h.baseOffset, h.endOffset, h.leaderEpoch];
  const kind = [h.codec, h.isLogAppendTime, h.isTransactional, h.maxTimestampMs];
  return `${[...place, ...kind, h.producerId, h.producerEpoch, h.baseSequence].join()} ${recordsLine(records)}`;
}

/** Spans many blocks in every codec, some of which do not compress. */
const large = Array.from({ length: 400 }, (_, index) => ({
  timestampMs: 1_700_000_000_000 - index,
  key: Buffer.from(`key ${index}`),
  value:
    index < 200
      ? createHash("shake128", { outputLength: 1000 }).update(`${index}`).digest()
      : Buffer.alloc(index * 5, `row ${index};`),
  headers: [],
}));
const cases = [...fc.sample(anyRecords, 100), large];

describe.each(CODECS)("%s", (codec) => {
  test("we accept and read what Java writes", async () => {
    const batches = (await java(["write", codec], cases.map(recordsLine))).map((line) => Buffer.from(line, "hex"));
    expect(batches).toHaveLength(cases.length);
    for (const [index, batch] of batches.entries()) {
      const sent = Buffer.from(batch);
      expect(check(batch)).toMatchObject({ kind: "valid", header: { codec, ...PRODUCER } });
      expect(batch.equals(sent)).toBe(true);
      expect(recordsLine([...decodeBatches(batch)][0].records)).toBe(recordsLine(cases[index]));
      if (codec === "none") expect(hex(encodeBatch(cases[index], PRODUCER))).toBe(hex(batch));
    }
  });

  test("Java reads what we write and stamp, and damaged batches that we accept", async () => {
    const written = cases.map((records, index) => {
      const batch = encodeBatch(records, { codec, ...PRODUCER });
      stampBatch(batch, 2 ** 35 + index, index);
      if (index % 3 === 2) stampAppendTime(batch, 1_800_000_000_000);
      return batch;
    });
    const accepted = fc
      .sample(fc.tuple(anyBatch(codec), anyDamage), DAMAGED_BATCHES)
      .map(([batch, damage]) => damaged(batch, damage))
      .filter((batch) => check(batch).kind === "valid");
    expect(accepted.length).toBeGreaterThan(DAMAGED_BATCHES / 100);

    const [corrupt, ...lines] = await javaReads([Buffer.from(written[0]).fill(0, 17, 21), ...written, ...accepted]);
    expect(corrupt).toContain("CorruptRecordException");
    expect(lines).toHaveLength(written.length + accepted.length);
    for (const [index, batch] of [...written, ...accepted].entries()) expect(lines[index]).toBe(weRead(batch));
  });
});

test("zstd matches beyond the window stop Java before the check, and not after it", async () => {
  const batch = batchWithFarMatches();
  const sent = Buffer.from(batch);
  expect(check(batch).kind).toBe("valid");
  const [before, after] = await javaReads([sent, batch]);
  expect(before).toContain("ZstdIOException");
  expect(after === weRead(sent)).toBe(true);
});
