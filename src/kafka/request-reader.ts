import type { Socket } from "node:net";
import { present } from "../base/assert.ts";
import { KIB } from "../base/units.ts";

/** What a connection may buffer without the memory budget's leave. */
export const READ_AHEAD_BYTES = 64 * KIB;

/** Takes bytes from a socket as they are asked for. When nobody asks, the socket is paused and TCP holds the sender. */
export class RequestReader {
  readonly #socket: Socket;
  readonly #chunks: Buffer[] = [];
  #bufferedBytes = 0;
  #hasEnded = false;
  #wake: (() => void) | undefined;

  constructor(socket: Socket, onEnd: () => void) {
    this.#socket = socket;
    socket.on("data", (chunk: Buffer) => {
      this.#chunks.push(chunk);
      this.#bufferedBytes += chunk.length;
      if (!this.#wake && this.#bufferedBytes >= READ_AHEAD_BYTES) socket.pause();
      this.#signal();
    });
    const end = (): void => {
      this.#hasEnded = true;
      this.#signal();
      onEnd();
    };
    socket.once("end", end).once("close", end);
  }

  /** The next `sizeBytes`, left in place; nothing if the input ends first. For a few bytes only. */
  async peek(sizeBytes: number): Promise<Buffer | undefined> {
    while (this.#bufferedBytes < sizeBytes) if (!(await this.#more())) return undefined;
    const first = present(this.#chunks[0], "a chunk");
    return first.length >= sizeBytes ? first : Buffer.concat(this.#chunks, sizeBytes);
  }

  /** The next `sizeBytes`; nothing if the input ends first. `onProgress` hears of each piece that it had to wait for. */
  async take(sizeBytes: number, onProgress?: (bytes: number) => void): Promise<Buffer | undefined> {
    if ((this.#chunks[0]?.length ?? 0) >= sizeBytes) return this.#shift(sizeBytes);
    const bytes = Buffer.allocUnsafe(sizeBytes);
    for (let filled = 0; filled < sizeBytes; ) {
      if (this.#bufferedBytes === 0) {
        if (!(await this.#more())) return undefined;
        onProgress?.(this.#bufferedBytes);
      }
      filled += this.#shift(sizeBytes - filled).copy(bytes, filled);
    }
    return bytes;
  }

  /** Up to `maxBytes` of the first chunk. */
  #shift(maxBytes: number): Buffer {
    const chunk = present(this.#chunks[0], "a chunk");
    if (chunk.length <= maxBytes) this.#chunks.shift();
    else this.#chunks[0] = chunk.subarray(maxBytes);
    this.#bufferedBytes -= Math.min(chunk.length, maxBytes);
    return chunk.length <= maxBytes ? chunk : chunk.subarray(0, maxBytes);
  }

  /** Waits for another chunk, and says whether one came. */
  async #more(): Promise<boolean> {
    if (this.#hasEnded) return false;
    const before = this.#bufferedBytes;
    await new Promise<void>((wake) => {
      this.#wake = wake;
      this.#socket.resume();
    });
    return this.#bufferedBytes > before;
  }

  #signal(): void {
    this.#wake?.();
    this.#wake = undefined;
  }
}
