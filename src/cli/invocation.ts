import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Quotes `word` for a shell, if it needs that. */
export function shellWord(word: string): string {
  if (process.platform === "win32") return /^[\w.:\\/-]+$/.test(word) ? word : `"${word}"`;
  return /^[\w.:/@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * What to type in another terminal, in any folder, to run the program at `mainPath`.
 * Never `npx korvet`, which can fetch somebody else's package of that name.
 */
export function invocation(mainPath: string, searchPath = ""): string {
  const main = realpathSync(mainPath);
  const onPath = searchPath
    .split(delimiter)
    // npm adds these folders for the length of one script; the user's shell lacks them.
    .filter((folder) => !folder.includes("node_modules"))
    .map((folder) => join(folder, "korvet"))
    .find((command) => existsSync(command));
  return onPath !== undefined && realpathSync(onPath) === main ? "korvet" : `node ${shellWord(main)}`;
}
