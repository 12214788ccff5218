import { readFileSync } from "node:fs";
import type { Command } from "./resp.ts";

type Script = (keys: readonly string[], args: readonly (string | number)[]) => Command;

function textOf(name: string): string {
  return readFileSync(new URL(`lua/${name}.lua`, import.meta.url), "utf8");
}

// Each call carries its text. EVALSHA would save a kilobyte, but a retry after NOSCRIPT can overtake other calls.
function script(name: string): Script {
  const text = textOf(name);
  return (keys, args) => ["EVAL", text, String(keys.length), ...keys, ...args.map(String)];
}

/** Each file's head gives its keys, arguments and results. */
export const scripts = {
  enter: script("enter"),
  mark: script("mark"),
  deniedCommands: script("denied-commands"),
  renewLease: script("renew-lease"),
  liveLeases: script("live-leases"),
  releaseLease: script("release-lease"),
  claimTable: script("claim-table"),
  commit: script("commit"),
  createLog: script("create-log"),
  claimLog: script("claim-log"),
  measure: script("measure"),
  appendWhenFull: script("append-when-full"),
  roll: script("roll"),
  trim: script("trim"),
  stage: script("stage"),
  unstage: script("unstage"),
  replace: script("replace"),
  deleteLog: script("delete-log"),
};

const PULSE = textOf("pulse");

/** The same script or read, as a script that first sends the replicas a write. Its first key is a hash, or absent. */
export function withPulse(command: Command): Command {
  const [name, text, ...rest] = command;
  if (name === "EVAL") return [name, PULSE + String(text).replace(/^#!.*/, ""), ...rest];
  return ["EVAL", `${PULSE}return redis.call(unpack(ARGV))`, "1", keyOf(command), ...command];
}

/** The key that decides which shard runs a command. */
export function keyOf(command: Command): string {
  return String(command[command[0] === "EVAL" ? 3 : 1]);
}
