// Passwords and tokens, which a user manages for itself and an admin for anyone.

import type { Context } from "hono";
import * as z from "zod/mini";
import type { LoginThrottle } from "../auth/directory.ts";
import type { TokenAdmission } from "../auth/logins.ts";
import { foldName } from "../auth/names.ts";
import { isToken, type TokenRecord } from "../auth/tokens.ts";
import type { Users } from "../auth/users.ts";
import { ApiError } from "../base/api-error.ts";
import type { Caller } from "../base/caller.ts";
import { requireAdmin } from "../base/caller.ts";
import type { Clock } from "../base/clock.ts";
import { UserError } from "../base/user-error.ts";
import { type ApiEnv, adminOf, bodyOf, newRoutes, type Routes } from "./routes.ts";
import type { TokenReport } from "./shapes/users.ts";

const MAX_LIFETIME_SECONDS = 100 * 366 * 24 * 3600;

// Strict, so that a misspelt field cannot leave a token without its expiry.
export const newPassword = z.strictObject({ password: z.string(), oldPassword: z.optional(z.string()) });
export const newToken = z.strictObject({
  comment: z.optional(z.string().check(z.maxLength(200))),
  lifetimeSeconds: z.optional(z.int().check(z.minimum(1), z.maximum(MAX_LIFETIME_SECONDS))),
});

export function passwordRoutes(users: Users, throttle: LoginThrottle): Routes {
  const routes = newRoutes();
  routes.put("/api/v1/users/:name/password", async (context) => {
    const { caller, name } = selfOrAdmin(context, "set another user's password");
    const { password, oldPassword = "" } = await bodyOf(context, newPassword);
    const check = async (): Promise<unknown> =>
      isToken(oldPassword) ? undefined : users.checkPassword(name, oldPassword);
    // The user stands in for the address, so that whoever has stolen a token gains nothing from having many.
    if (!caller.isAdmin && !(await throttle.try(caller.id, check, name))) {
      const fix = "Give it with --old-password-file. If you have none, or have lost it, ask an admin.";
      throw new ApiError("PERMISSION_DENIED", "The old password is missing or wrong.", fix);
    }
    await users.setPassword(caller, name, password);
    return context.json({});
  });
  routes.delete("/api/v1/users/:name/password", async (context) => {
    await users.setPassword(adminOf(context, "remove a password"), context.req.param("name"), undefined);
    return context.json({});
  });
  return routes;
}

export function tokenRoutes(users: Users, clock: Clock): Routes {
  const routes = newRoutes();
  routes.get("/api/v1/users/:name/tokens", (context) => {
    const { name } = selfOrAdmin(context, "list another user's tokens");
    return context.json({ tokens: users.tokensOf(name).map(tokenReport) });
  });
  routes.post("/api/v1/users/:name/tokens", async (context) => {
    const { caller, name, login } = selfOrAdmin(context, "make a token for another user");
    const { comment, lifetimeSeconds } = await bodyOf(context, newToken);
    if (login.endSession) {
      const fix = "Use `korvet users tokens create`, with a token of your own.";
      throw new ApiError("PERMISSION_DENIED", "A session of the console cannot make a token.", fix);
    }
    const limitMs = login.token?.expiresAtMs;
    const expiresAtMs = lifetimeSeconds === undefined ? limitMs : clock.nowMs() + 1000 * lifetimeSeconds;
    if (limitMs !== undefined && expiresAtMs !== undefined && expiresAtMs > limitMs) {
      const problem = `The token in use expires at ${iso(limitMs)}, and cannot make one that outlives it.`;
      throw new UserError(problem, "Ask for a shorter life, or ask an admin.");
    }
    const parent = name === caller.name ? login.token?.id : undefined;
    const made = await users.createToken(caller, name, { comment, expiresAtMs, parent });
    return context.json({ ...tokenReport(made), token: made.token });
  });
  routes.delete("/api/v1/users/:name/tokens/:id", async (context) => {
    const { caller, name } = selfOrAdmin(context, "revoke another user's token");
    await users.revokeToken(caller, name, context.req.param("id"));
    return context.json({});
  });
  return routes;
}

/** For the user that the path names. */
function selfOrAdmin(context: Context<ApiEnv>, deed: string): { caller: Caller; name: string; login: TokenAdmission } {
  const { caller, login } = context.var;
  const name = foldName(context.req.param("name") ?? "");
  if (name !== caller.name) requireAdmin(caller, deed);
  if (login !== undefined) return { caller, name, login };
  throw new ApiError("PERMISSION_DENIED", "A query cannot manage passwords or tokens.", "Use `korvet users`.");
}

const iso = (atMs: number): string => new Date(atMs).toISOString();

function tokenReport({ id, comment, createdAtMs, expiresAtMs }: TokenRecord): TokenReport {
  const expiresAt = expiresAtMs === undefined ? null : iso(expiresAtMs);
  return { id, comment: comment ?? null, createdAt: iso(createdAtMs), expiresAt };
}
