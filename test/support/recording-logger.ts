import type { Logger } from "../../src/base/logger.ts";

export function recordingLogger(): Logger & { lines: { level: string; message: string; [field: string]: unknown }[] } {
  const lines = [];
  const at = (level) => (fields, message) => void lines.push({ ...fields, level, message });
  return { lines, debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
