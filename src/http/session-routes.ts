// The console's login and logout. They are not under /api, as a login comes with no token.
import { Hono } from "hono/tiny";
import * as z from "zod/mini";
import type { Sessions } from "../auth/sessions.ts";
import { targetOf } from "../auth/throttle.ts";
import { hashToken, newToken } from "../auth/tokens.ts";
import { ApiError } from "../base/api-error.ts";
import { ADMIN } from "../base/caller.ts";
import type { Clock } from "../base/clock.ts";
import { type AppEnv, bearerLogin, boundedBody, type HttpSecurity, jsonOnly, presentCaller } from "./guards.ts";
import { bodyOf } from "./routes.ts";

const CODE_LIFETIME_MS = 10 * 60 * 1000;

const secret = z.string().check(z.maxLength(4096));
const login = z.union([
  z.strictObject({ token: secret }),
  z.strictObject({ name: secret, password: secret }),
  z.strictObject({ code: secret }),
]);
export type Login = z.infer<typeof login>;

/** Codes that each log in as the admin once, on this broker. */
export class LinkCodes {
  readonly #expiriesMs = new Map<string, number>();
  readonly #adminToken: string;
  readonly #clock: Clock;

  constructor(adminToken: string, clock: Clock) {
    this.#adminToken = adminToken;
    this.#clock = clock;
  }

  make(): string {
    const code = newToken().slice(-22);
    this.#expiriesMs.set(hashToken(code), this.#clock.nowMs() + CODE_LIFETIME_MS);
    return code;
  }

  /** Gives the token that the code stands for. */
  spend(code: string): string | undefined {
    const expiresAtMs = this.#expiriesMs.get(hashToken(code)) ?? -Infinity;
    this.#expiriesMs.delete(hashToken(code));
    return this.#clock.nowMs() < expiresAtMs ? this.#adminToken : undefined;
  }
}

export function sessionRoutes(
  security: HttpSecurity & { readonly sessions: Sessions },
  codes: LinkCodes,
): Hono<AppEnv> {
  const { users, sessions, throttle, audit, takesPasswords } = security;
  const routes = new Hono<AppEnv>();

  async function sessionFor(
    name: string | undefined,
    secret = "",
  ): Promise<{ token: string; user: string } | undefined> {
    const admission = name === undefined ? users.checkToken(secret) : await users.checkPassword(name, secret);
    const caller = admission?.caller();
    return caller && { token: sessions.open(caller, secret), user: caller.name };
  }

  routes.get("/session", (context) => context.json({ takesPasswords }));
  routes.use("/session", jsonOnly, boundedBody);
  routes.post("/session", async (context) => {
    const [offer, { client = "" }] = [await bodyOf(context, login), context.env];
    if ("password" in offer && !takesPasswords) {
      const fix = "Log in with a token, or give the HTTP port TLS.";
      throw new ApiError("PERMISSION_DENIED", "This server takes no password over plain HTTP.", fix);
    }
    const [kind, name, secret] =
      "password" in offer
        ? (["password", offer.name, offer.password] as const)
        : "token" in offer
          ? (["token", undefined, offer.token] as const)
          : (["link", undefined, codes.spend(offer.code)] as const);
    const session = await throttle.try(client, () => sessionFor(name, secret), targetOf(name ?? ADMIN, secret ?? ""));
    const user = session?.user ?? users.named(name ?? "")?.name;
    audit({ action: "login", outcome: session ? "allowed" : "denied", user, client, detail: `console, by ${kind}` });
    if (session) return context.json(session);
    throw new ApiError("UNAUTHENTICATED", REFUSALS[kind].problem, REFUSALS[kind].fix);
  });
  routes.use("/session", bearerLogin(security), presentCaller(security));
  routes.delete("/session", async (context) => {
    await context.var.login?.endSession?.();
    audit({ action: "logout", outcome: "allowed", user: context.var.caller.name, client: context.env.client });
    return context.json({});
  });
  return routes;
}

const REFUSALS = {
  password: { problem: "The user or the password is wrong.", fix: "Try again, or ask an admin for a new password." },
  token: { problem: "The token is wrong, revoked or expired.", fix: "Paste the whole of it, or ask for another." },
  link: { problem: "That link has been used, or is over ten minutes old.", fix: "Log in with the admin token." },
};
