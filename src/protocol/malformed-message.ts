/** Bytes that are not a valid message, or that pass a limit. Decoding throws nothing else. */
export class MalformedMessage extends Error {
  override readonly name = "MalformedMessage";
  /** Where decoding stopped, such as `FetchRequest.topics.partitions`. */
  readonly field: string;

  constructor(field: string, problem: string) {
    super(`${field} ${problem}`);
    this.field = field;
  }
}
