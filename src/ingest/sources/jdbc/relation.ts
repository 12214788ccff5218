// What a pipeline reads from: a table, or any other text that may follow FROM.

export interface NamePart {
  readonly text: string;
  readonly isQuoted: boolean;
}

/** A name that may be qualified. */
export interface SqlName {
  /** As the user typed it. */
  readonly typed: string;
  readonly qualifiers: readonly NamePart[];
  readonly last: NamePart;
}

export interface Relation {
  /** Where errors about it are reported. */
  readonly option: "dbtable" | "query" | "tables";
  /** Set if `from` is only a name. */
  readonly name: SqlName | undefined;
  readonly from: string;
  /** What comes before SELECT: `prepareQuery` and a line break, or nothing. */
  readonly prefix: string;
}

const PART = /\s*(?:"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|\[((?:[^\]]|\]\])+)\]|([\p{L}\p{N}_$#]+))\s*(\.|$)/guy;

/** Reads a dotted name, whose parts may have the quotes of any dialect. */
export function parseName(typed: string): SqlName | undefined {
  const matches = [...typed.matchAll(PART)];
  const qualifiers = matches.map(([, double, backtick, bracket, bare]) => ({
    text:
      bare ?? double?.replaceAll('""', '"') ?? backtick?.replaceAll("``", "`") ?? bracket?.replaceAll("]]", "]") ?? "",
    isQuoted: bare === undefined,
  }));
  const last = qualifiers.pop();
  return last && matches.at(-1)?.[5] === "" ? { typed: typed.trim(), qualifiers, last } : undefined;
}

export function relationOf(option: Relation["option"], typed: string, prepareQuery: string | undefined): Relation {
  const text = typed.trim().replace(/;$/, "");
  const prefix = prepareQuery ? `${prepareQuery}\n` : "";
  const name = option === "query" ? undefined : parseName(text);
  if (name) return { option, name, from: name.typed, prefix };
  // The line break ends a comment on the last line.
  const needsParentheses = option === "query" || /^(select|with)\s/i.test(text);
  return { option, name, from: needsParentheses ? `(${text}\n) korvet_query` : `${text}\n`, prefix };
}

/** A statement with all the columns and no rows. */
export const probeSql = ({ prefix, from }: Relation): string => `${prefix}SELECT * FROM ${from} WHERE 1 = 0`;
