// What a request must pass before a route sees it.
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { LoginThrottle } from "../auth/directory.ts";
import type { Sessions } from "../auth/sessions.ts";
import { targetOf } from "../auth/throttle.ts";
import type { Users } from "../auth/users.ts";
import { ApiError } from "../base/api-error.ts";
import type { Audit } from "../base/audit.ts";
import { ADMIN, type Identity } from "../base/caller.ts";
import { MIB } from "../base/units.ts";
import { UserError } from "../base/user-error.ts";
import type { ApiEnv } from "./routes.ts";

/** Where a request comes from: a connection, or the server itself on a user's behalf. No header can set this. */
export interface Arrival {
  readonly client?: string;
  /** Whether the certificate of this connection has that name. */
  readonly isCertified?: (host: string) => boolean;
  readonly actingFor?: Identity;
}

export interface HttpSecurity {
  readonly users: Users;
  readonly throttle: LoginThrottle;
  readonly audit: Audit;
  readonly sessions?: Sessions;
  /** At a login. False where the network could read one: people use a password elsewhere too, and a token only here. */
  readonly takesPasswords: boolean;
}

export type AppEnv = ApiEnv & { Bindings: Arrival };
type Guard = MiddlewareHandler<AppEnv>;

const MAX_BODY_BYTES = 4 * MIB;
const POLICY = "Content-Security-Policy";

export const safeHeaders: Guard = async (context, next) => {
  await next();
  const { headers } = context.res;
  // Only the console's files have their own.
  if (!headers.has("Cache-Control")) headers.set("Cache-Control", "no-store");
  if (!headers.has(POLICY)) headers.set(POLICY, "default-src 'none'; frame-ancestors 'none'");
  headers.set("Cross-Origin-Resource-Policy", "same-origin");
  headers.set("X-Content-Type-Options", "nosniff");
};

/** Keeps out a web page that has pointed its own name at this server (DNS rebinding), or calls it from another site. */
export function sameSite(isOwnHost: (host: string) => boolean): Guard {
  return (context, next) => {
    if (context.env.actingFor !== undefined) return next();
    const { host, hostname } = new URL(context.req.url);
    if (!isOwnHost(hostname) && !context.env.isCertified?.(hostname)) {
      const fix = "If that name is meant to reach it, add it to the server's KORVET_HTTP_ALLOWED_HOSTS.";
      throw new ApiError("PERMISSION_DENIED", `This server does not answer to the name ${hostname}.`, fix);
    }
    const origin = context.req.header("Origin");
    if (origin === undefined || origin === `https://${host}` || origin === `http://${host}`) return next();
    throw new ApiError("PERMISSION_DENIED", "A page of another site may not call this server.", "Send no Origin.");
  };
}

export function bearerLogin({ users, sessions, throttle, audit }: HttpSecurity): Guard {
  return async (context, next) => {
    const { client = "", actingFor } = context.env;
    if (actingFor !== undefined) return next();
    const token = /^Bearer +(.+)$/i.exec(context.req.header("Authorization") ?? "")?.[1];
    const login =
      token &&
      (sessions?.check(token) ??
        (await throttle.try(client, async () => users.checkToken(token), targetOf(ADMIN, token))));
    if (!login) {
      const detail = token ? "HTTP, with a token that is not valid" : "HTTP, with no token";
      audit({ action: "login", outcome: "denied", user: undefined, client, detail });
      throw unauthenticated();
    }
    context.set("login", login);
    return next();
  };
}

/** Waits for the body first, so that sending it slowly does not keep a right that has been taken away. */
export function presentCaller({ users }: HttpSecurity): Guard {
  return async (context, next) => {
    await context.req.text().catch((cause: unknown) => {
      throw new UserError("The request was cut off.", "Send it again.", { cause });
    });
    const { actingFor } = context.env;
    const caller = actingFor === undefined ? context.var.login?.caller() : users.current(actingFor);
    if (caller === undefined) throw unauthenticated();
    context.set("caller", caller);
    return next();
  };
}

function unauthenticated(): ApiError {
  return new ApiError(
    "UNAUTHENTICATED",
    "The token is missing, wrong, revoked or expired.",
    'Send one as "Authorization: Bearer TOKEN". The korvet command takes it from KORVET_TOKEN, or else the admin token from KORVET_ADMIN_TOKEN or KORVET_DATA_DIR.',
  );
}

/** A browser sends this type to another site only if that site agrees, and Korvet never does. */
export const jsonOnly: Guard = (context, next) => {
  const { req } = context;
  const hasBody = Number(req.header("Content-Length")) > 0 || req.header("Transfer-Encoding") !== undefined;
  if (!hasBody || /^application\/json\s*(;|$)/i.test(req.header("Content-Type") ?? "")) return next();
  throw new UserError("The request's body is not marked as JSON.", 'Send "Content-Type: application/json".');
};

export const boundedBody: Guard = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new UserError(`The request is larger than ${MAX_BODY_BYTES / MIB} MiB.`, "Send a smaller one.");
  },
});
