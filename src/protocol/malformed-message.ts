/** Bytes that are not a valid message, or that pass a limit. Decoding throws nothing else. */
export class MalformedMessage extends Error {
  override readonly name = "MalformedMessage";

  /** `field` is where decoding stopped, such as `FetchRequest.topics.partitions`. */
  constructor(field: string, problem: string) {
    super(`${field} ${problem}`);
  }
}
