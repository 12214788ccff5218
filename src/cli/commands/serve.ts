import { destination, pino, stdTimeFunctions } from "pino";
import { messageOf } from "../../base/errors.ts";
import type { Logger } from "../../base/logger.ts";
import { UserError } from "../../base/user-error.ts";
import type { ServerFacts } from "../../http/app.ts";
import { banner } from "../banner.ts";
import { checkExposure } from "../exposure.ts";
import { invocation } from "../invocation.ts";
import { loadSettings } from "../load-settings.ts";
import { PROGRAMS } from "../programs.ts";
import type { Settings } from "../settings.ts";
import { startBroker } from "../start-broker.ts";
import { startHttp } from "../start-http.ts";

// Under the 30 s that Kubernetes allows before SIGKILL.
const STOP_DEADLINE_MS = 25_000;

export async function serve(options: { config?: string }): Promise<void> {
  const { settings, warnings } = await loadSettings(process.env, options.config);
  await runServer(settings, warnings);
}

/** Runs until a signal stops it or the broker cannot go on. `whenReady` gives the banner's last lines. */
export async function runServer(
  settings: Settings,
  warnings: readonly string[],
  whenReady?: (facts: ServerFacts, command: string) => Promise<string[]>,
): Promise<void> {
  checkExposure(settings);
  const logger = createLogger(settings);
  for (const warning of warnings) logger.warn({}, warning);

  const signalled = stopSignal();
  const broker = await startBroker(settings, logger);
  try {
    const { users, adminToken } = broker.security;
    const finishRemovals = (): Promise<void> =>
      users.finishRemovals().catch((err: unknown) => logger.error({ err }, "A deleted user's rights remain to purge"));
    await finishRemovals();
    // The broker that was deleting a user may be the one that went.
    broker.cluster.onChange(() => void (broker.cluster.isMine("chore/removals") && finishRemovals()));
    const http = await startHttp(settings, broker, logger);
    await broker.takeWork().catch((error: unknown) => http.stop().then(() => Promise.reject(error)));
    const facts = http.facts();
    const command = invocation(PROGRAMS.main, process.env.PATH);
    logger.info({ ...facts }, "Started");
    // Anything but a terminal may be a log, which others read.
    const login = { tokenPlace: adminToken.place, linkCode: process.stderr.isTTY ? http.linkCodes.make() : undefined };
    process.stderr.write(banner(facts, login, command, await whenReady?.(facts, command)));

    const reason = await Promise.race([signalled, broker.failed]);
    exitIfStuck(logger);
    await broker.handOver();
    await http.stop();
    if (reason instanceof Error) throw brokerFailure(reason, logger);
    logger.info({ signal: reason }, "Stopping");
  } finally {
    await broker.stop();
  }
  logger.info({}, "Stopped");
}

function createLogger(settings: Settings): Logger {
  const formatters = { level: (level: string) => ({ level }) };
  // Written synchronously, so that the last lines before a crash are not lost.
  return pino(
    { level: settings.log.level, timestamp: stdTimeFunctions.isoTime, formatters },
    destination({ sync: true }),
  );
}

/** Later signals are absorbed: under `npm start`, one Ctrl-C arrives twice, from the terminal and from npm. */
function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.on("SIGTERM", resolve).on("SIGINT", resolve));
}

function exitIfStuck(logger: Logger): void {
  setTimeout(() => {
    logger.error({ waitedMs: STOP_DEADLINE_MS }, "The server did not stop in time, and exits as it is");
    process.exit(1);
  }, STOP_DEADLINE_MS).unref();
}

function brokerFailure(cause: Error, logger: Logger): UserError {
  logger.error({ err: cause }, "The broker cannot go on");
  if (cause instanceof UserError) return cause;
  return new UserError(`The broker stopped: ${messageOf(cause)}`, "Put that right, then start it again.", { cause });
}
