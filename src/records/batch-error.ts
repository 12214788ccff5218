/** Kafka's names for what can be wrong with a batch. */
export type BatchErrorName =
  "CORRUPT_MESSAGE" | "INVALID_RECORD" | "INVALID_TIMESTAMP" | "MESSAGE_TOO_LARGE" | "UNSUPPORTED_COMPRESSION_TYPE";

/** A record that breaks a rule of its topic (KIP-467). */
export interface RecordFault {
  readonly index: number;
  readonly error: "INVALID_RECORD" | "INVALID_TIMESTAMP";
  readonly message: string;
}

/** Bytes that are not an acceptable record batch. */
export class BatchError extends Error {
  override readonly name = "BatchError";
  readonly error: BatchErrorName;

  constructor(error: BatchErrorName, message: string, options?: ErrorOptions) {
    super(message, options);
    this.error = error;
  }
}
