import { UserError } from "../../base/user-error.ts";

// biome-ignore lint/suspicious/noTemplateCurlyInString: this is how the user writes them
const FORMS = "${NAME} or ${NAME:-default}; $${ stands for ${ itself";
const VARIABLE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-([^}]*))?\})?/g;

export type Variables = (name: string) => string | undefined;

/** The variables that a pipeline file may ask for. */
export function variablesIn(text: string): string[] {
  return [...new Set([...text.matchAll(VARIABLE)].flatMap(([, name]) => name ?? []))];
}

/** As in a shell, a default also stands in for a variable that is empty. */
export function filledIn(typed: string, variable: Variables, place: string): string {
  return typed.replace(VARIABLE, (match, name?: string, fallback?: string) => {
    if (match.startsWith("$$")) return match.slice(1);
    if (name === undefined) throw new UserError(`${place}: a variable is malformed.`, `Write ${FORMS}.`);
    const value = variable(name) || (fallback ?? variable(name));
    if (value !== undefined) return value;
    throw new UserError(`${place}: the variable ${name} is not set.`, `Set it in the environment: export ${name}=...`);
  });
}
