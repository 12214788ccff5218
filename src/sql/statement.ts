// Tells the statements about the catalog, which are parsed here, from queries, which DuckDB parses.
import { DEFAULT_CATALOG, DEFAULT_SCHEMA, nameParts, type TableName } from "../base/table-name.ts";
import { MIB } from "../base/units.ts";
import { UserError } from "../base/user-error.ts";
import { addressOf, dottedAt, type TableAddress } from "./table-address.ts";
import { is, placeOf, type Token, tokenize } from "./tokens.ts";

export type Statement =
  | { readonly kind: "query"; readonly tokens: readonly Token[] }
  | { readonly kind: "show-catalogs" }
  | { readonly kind: "show-schemas"; readonly catalog: string }
  | { readonly kind: "show-tables"; readonly catalog: string; readonly schema: string }
  | { readonly kind: "describe"; readonly table: TableAddress }
  | { readonly kind: "drop-table"; readonly name: TableName; readonly ifExists: boolean };

export const MAX_STATEMENT_BYTES = MIB;

const WHAT_RUNS =
  "Use SELECT, WITH, FROM, VALUES, SUMMARIZE, SHOW, DESCRIBE or DROP TABLE. `korvet ingest` writes to tables, and --csv or --json saves a result.";

const QUERY_STARTS = ["SELECT", "WITH", "FROM", "VALUES", "SUMMARIZE", "PIVOT", "UNPIVOT", "TABLE", "("];
const WRITES = (
  "ALTER ATTACH CALL CHECKPOINT COPY CREATE DELETE DETACH EXPORT IMPORT INSERT INSTALL LOAD MERGE OPTIMIZE PRAGMA " +
  "RESET RESTORE SET TRUNCATE UPDATE USE VACUUM"
).split(" ");

export function parseStatement(text: string): Statement {
  if (Buffer.byteLength(text) > MAX_STATEMENT_BYTES) {
    throw new UserError(
      "The statement is longer than 1 MiB.",
      "Put long lists in a CSV file, and join it by its path.",
    );
  }
  const tokens = tokenize(text);
  while (is(tokens.at(-1), ";")) tokens.pop();
  const [first] = tokens;
  if (!first) throw new UserError("The statement is empty.", 'Give one, such as "SHOW TABLES".');
  const separator = tokens.find((token) => is(token, ";"));
  if (separator) {
    throw new UserError(`More follows the semicolon at ${placeOf(separator)}.`, "Run one statement at a time.");
  }

  if (is(first, ...QUERY_STARTS)) return { kind: "query", tokens };
  if (is(first, "SHOW")) return show(tokens);
  if (is(first, "DESCRIBE", "DESC")) return describe(tokens);
  if (is(first, "DROP")) return drop(tokens);
  if (is(first, ...WRITES)) throw notReadOnly(first.value.toUpperCase());
  throw new UserError(`Korvet has no statement that starts with ${first.sql}.`, WHAT_RUNS);
}

export function notReadOnly(what: string): UserError {
  return new UserError(`${what} is refused: a query can only read.`, WHAT_RUNS);
}

function show(tokens: readonly Token[]): Statement {
  const words = new Words(tokens, "SHOW CATALOGS, SHOW SCHEMAS [IN catalog] or SHOW TABLES [IN catalog.schema]");
  const scope = (maxParts: number): string[] => {
    const dotted = words.take("IN", "FROM") ? words.dotted() : undefined;
    words.end();
    const parts = dotted ? nameParts(dotted.map(({ value }) => value).join(".")) : [];
    if (!parts || parts.length > maxParts) throw words.error(dotted?.[0]);
    return parts.reverse();
  };
  if (words.take("SCHEMAS", "DATABASES")) return { kind: "show-schemas", catalog: scope(1)[0] ?? DEFAULT_CATALOG };
  if (words.take("TABLES")) {
    const [schema = DEFAULT_SCHEMA, catalog = DEFAULT_CATALOG] = scope(2);
    return { kind: "show-tables", catalog, schema };
  }
  words.expect("CATALOGS");
  words.end();
  return { kind: "show-catalogs" };
}

function describe(tokens: readonly Token[]): Statement {
  if (!is(tokens[1], "TABLE") && is(tokens[1], ...QUERY_STARTS)) return { kind: "query", tokens };
  const words = new Words(tokens, "DESCRIBE [TABLE] [EXTENDED | DETAIL] name, or delta.'path' for the name");
  words.takeBeforeName("TABLE");
  words.takeBeforeName("EXTENDED", "DETAIL", "FORMATTED");
  const parts = words.dotted();
  words.end();
  return { kind: "describe", table: addressOf(parts) };
}

function drop(tokens: readonly Token[]): Statement {
  const words = new Words(tokens, "DROP TABLE [IF EXISTS] name");
  words.expect("TABLE");
  const ifExists = words.takeBeforeName("IF");
  if (ifExists) words.expect("EXISTS");
  const table = addressOf(words.dotted());
  words.end();
  if (table.kind === "name") return { kind: "drop-table", name: table.name, ifExists };
  throw new UserError(
    "A table is dropped by its name, never by its path.",
    "SHOW TABLES lists the names. To be rid of a table that has none, delete its folder.",
  );
}

/** Reads a statement from its second token on. */
class Words {
  readonly #tokens: readonly Token[];
  readonly #form: string;
  #index = 1;

  constructor(tokens: readonly Token[], form: string) {
    this.#tokens = tokens;
    this.#form = form;
  }

  take(...keywords: string[]): boolean {
    const found = is(this.#tokens[this.#index], ...keywords);
    if (found) this.#index++;
    return found;
  }

  /** Leaves a keyword that is itself the name, as in DESCRIBE detail. */
  takeBeforeName(...keywords: string[]): boolean {
    const after = this.#tokens[this.#index + 1];
    return after !== undefined && after.kind !== "symbol" && this.take(...keywords);
  }

  expect(keyword: string): void {
    if (!this.take(keyword)) throw this.error();
  }

  dotted(): Token[] {
    const { parts, end } = dottedAt(this.#tokens, this.#index);
    if (parts.length === 0) throw this.error();
    this.#index = end;
    return parts;
  }

  end(): void {
    if (this.#index < this.#tokens.length) throw this.error();
  }

  error(token = this.#tokens[this.#index]): UserError {
    return syntaxError(token, `Write ${this.#form}.`);
  }
}

/** With no token, it is at the statement's end. */
export function syntaxError(token: Token | undefined, fix: string): UserError {
  const problem = token
    ? `Syntax error at ${token.sql.slice(0, 60)} (${placeOf(token)}).`
    : "The statement ends too soon.";
  return new UserError(problem, is(token, "-") ? `${fix} A name with a dash needs double quotes.` : fix);
}
