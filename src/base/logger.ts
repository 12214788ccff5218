import { messageOf } from "./errors.ts";

type LogLine = (fields: Record<string, unknown>, message: string) => void;

/** Structured logging. An error goes in the field `err`. */
export interface Logger {
  readonly debug: LogLine;
  readonly info: LogLine;
  readonly warn: LogLine;
  readonly error: LogLine;
}

/** A logger for a place that shows only text: each message, with the words of its error. */
export function textLogger(write: (level: keyof Logger, text: string) => void): Logger {
  const line =
    (level: keyof Logger): LogLine =>
    ({ err }, message) =>
      write(
        level,
        err === undefined || message.includes(messageOf(err))
          ? message
          : `${message.replace(/\.$/, "")}: ${messageOf(err)}`,
      );
  return { debug: line("debug"), info: line("info"), warn: line("warn"), error: line("error") };
}
