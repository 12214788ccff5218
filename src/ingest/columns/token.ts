/** A short text that is matched or written for every record, kept in the form in which that goes four bytes at a time. */
export class Token {
  readonly sizeBytes: number;
  /** Little-endian. The last is filled up with zeros. */
  readonly words: readonly number[];
  /** The bits of the last word that count. */
  readonly #lastMask: number;

  /** `text` is not empty. */
  constructor(text: string) {
    this.sizeBytes = Buffer.byteLength(text);
    const padded = Buffer.alloc(Math.ceil(this.sizeBytes / 4) * 4);
    padded.write(text);
    this.words = Array.from({ length: padded.length / 4 }, (_, index) => padded.readInt32LE(4 * index));
    this.#lastMask = (-1 >>> (8 * (padded.length - this.sizeBytes))) | 0;
  }

  /** Stops at the first four bytes that differ. */
  isAt(view: DataView, at: number): boolean {
    const { words } = this;
    const last = words.length - 1;
    for (let index = 0; index < last; index++) if (view.getInt32(at + 4 * index, true) !== words[index]) return false;
    return (view.getInt32(at + 4 * last, true) & this.#lastMask) === words[last];
  }
}
