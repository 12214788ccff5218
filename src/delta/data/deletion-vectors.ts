// A deletion vector lists the rows of a data file that no longer count, by their positions in it.
import { randomUUID } from "node:crypto";
import { crc32 } from "@node-rs/crc32";
import { UserError } from "../../base/user-error.ts";
import type { ObjectStore } from "../../objects/object-store.ts";
import { vectorFileKey } from "../commits/vector-file.ts";
import type { AddFile, DeletionVector } from "../table.ts";
import { keyOfUri, missingFile } from "./file-paths.ts";
import { fromZ85, toZ85 } from "./z85.ts";

const FILE_VERSION = 1;
const MAGIC = 1681511377;
/** The magic number, the count of 32-bit bitmaps, and the high bits of the first. No file has rows for a second. */
const HEADER_BYTES = 4 + 8 + 4;

/** The positions of a file's deleted rows, in rising order. */
export async function deletedRows(objects: ObjectStore, { path, deletionVector }: AddFile): Promise<Uint32Array> {
  if (!deletionVector || deletionVector.cardinality === 0) return new Uint32Array();
  const data = await vectorData(objects, deletionVector);
  const positions = data && (await decoded(data));
  if (positions?.length === deletionVector.cardinality) return positions;
  throw new UserError(
    `The deletion vector of ${path} in the table at ${objects.url} is damaged.`,
    "Restore it, or replace the table with --full-refresh.",
  );
}

async function vectorData(objects: ObjectStore, vector: DeletionVector): Promise<Buffer | undefined> {
  const { pathOrInlineDv, offset = 1, sizeInBytes } = vector;
  const path = vectorFileKey(vector);
  if (path === undefined) return fromZ85(pathOrInlineDv).subarray(0, sizeInBytes);

  const key = keyOfUri(objects, path);
  const framed = await objects.get(key, { start: offset, end: offset + 4 + sizeInBytes + 4 });
  if (!framed) throw missingFile(objects, key);
  const data = framed.subarray(4, -4);
  return data.length === sizeInBytes && framed.equals(frame(data)) ? data : undefined;
}

function header(): Buffer {
  const bytes = Buffer.alloc(HEADER_BYTES);
  bytes.writeUInt32LE(MAGIC, 0);
  bytes.writeUInt32LE(1, 4);
  return bytes;
}

async function decoded(data: Buffer): Promise<Uint32Array | undefined> {
  if (!data.subarray(0, HEADER_BYTES).equals(header())) return undefined;
  const { RoaringBitmap32 } = await import("roaring-wasm");
  const bitmap = new RoaringBitmap32();
  try {
    bitmap.deserialize(data.subarray(HEADER_BYTES), "portable");
    return bitmap.toUint32Array();
  } catch {
    return undefined;
  } finally {
    bitmap.dispose();
  }
}

function frame(data: Buffer): Buffer {
  const framed = Buffer.alloc(4 + data.length + 4);
  framed.writeUInt32BE(data.length, 0);
  data.copy(framed, 4);
  framed.writeUInt32BE(crc32(data), 4 + data.length);
  return framed;
}

/** Gathers the vectors of one commit into one file. */
export class VectorFile {
  readonly #uuid = randomUUID();
  readonly #id = toZ85(Buffer.from(this.#uuid.replaceAll("-", ""), "hex"));
  readonly #frames: Buffer[] = [];
  #sizeBytes = 1;

  /** Adds the union of the lists of positions. */
  async add(lists: readonly Uint32Array[]): Promise<DeletionVector> {
    const { RoaringBitmap32 } = await import("roaring-wasm");
    const bitmap = new RoaringBitmap32();
    try {
      for (const positions of lists) bitmap.addMany(positions);
      bitmap.runOptimize();
      const data = Buffer.concat([header(), bitmap.serialize("portable")]);
      const [offset, framed] = [this.#sizeBytes, frame(data)];
      this.#frames.push(framed);
      this.#sizeBytes += framed.length;
      return { storageType: "u", pathOrInlineDv: this.#id, offset, sizeInBytes: data.length, cardinality: bitmap.size };
    } finally {
      bitmap.dispose();
    }
  }

  async store(objects: ObjectStore): Promise<void> {
    if (this.#frames.length === 0) return;
    await objects.put(`deletion_vector_${this.#uuid}.bin`, Buffer.concat([Buffer.of(FILE_VERSION), ...this.#frames]));
  }
}
