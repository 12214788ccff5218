import { type ChildProcess, fork } from "node:child_process";
import { parse } from "node:path";
import type { Variables, WorkerSettings } from "../ingest/hosting/messages.ts";
import type { HostParts } from "../ingest/hosting/worker-host.ts";
import { STORAGE_VARIABLES } from "../objects/open.ts";
import { PROGRAMS } from "./programs.ts";

const WORKER_HEAP_MIB = 1024;
/** What any process needs to run, and to find and trust a bucket's service. None of it says who we are there. */
const PLAIN_VARIABLES =
  /^(TMPDIR|TEMP|TMP|LANG|LC_ALL|SYSTEMROOT|(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|AWS_(DEFAULT_)?REGION|AWS_EC2_METADATA_DISABLED|METADATA_SERVER_DETECTION|STORAGE_EMULATOR_HOST|AWS_ENDPOINT_URL(_S3)?|(AZURE|GOOGLE)_STORAGE_ENDPOINT)$/i;

const variablesLike = (names: RegExp): Variables =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));

export const plainVariables = (): Variables => variablesLike(PLAIN_VARIABLES);
export const storageVariables = (): Variables => variablesLike(STORAGE_VARIABLES);

/** No worker gets the server's own settings or secrets. */
export function workerSpawner(settings: WorkerSettings): HostParts["spawn"] {
  return (machine): ChildProcess =>
    fork(PROGRAMS.worker, [JSON.stringify(settings)], {
      cwd: machine ? machine.folder : parse(PROGRAMS.worker).root,
      env: { ...plainVariables(), ...(machine && storageVariables()) },
      execArgv: [`--max-old-space-size=${WORKER_HEAP_MIB}`],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      // As JSON, an argument that is `undefined` would arrive as `null`.
      serialization: "advanced",
    });
}
