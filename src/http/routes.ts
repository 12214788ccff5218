// What every group of routes under /api is made of.
import type { Context } from "hono";
import { Hono } from "hono/tiny";
import * as z from "zod/mini";
import type { TokenAdmission } from "../auth/logins.ts";
import { type Caller, requireAdmin } from "../base/caller.ts";
import { UserError } from "../base/user-error.ts";

/** The app sets `caller` before a route runs, and writes each `PERMISSION_DENIED` that a route throws to the audit log. */
export type ApiEnv = {
  Variables: {
    caller: Caller;
    /** How the caller logged in. Missing for a call from within the server. */
    login?: TokenAdmission;
  };
};
export type Routes = Hono<ApiEnv>;

export const newRoutes = (): Routes => new Hono<ApiEnv>();

/** The request's caller, who must be an admin. */
export function adminOf({ var: { caller } }: Context<ApiEnv>, deed: string): Caller {
  requireAdmin(caller, deed);
  return caller;
}

/** A switch in the query. Python's clients spell it `True`. */
export const flag = ({ req }: Context, name: string): boolean => req.query(name)?.toLowerCase() === "true";

/** The request's JSON. An error names the field, and never quotes a value. */
export async function bodyOf<T>(context: Context, schema: z.ZodMiniType<T>): Promise<T> {
  const json: unknown = await context.req.json().catch((cause: unknown) => {
    throw cause instanceof SyntaxError ? new UserError("The request is not JSON.", "Send a JSON object.") : cause;
  });
  const { data, error } = z.safeParse(schema, json);
  if (error === undefined) return data;
  throw new UserError(problemIn(error.issues[0]), "Compare it with the API's reference.");
}

function problemIn(issue: z.core.$ZodIssue | undefined): string {
  if (issue?.code === "unrecognized_keys") return `The field ${issue.keys[0]?.slice(0, 100)} is not known.`;
  const field = issue?.path.join(".");
  return field ? `The field ${field} is missing or not valid.` : "The request does not have the fields needed.";
}
