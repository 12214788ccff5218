type LogLine = (fields: Record<string, unknown>, message: string) => void;

/** Structured logging. An error goes in the field `err`. */
export interface Logger {
  readonly debug: LogLine;
  readonly info: LogLine;
  readonly warn: LogLine;
  readonly error: LogLine;
}
