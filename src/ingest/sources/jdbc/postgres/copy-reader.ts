import type { Duplex } from "node:stream";
import { assert } from "../../../../base/assert.ts";
import { type CsvBlock, CsvFeed, MAX_ROW_BYTES, rowTooLarge } from "../csv-feed.ts";

const COPY_DATA = 0x64;
/** A message's type and length. The length counts itself. */
const HEADER_BYTES = 5;

/**
 * Takes the rows of a COPY off the socket, and passes all other messages on to the driver. Each row is a message of its
 * own, and the driver would make several objects of each, which costs as much as PostgreSQL takes to send it.
 */
export class CopyReader {
  readonly #socket: Duplex;
  readonly #toDriver: (bytes: Buffer) => void;
  #feed: CsvFeed | undefined;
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
  read(copying: Promise<unknown>): AsyncIterable<CsvBlock> {
    const feed = new CsvFeed(this.#socket);
    this.#feed = feed;
    void copying
      .then(
        () => feed.end(),
        (error: Error) => feed.fail(error),
      )
      .finally(() => this.#socket.resume());
    return feed.blocks;
  }

  #receive(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#missingBytes -= piece.length;
    if (this.#missingBytes > 0) return;
    const bytes = this.#pieces.length === 1 ? piece : Buffer.concat(this.#pieces);
    let [at, rowBytes, rowCount] = [0, 0, 0];
    this.#missingBytes = 0;
    while (at + HEADER_BYTES <= bytes.length) {
      const end = at + 1 + bytes.readUInt32BE(at + 1);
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
      if (isRow) {
        // The rows close up in place, over their headers.
        bytes.copyWithin(rowBytes, at + HEADER_BYTES, end);
        rowBytes += end - at - HEADER_BYTES;
        rowCount++;
      } else this.#toDriver(Buffer.from(bytes.subarray(at, end)));
      at = end;
    }
    this.#pieces = at < bytes.length ? [bytes.subarray(at)] : [];
    // The statement's promise settles after this, so the feed has not ended yet.
    if (rowCount > 0) this.#feed?.addBlock({ bytes: bytes.subarray(0, rowBytes), rowCount });
  }
}
