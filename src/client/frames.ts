const SIZE_BYTES = 4;

/** Cuts a socket's chunks into size-prefixed frames, copying each byte once. */
export class Frames {
  readonly #roomFor: (sizeBytes: number) => Buffer | undefined;
  readonly #onFrame: (frame: Buffer) => void;
  readonly #prefix = Buffer.alloc(SIZE_BYTES);
  /** The prefix, or the frame that it announced. */
  #filling: Buffer | undefined = this.#prefix;
  #filledBytes = 0;

  /** `roomFor` gives a buffer of the size that a prefix says, or none to have all further bytes ignored. */
  constructor(roomFor: (sizeBytes: number) => Buffer | undefined, onFrame: (frame: Buffer) => void) {
    this.#roomFor = roomFor;
    this.#onFrame = onFrame;
  }

  receive(chunk: Buffer): void {
    for (let at = 0, filling = this.#filling; filling && at < chunk.length; filling = this.#filling) {
      const copiedBytes = chunk.copy(filling, this.#filledBytes, at);
      at += copiedBytes;
      this.#filledBytes += copiedBytes;
      if (this.#filledBytes < filling.length) return;
      this.#filledBytes = 0;
      const isPrefix = filling === this.#prefix;
      this.#filling = isPrefix ? this.#roomFor(filling.readInt32BE()) : this.#prefix;
      if (!isPrefix) this.#onFrame(filling);
    }
  }
}
