// Lets a SELECT refuse a value, so that whoever runs it later gets a UserError.
import { messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import { quoteText } from "./duck-text.ts";

const MARK = "\u001fkorvet\u001f";

/** An expression that fails wherever it is evaluated. `problemSql` must not be NULL there. */
export function refusalSql(problemSql: string, fix: string): string {
  return `error(${quoteText(MARK)} || ${problemSql} || ${quoteText(MARK + fix + MARK)})`;
}

/** The UserError that a `refusalSql` raised, or else the error as it is. */
export function asRefusal(error: unknown): unknown {
  const [kind, problem, fix] = messageOf(error).split(MARK);
  const isRefusal = kind?.endsWith("Invalid Input Error: ") && problem !== undefined && fix !== undefined;
  return isRefusal ? new UserError(problem, fix) : error;
}
