import { goProgram } from "../../test/interop/clients/go-program.ts";
import { Program } from "../../test/support/program.ts";

/** For SASL_SSL with SCRAM-SHA-512. */
interface Login {
  caFile: string;
  user: string;
  password: string;
}

/** What the client in `load/` is to do. It gets the same job for each server. */
export interface Job {
  bootstrap: string;
  login?: Login;
  topic: string;
  partitions: number;
  recordBytes: number;
  batchBytes: number;
  codec: string;
  records?: number;
  /** Producing stops then, even if records are left. */
  maxMs?: number;
  /** The offset at which to read each partition, as "ends" gives them. By default 0. */
  from?: Record<string, number>;
  /** Of a topic to create. */
  configs?: Record<string, string>;
  /** The processes whose processor time is reported as the server's. */
  serverPids?: number[];
  perSecond?: number;
  transactionMs?: number;
  transactionRecords?: number;
  seconds?: number;
  /** For the commands that take many topics, whose names start with `topic`. */
  topics?: number;
  connections?: number;
}

type LoadCommand =
  | "create"
  | "delete"
  | "produce"
  | "consume"
  | "tail"
  | "ends"
  | "xadd-batches"
  | "xadd-records"
  | "stream"
  | "echo"
  | "latency"
  | "await"
  | "large-transactions"
  | "small-transactions"
  | "events"
  | "steady-events"
  | "create-each"
  | "write-each"
  | "await-each"
  | "crowd"
  | "slow"
  | "gaps";

export async function startLoad(command: LoadCommand, job: Partial<Job>) {
  return new Program(await goProgram("load", new URL("load/", import.meta.url)), [command, JSON.stringify(job)]);
}

export async function figuresOf(client: Program): Promise<Record<string, number>> {
  const code = await client.exited;
  if (code !== 0) throw client.failure(`exited with ${code}`);
  return JSON.parse(client.stdout);
}

export async function load(command: LoadCommand, job: Partial<Job>) {
  return figuresOf(await startLoad(command, job));
}

/** Runs `work` once a lasting load is in place, and then ends the load. */
export async function during(command: LoadCommand, job: Job, work: () => Promise<unknown>) {
  const client = await startLoad(command, job);
  await client.until("it was in place", () => client.stderr.includes("in place"), 120_000);
  await work();
  client.child.stdin.end();
  return figuresOf(client);
}
