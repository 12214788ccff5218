import { hash, randomInt } from "node:crypto";
import { MIB } from "../../base/units.ts";

const HASH_WORDS = 4;
const SLOT_BYTES = HASH_WORDS * Int32Array.BYTES_PER_ELEMENT + Float64Array.BYTES_PER_ELEMENT;
const MAX_LOAD = 0.75;

/** As many as fit in 16 MiB. */
export const MAX_KEYS = Math.floor(Math.floor((16 * MIB) / SLOT_BYTES) * MAX_LOAD);

/**
 * The latest offset of each key, in a table of fixed size. A key is known by the first 128 bits of its SHA-256: two keys
 * with one hash would lose a record, and for MD5 or a fast hash such pairs can be made.
 */
export class KeyMap {
  readonly #hashes: Int32Array;
  /** The offset + 1, or 0 in a free slot. */
  readonly #ends: Float64Array;
  /** The hash of the key in hand. */
  readonly #sought = new Int32Array(HASH_WORDS);
  readonly #soughtBytes = Buffer.from(this.#sought.buffer);
  /** Keeps chosen keys from crowding one stretch of slots. */
  readonly #salt = randomInt(2 ** 32) | 1;
  readonly #maxKeys: number;
  #keyCount = 0;

  constructor(maxKeys: number) {
    const slotCount = Math.ceil(maxKeys / MAX_LOAD);
    this.#maxKeys = maxKeys;
    this.#hashes = new Int32Array(slotCount * HASH_WORDS);
    this.#ends = new Float64Array(slotCount);
  }

  /** Returns false, and changes nothing, if the key is new and the map is full. */
  put(key: Buffer, offset: number): boolean {
    const slot = this.#slotOf(key);
    if (this.#ends[slot] === 0) {
      if (this.#keyCount === this.#maxKeys) return false;
      this.#keyCount++;
      this.#hashes.set(this.#sought, slot * HASH_WORDS);
    }
    this.#ends[slot] = offset + 1;
    return true;
  }

  /** -1 for an unknown key. */
  get(key: Buffer): number {
    return (this.#ends[this.#slotOf(key)] ?? 0) - 1;
  }

  clear(): void {
    this.#ends.fill(0);
    this.#keyCount = 0;
  }

  /** The slot that holds the key, or else the free one where it belongs. */
  #slotOf(key: Buffer): number {
    // A digest costs less as a string than as a buffer.
    this.#soughtBytes.write(hash("sha256", key, "binary"), "binary");
    const sought = this.#sought;
    const ends = this.#ends;
    let slot = (((sought[0] ?? 0) + Math.imul(sought[1] ?? 0, this.#salt)) >>> 0) % ends.length;
    for (; ends[slot] !== 0; slot = (slot + 1) % ends.length) {
      let word = 0;
      while (word < HASH_WORDS && this.#hashes[slot * HASH_WORDS + word] === sought[word]) word++;
      if (word === HASH_WORDS) break;
    }
    return slot;
  }
}
