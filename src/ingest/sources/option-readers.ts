// Ways of reading options that several sources share.
import { UserError } from "../../base/user-error.ts";
import { parseDdl } from "../../delta/ddl.ts";
import type { StructType } from "../../delta/schema.ts";
import type { Options } from "../options.ts";

/** Which of an option's names the pipeline uses. */
export function spelling(options: Options, usual: string, ...others: string[]): string {
  const [name = usual, second] = [usual, ...others].filter((each) => options.value(each) !== undefined);
  if (second !== undefined) throw options.error(second, `${second} and ${name} are one option.`, "Remove one.");
  return name;
}

/** Gives the option's file and line to a UserError from `read`. */
export function atOption<T>(options: Options, name: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw cause instanceof UserError ? options.error(name, cause.message, cause.fix, { cause }) : cause;
  }
}

export function schemaOf(options: Options, name: string): StructType | undefined {
  const ddl = options.text(name);
  return ddl === undefined ? undefined : atOption(options, name, () => parseDdl(ddl));
}

/** An option as a message tells the user to type it. */
export const advice = (option: string, value: string | number | boolean): string =>
  `"${option}: ${value === "" ? "''" : value}"`;
