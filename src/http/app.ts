import { createHash, timingSafeEqual } from "node:crypto";
import { Hono } from "hono/tiny";
import type { Logger } from "../base/logger.ts";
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
  readonly logger: Logger;
}

// Digests have one length, so that the comparison tells nothing of the token's.
const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** The HTTP routes. Everything under /api needs the admin token. */
export function createApp({ adminToken, facts, problems, logger }: AppParts): Hono {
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
    const error = 'Send the admin token in the header "Authorization: Bearer TOKEN".';
    return context.json({ error }, 401, { "WWW-Authenticate": 'Bearer realm="korvet"' });
  });

  app.get("/api/v1/server", (context) => context.json(facts));

  app.notFound((context) => context.json({ error: "No such route. Try GET /health or GET /api/v1/server." }, 404));
  app.onError((err, context) => {
    logger.error({ err, path: context.req.path }, "An HTTP request failed");
    return context.json({ error: "The request failed; the server's log has the cause." }, 500);
  });
  return app;
}
