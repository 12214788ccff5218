import type { Duplex } from "node:stream";
import { assert } from "../../../../base/assert.ts";
import { MAX_ROW_BYTES, type RowBlock, RowFeed, rowTooLarge } from "../row-feed.ts";

const COPY_DATA = 0x64;
/** A message's type and length. The length counts itself. */
const HEADER_BYTES = 5;
/** The first message of a COPY has PGCOPY and some flags before its row. No count of fields starts with that P. */
const SIGNATURE = { firstByte: 0x50, sizeBytes: 19 };

export const endOfMessage = (view: DataView, at: number): number => at + 1 + view.getUint32(at + 1);

/** Where the fields of a message's row start, or -1. The last message of a COPY has no row, and gives -1 as its count. */
export function fieldsAt(view: DataView, messageAt: number): number {
  if (view.getUint8(messageAt) !== COPY_DATA) return -1;
  let at = messageAt + HEADER_BYTES;
  if (view.getUint8(at) === SIGNATURE.firstByte) at += SIGNATURE.sizeBytes;
  return view.getInt16(at) < 0 ? -1 : at + 2;
}

/**
 * Takes the rows of a binary COPY off the socket, and passes all other messages on to the driver. Each row is a message of its
 * own, and the driver would make several objects of each, which costs as much as PostgreSQL takes to send it.
 */
export class CopyReader {
  readonly #socket: Duplex;
  readonly #toDriver: (bytes: Buffer) => void;
  #feed: RowFeed | undefined;
  /** The start of a message, and how many bytes are missing before it can be read. */
  #pieces: Buffer[] = [];
  #missingBytes = 0;

  /** The connection is idle. */
  constructor(socket: Duplex) {
    const listeners = socket.listeners("data");
    assert(listeners.length === 1, "the driver alone reads its socket");
    this.#socket = socket;
    this.#toDriver = listeners[0] as (bytes: Buffer) => void;
    socket.off("data", this.#toDriver).on("data", (bytes: Buffer) => this.#receive(bytes));
  }

  /** `copying` is the statement, which has just been sent. */
  read(copying: Promise<unknown>): AsyncIterable<RowBlock> {
    const feed = new RowFeed(this.#socket);
    this.#feed = feed;
    void copying
      .then(
        () => feed.end(),
        (error: Error) => feed.fail(error),
      )
      .finally(() => this.#socket.resume());
    return feed.blocks;
  }

  /** A message that was cut is finished by itself, so that the rest of the chunk is not copied. */
  #receive(chunk: Buffer): void {
    let rest = chunk;
    while (rest.length > 0 && !this.#socket.destroyed) {
      const piece = this.#pieces.length > 0 ? rest.subarray(0, this.#missingBytes) : rest;
      rest = rest.subarray(piece.length);
      this.#take(piece);
    }
  }

  #take(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#missingBytes -= piece.length;
    if (this.#missingBytes > 0) return;
    const bytes = this.#pieces.length === 1 ? piece : Buffer.concat(this.#pieces);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    let [at, rowCount] = [0, 0];
    this.#missingBytes = 0;
    while (at + HEADER_BYTES <= bytes.length) {
      const end = endOfMessage(view, at);
      const isRow = bytes[at] === COPY_DATA;
      if (isRow && end - at > MAX_ROW_BYTES) {
        this.#feed?.fail(rowTooLarge(end - at));
        this.#socket.destroy();
        return;
      }
      if (end > bytes.length) {
        this.#missingBytes = end - bytes.length;
        break;
      }
      if (!isRow) this.#toDriver(Buffer.from(bytes.subarray(at, end)));
      else if (fieldsAt(view, at) >= 0) rowCount++;
      at = end;
    }
    this.#missingBytes ||= at + HEADER_BYTES - bytes.length;
    this.#pieces = at < bytes.length ? [bytes.subarray(at)] : [];
    // The statement's promise settles after this, so the feed has not ended yet.
    if (rowCount > 0) this.#feed?.addBlock({ bytes: bytes.subarray(0, at), rowCount });
  }
}
