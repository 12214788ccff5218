// The parent's end of a child process that has an IPC channel and a pipe for stderr.
import type { ChildProcess, Serializable } from "node:child_process";

const KEPT_STDERR_CHARS = 2000;

/** Gives a function that tells the last of what the child has written there. */
export function stderrTail(child: ChildProcess): () => string {
  let tail = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (tail = (tail + text).slice(-KEPT_STDERR_CHARS)));
  return () => tail;
}

/** A message to a process that has died is dropped: its death is reported by itself. */
export function sendTo(child: ChildProcess | undefined, message: Serializable): void {
  if (child?.connected) child.send(message, () => {});
}
