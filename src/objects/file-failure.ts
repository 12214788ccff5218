import { codeOf, messageOf } from "../base/errors.ts";
import { ObjectError } from "./object-store.ts";

/** What a person must do about a system error. Any other, such as a full disk, may pass. */
const FIXES: Readonly<Record<string, string>> = {
  EACCES: "Give the user that runs Korvet the right to read and write there.",
  EPERM: "Use a folder that Korvet may write, on a file system with hard links.",
  ENOTSUP: "Use a file system with hard links.",
  ENOSYS: "Use a file system with hard links.",
  EROFS: "Use a folder that is not read-only.",
  ENOTDIR: "A file lies where a folder is needed: move it, or use another path.",
  EEXIST: "A file lies where a folder is needed: move it, or use another path.",
  EISDIR: "A folder lies where a file is needed: move it, or use another path.",
  ENAMETOOLONG: "Use shorter names.",
  ELOOP: "Remove the loop of symbolic links.",
};

export function fileFailure(verb: string, path: string, cause: unknown): ObjectError {
  const fix = FIXES[String(codeOf(cause))];
  const problem = `Cannot ${verb} ${path}: ${messageOf(cause)}.`;
  if (fix) return new ObjectError("refused", `${problem} ${fix}`, { cause });
  return new ObjectError(cause instanceof RangeError ? "refused" : "unavailable", problem, { cause });
}
