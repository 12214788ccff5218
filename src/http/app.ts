import { createHash, timingSafeEqual } from "node:crypto";
import { Hono } from "hono/tiny";
import type { Logger } from "../base/logger.ts";
import { UserError } from "../base/user-error.ts";
import { ApiError, type ApiFailure } from "../catalog/api-client.ts";
import type { Address } from "../client/address.ts";
import type { Durability } from "../store/store.ts";

/** What a running server says of itself. Holds no secret. */
export interface ServerFacts {
  readonly version: string;
  readonly kafka: { readonly bound: Address; readonly advertised: Address };
  readonly http: Address;
  readonly store: string;
  readonly durability: Durability;
}

interface AppParts {
  readonly adminToken: string;
  readonly facts: ServerFacts;
  /** What keeps the server from working now; empty when all is well. */
  readonly problems: () => string[];
  /** All under /api. */
  readonly routes?: readonly Hono[];
  readonly logger: Logger;
}

const failure = (error_code: string, message: string, fix?: string): ApiFailure => ({ error_code, message, fix });

// Digests have one length, so that the comparison tells nothing of the token's.
const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** The HTTP routes. Everything under /api needs the admin token. */
export function createApp({ adminToken, facts, problems, routes = [], logger }: AppParts): Hono {
  const app = new Hono();

  app.get("/health", (context) => {
    const found = problems();
    return found.length === 0
      ? context.json({ status: "ok" })
      : context.json({ status: "failing", problems: found }, 503);
  });

  app.use("/api/*", async (context, next) => {
    const offered = /^Bearer +(.+)$/i.exec(context.req.header("Authorization") ?? "")?.[1];
    if (offered !== undefined && timingSafeEqual(digest(offered), digest(adminToken))) return next();
    const fix =
      'Send it as "Authorization: Bearer TOKEN". The korvet command takes it from KORVET_ADMIN_TOKEN or KORVET_DATA_DIR.';
    return context.json(failure("UNAUTHENTICATED", "The admin token is missing or wrong.", fix), 401, {
      "WWW-Authenticate": 'Bearer realm="korvet"',
    });
  });

  app.get("/api/v1/server", (context) => context.json(facts));
  for (const group of routes) app.route("/", group);

  app.notFound((context) =>
    context.json(failure("NOT_FOUND", "No such route.", "Try GET /health or GET /api/v1/server."), 404),
  );
  app.onError((err, context) => {
    if (err instanceof UserError) {
      const code = err instanceof ApiError ? err.code : "INVALID_ARGUMENT";
      return context.json(failure(code, err.message, err.fix), code.endsWith("_NOT_FOUND") ? 404 : 400);
    }
    logger.error({ err, path: context.req.path }, "An HTTP request failed");
    return context.json(failure("INTERNAL", "The request failed; the server's log has the cause."), 500);
  });
  return app;
}
