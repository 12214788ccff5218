import { ApiError } from "../base/api-error.ts";
import { fullName, nameParts, type TableName } from "../base/table-name.ts";
import { UserError } from "../base/user-error.ts";
import { described, type EntryType, METASTORE, NOUNS, type Securable } from "./privileges.ts";

const FORMS: Readonly<Record<EntryType, string>> = {
  catalog: "catalog",
  schema: "catalog.schema",
  table: "catalog.schema.table",
  credential: "name",
  external_location: "name",
};

/** Reads a full name, given whole or in its parts. */
export function named<Type extends EntryType>(type: Type, ...texts: string[]): Securable<Type> {
  const parts = nameParts(texts.join("."));
  if (parts?.length === FORMS[type].split(".").length) return { type, name: parts.join(".") };
  throw new UserError(
    `The name of the ${NOUNS[type]} is missing or not valid.`,
    `Its form is ${FORMS[type]}. Each part starts with a letter or digit, and has up to 255 letters, digits, underscores and dashes.`,
  );
}

export const tableNamed = (name: TableName): Securable<"table"> => named("table", fullName(name));

export type Namespace = Securable<"catalog" | "schema">;

/** The catalog and the schema around something, outermost first. */
export function namespacesAround({ name }: Securable): Namespace[] {
  const [first, last] = [name.indexOf("."), name.lastIndexOf(".")];
  if (first < 0) return [];
  const catalog: Namespace = { type: "catalog", name: name.slice(0, first) };
  return first === last ? [catalog] : [catalog, { type: "schema", name: name.slice(0, last) }];
}

export const lineageOf = (on: Securable): Securable[] => [...namespacesAround(on), on];

export const parentOf = (on: Securable): Securable => namespacesAround(on).at(-1) ?? METASTORE;

export const isInside = (parent: Securable, { name }: Securable): boolean => name.startsWith(`${parent.name}.`);

export function notFound(on: Securable): ApiError {
  const fix = `korvet sql "SHOW ${NOUNS[on.type].toUpperCase()}S" lists them.`;
  return new ApiError(`${on.type.toUpperCase()}_NOT_FOUND`, `There is no ${described(on)}.`, fix);
}

export function alreadyThere(on: Securable): ApiError {
  const code = `${on.type.toUpperCase()}_ALREADY_EXISTS`;
  return new ApiError(code, `The ${described(on)} exists already.`, "Choose another name, or drop it first.");
}
