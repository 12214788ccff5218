// npm run bench -- [NAME] [options]. Results go to stdout as Markdown, progress to stderr.
import { Command } from "commander";
import { scratchFolder } from "../test/support/scratch.ts";
import { bars } from "./bars/command.ts";
import { broker } from "./broker/broker.ts";
import { matrix } from "./broker/matrix.ts";
import { microBatch } from "./broker/micro-batch.ts";
import { redis } from "./broker/redis.ts";
import { secured } from "./broker/secured.ts";
import { cdc } from "./delta/cdc.ts";
import { ingest } from "./delta/ingest.ts";
import { landing } from "./delta/landing.ts";
import { journal } from "./journal.ts";
import { limits } from "./limits.ts";
import { failover } from "./scale/failover.ts";
import { scale } from "./scale/scale.ts";
import { sizing } from "./scale/sizing.ts";

const BEHIND_THE_BARS = [limits, matrix, broker, microBatch, redis, landing, ingest];
const OTHERS = [secured, scale, failover, sizing, journal, cdc];

// An interrupted run leaves nothing behind: exiting ends the servers, and all their data is in this folder.
const scratch = scratchFolder();
process.env.TMPDIR = scratch.path;
process.once("exit", scratch.remove);
process.once("SIGINT", () => process.exit(130));
process.once("SIGTERM", () => process.exit(143));

const program = new Command("npm run bench --").description("Runs Korvet beside a peer, on Linux");
program.addCommand(bars, { isDefault: true });
for (const benchmark of [...BEHIND_THE_BARS, ...OTHERS]) program.addCommand(benchmark);
await program.showHelpAfterError().parseAsync();
