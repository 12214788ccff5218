// ZeroMQ's base 85, in which the log spells the ids of deletion vectors and the inline ones.
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const POWERS = [85 ** 4, 85 ** 3, 85 ** 2, 85, 1];

/** Takes a multiple of four bytes. */
export function toZ85(bytes: Buffer): string {
  const words = Array.from({ length: bytes.length / 4 }, (_, index) => bytes.readUInt32BE(index * 4));
  return words.flatMap((word) => POWERS.map((power) => DIGITS.charAt(Math.floor(word / power) % 85))).join("");
}

export function fromZ85(text: string): Buffer {
  const bytes = Buffer.alloc(Math.floor(text.length / 5) * 4);
  for (let index = 0; index < bytes.length / 4; index++) {
    const word = POWERS.reduce((sum, power, digit) => sum + power * DIGITS.indexOf(text.charAt(index * 5 + digit)), 0);
    bytes.writeUInt32BE(word >>> 0, index * 4);
  }
  return bytes;
}
