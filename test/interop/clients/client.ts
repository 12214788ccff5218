// What the scenarios need of a Kafka client. A driver is a process; `drivers/README.md` says how ours behave.
import { Program, type ProgramOptions } from "../../support/program.ts";

export const CODECS = ["gzip", "snappy", "lz4", "zstd"] as const;
export type Codec = (typeof CODECS)[number];

export interface Place {
  bootstrap: string;
  topic: string;
  /** For SASL_SSL, under librdkafka's names. Only the Python and Go drivers take them. */
  settings?: Record<string, string>;
}

export interface Membership {
  group: string;
  isCooperative?: boolean;
  /** Makes the member static. */
  instanceId?: string;
}

export interface Message {
  key: string;
  value: string;
}

export interface Delivery extends Message {
  partition: number;
  offset: number;
}

export type ConsumerEvent = { kind: "assigned" | "revoked"; partitions: number[] } | ({ kind: "record" } & Delivery);

export interface Client {
  readonly codecs: readonly Codec[];
  /** Starts a producer that sends each `KEY:VALUE` line of its stdin, and exits when all are acknowledged. */
  producer(place: Place, codec: Codec | "none"): Program;
  /** Starts a group member that commits what it reads, and leaves on SIGTERM. */
  consumer(place: Place, membership: Membership): Program;
  /** What a consumer has reported so far. */
  events(consumer: Program): ConsumerEvent[];
}

/** The lines that a running program has finished writing. */
export function wholeLines(output: string) {
  return output.split("\n").slice(0, -1);
}

export function jsonLines(program: Program) {
  return wholeLines(program.stdout).map((line) => JSON.parse(line));
}

/** A client behind one of the programs in `drivers/`. */
export function driver(command: string, args: string[], codecs: readonly Codec[], options?: ProgramOptions): Client {
  const start = (role: string, task: object) => new Program(command, [...args, role, JSON.stringify(task)], options);
  return {
    codecs,
    producer: (place, codec) => start("produce", { ...place, codec }),
    consumer: (place, membership) => start("consume", { ...place, ...membership }),
    events: jsonLines,
  };
}
