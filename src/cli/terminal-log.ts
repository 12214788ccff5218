import { type Logger, textLogger } from "../base/logger.ts";
import { printable } from "./printable.ts";

const CLEAR_LINE = "\r\u001b[2K";

/** Writes to stderr, in place of a progress line if one is showing. */
export function tell(text: string): void {
  const lines = text.split("\n").map(printable).join("\n");
  process.stderr.write(`${process.stderr.isTTY ? CLEAR_LINE : ""}${lines}\n`);
}

const PREFIXES = { info: "", warn: "Warning: ", error: "Error: " };

/** A log for a person at a terminal. */
export const terminalLog: Logger = textLogger((level, text) => {
  if (level !== "debug") tell(PREFIXES[level] + text);
});

/** Keeps one line up to date on a terminal, and elsewhere prints it now and then. Returns the way to stop. */
export function showProgress(line: () => string): () => void {
  const { isTTY } = process.stderr;
  const draw = (): unknown => process.stderr.write(CLEAR_LINE + line().slice(0, (process.stderr.columns || 80) - 1));
  const timer = isTTY ? setInterval(draw, 250) : setInterval(() => tell(line()), 10_000);
  return () => {
    clearInterval(timer);
    if (isTTY) process.stderr.write(CLEAR_LINE);
  };
}
