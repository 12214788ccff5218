import { messageOf } from "../../base/errors.ts";
import { UserError } from "../../base/user-error.ts";
import type { Duck } from "../../delta/duck.ts";
import { shownPaths } from "./file-reader.ts";

const FIXES: readonly (readonly [RegExp, string])[] = [
  [
    /^Binder Error: .*(Referenced column|does not have a column named|Could not find key)/,
    "DESCRIBE lists a table's columns. Text goes in single quotes, as double quotes make a name.",
  ],
  [
    /Error when sniffing|CSV Error on Line/,
    "Check that it is UTF-8, with one kind of line end and as many fields in each row. read_files takes sep, skip, encoding and null_padding.",
  ],
  [/Malformed JSON in file/, "Make it standard JSON, with no comments or other text around it."],
  [/Invalid named parameter/, "The options are DuckDB's, such as header, sep, skip, columns, types and all_varchar."],
  [/^Conversion Error/, "TRY_CAST gives NULL for a value that does not convert."],
  [/^Out of Memory Error/, "Have the query hold less at once, or raise KORVET_PIPELINES_MEMORY_BYTES where it runs."],
  [
    /^IO Error|parquet|magic bytes|TProtocolException/i,
    "Check that the file is there and whole, and that the temporary folder has room.",
  ],
];

/** DuckDB's complaint about a query, without what it says of the SQL and the files that stand behind the query. */
export function queryFailure(error: unknown, duck: Duck): unknown {
  const message = messageOf(error).replace(/^Failed to [a-z ]+: /, "");
  if (error instanceof UserError || !/^[A-Z][\w ]* Error: /.test(message)) return error;
  const fix = FIXES.find(([pattern]) => pattern.test(message))?.[1] ?? "Correct the query, which is in DuckDB's SQL.";
  const [said = ""] = message
    .replace(/^[\w ]*? Error: /, "")
    .split(/\n\n|\n\tCandidate functions|\nCandidates:|\nThe search space/);
  const problem = shownPaths(said, duck)
    .split(duck.scratch.path)
    .map((part, index) => (index === 0 ? part : part.replace(/^[\w/.-]*/, "(a temporary file)")))
    .join("")
    .replace(/\s*\n\s*/g, " ");
  return new UserError(problem, fix, { cause: error });
}
