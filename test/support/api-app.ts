import { loginThrottle } from "../../src/auth/throttle.ts";
import { type AppParts, createApp, type ServerFacts } from "../../src/http/app.ts";
import type { Routes } from "../../src/http/routes.ts";
import { hastyClock } from "./hasty-clock.ts";
import { recordingLogger } from "./recording-logger.ts";

/** The HTTP app around these routes, for `callAs` or `listenHttp`. The second argument comes from `memoryUsers`. */
export function apiApp(routes: Routes[], { users, audit }, parts: Partial<AppParts> = {}) {
  const isLoopback = (host: string) => host === "localhost" || host === "127.0.0.1";
  return createApp({
    security: { users, audit, takesPasswords: true, throttle: loginThrottle(hastyClock(0)) },
    facts: () => ({ version: "1" }) as ServerFacts,
    problems: () => [],
    isReady: async () => true,
    metrics: { needsLogin: false, scrape: async () => "" },
    routes,
    isOwnHost: isLoopback,
    isLocal: isLoopback,
    logger: recordingLogger(),
    ...parts,
  });
}
