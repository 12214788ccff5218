// The messages of a replication connection that carries version 1 of pgoutput, with values as text. No I/O.
import type { Cell } from "../net-changes.ts";
import type { Lsn } from "./lsn.ts";

export interface RelationColumn {
  readonly name: string;
  readonly typeOid: number;
  readonly typeModifier: number;
  /** Whether a delete has its value. */
  readonly isIdentity: boolean;
}

export type RowChange =
  /** `before` comes when the replica identity changes, is stored out of line, or is the whole row. */
  | { readonly kind: "upsert"; readonly relation: number; readonly before: Cell[] | undefined; readonly after: Cell[] }
  | { readonly kind: "delete"; readonly relation: number; readonly before: Cell[] };

export type WalMessage =
  | RowChange
  /** Every transaction that commits before `sentLsn` has been sent. */
  | { readonly kind: "keepalive"; readonly sentLsn: Lsn; readonly wantsReply: boolean }
  | { readonly kind: "begin"; readonly commitLsn: Lsn; readonly xid: number }
  | { readonly kind: "commit"; readonly endLsn: Lsn }
  /** Comes before a connection's first change to a table, and again after the table is altered. */
  | { readonly kind: "relation"; readonly relation: number; readonly columns: RelationColumn[] }
  | { readonly kind: "truncate"; readonly relations: number[] };

/** Before a pgoutput message stand a letter, two LSNs and a time. */
const DATA_HEADER_BYTES = 25;

/** Decodes the body of a CopyData message, keeping no view of it. Origins and type names give `undefined`. */
export function decodeWalMessage(bytes: Buffer): WalMessage | undefined {
  const reader = new Reader(bytes);
  if (reader.letter() === "k") {
    return { kind: "keepalive", sentLsn: bytes.readBigUInt64BE(1), wantsReply: bytes[17] === 1 };
  }
  reader.skip(DATA_HEADER_BYTES - 1);
  const letter = reader.letter();
  switch (letter) {
    case "B":
      return { kind: "begin", commitLsn: reader.lsn(), xid: reader.skip(8).oid() };
    case "C":
      return { kind: "commit", endLsn: reader.skip(9).lsn() };
    case "I":
    case "U":
      return decodeUpsert(reader);
    case "D":
      return { kind: "delete", relation: reader.oid(), before: reader.skip(1).cells() };
    case "R":
      return decodeRelation(reader);
    case "T": {
      const length = reader.int32();
      reader.skip(1);
      return { kind: "truncate", relations: Array.from({ length }, () => reader.oid()) };
    }
    case "O":
    case "Y":
      return undefined;
    default:
      throw new Error(`PostgreSQL sent a replication message of the unknown kind "${letter}"`);
  }
}

function decodeUpsert(reader: Reader): RowChange {
  const relation = reader.oid();
  const part = reader.letter();
  if (part === "N") return { kind: "upsert", relation, before: undefined, after: reader.cells() };
  const before = reader.cells();
  // An unchanged value that is stored out of line is in the old row, if that has the column. It is never NULL.
  const after = reader
    .skip(1)
    .cells()
    .map((cell, column) => (cell === undefined ? (before[column] ?? undefined) : cell));
  return { kind: "upsert", relation, before, after };
}

function decodeRelation(reader: Reader): WalMessage {
  const relation = reader.oid();
  // The schema, the name and the kind of replica identity.
  reader.name();
  reader.name();
  const columns = Array.from({ length: reader.skip(1).int16() }, () => ({
    isIdentity: reader.letter() === "\x01",
    name: reader.name(),
    typeOid: reader.oid(),
    typeModifier: reader.int32(),
  }));
  return { kind: "relation", relation, columns };
}

/** Says how far the log is read, and how far the slot may forget it. A `confirmedLsn` of 0 leaves the slot alone. */
export function encodeStatus(receivedLsn: Lsn, confirmedLsn: Lsn, wantsReply: boolean, nowMs: number): Buffer {
  const bytes = Buffer.alloc(34);
  bytes.write("r");
  bytes.writeBigUInt64BE(receivedLsn, 1);
  bytes.writeBigUInt64BE(confirmedLsn, 9);
  bytes.writeBigInt64BE(BigInt(nowMs - Date.UTC(2000, 0)) * 1000n, 25);
  bytes[33] = Number(wantsReply);
  return bytes;
}

class Reader {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  skip(count: number): this {
    this.#at += count;
    return this;
  }

  letter(): string {
    return String.fromCharCode(this.#bytes.readUInt8(this.#take(1)));
  }

  int16(): number {
    return this.#bytes.readInt16BE(this.#take(2));
  }

  int32(): number {
    return this.#bytes.readInt32BE(this.#take(4));
  }

  oid(): number {
    return this.#bytes.readUInt32BE(this.#take(4));
  }

  lsn(): Lsn {
    return this.#bytes.readBigUInt64BE(this.#take(8));
  }

  name(): string {
    const text = this.#text(this.#bytes.indexOf(0, this.#at) - this.#at);
    this.skip(1);
    return text;
  }

  cells(): Cell[] {
    const cells: Cell[] = [];
    for (let left = this.int16(); left > 0; left--) {
      const form = this.letter();
      cells.push(form === "t" ? this.#text(this.int32()) : form === "n" ? null : undefined);
    }
    return cells;
  }

  #text(sizeBytes: number): string {
    return this.#bytes.toString("utf8", this.#take(sizeBytes), this.#at);
  }

  #take(count: number): number {
    this.#at += count;
    return this.#at - count;
  }
}
