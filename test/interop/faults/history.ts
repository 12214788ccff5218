// What the clients of a fault run saw. Times are milliseconds on one monotonic clock.

export const TOPIC = "events";
export const PARTITIONS = [0, 1, 2, 3, 4, 5];

export interface Placed {
  partition: number;
  offset: number;
  value: string;
  /** The leader's. */
  epoch?: number;
  /** `ID@EPOCH`, to help find the cause of a duplicate. */
  producer?: string;
}

interface Fields {
  /** `transaction` is the number of the client's transaction, if it is in one. */
  send: Omit<Placed, "offset"> & { offset?: number; number: number; transaction?: number; error?: string };
  /** It is ok if it committed. It also commits the offset `number` for the group of the client's name. */
  transaction: { number: number };
  /** Commits the offset `number` for the group of the client's name. */
  commit: { number: number };
  /** Reads that group's offset, which is 0 if it has none. */
  offset: { number: number };
  /** The members of a `group` read committed records. Other consumers are assigned every partition. */
  poll: { reads: "committed" | "uncommitted" | "group"; records: Placed[] };
  ends: { ends: { partition: number; end: number; stable?: number }[] };
  /** A commit by a fenced producer, or under an old generation. */
  stale: object;
  topic: { name: string };
  acl: { name: string };
  "producer-id": { name: string };
  /** `open` lists the partitions that still have an open transaction. */
  final: { uncommitted: Placed[]; committed: Placed[]; open: number[]; topics: string[]; acls: string[] };
  /** The rows of the Delta table. */
  table: { records: Placed[] };
  /** It is ok if it struck. The client is its kind. */
  fault: object;
  /** A librdkafka client was replaced: a call had outlasted its timeout, or a consumer's main thread had stopped. */
  stuck: object;
  /** A broker ended unasked. */
  crash: object;
  /** The test rolled Redis back, between the start and the end. */
  rollback: object;
  /** The brokers held partitions for a loss, which the test then accepted. `logged` are those that a log line names. */
  hold: { logged: number[]; healthStatus: number; lostRecords: number };
  healed: object;
  /** A library's writers have all ended. */
  stopped: object;
}

export type Operation<Type extends keyof Fields = keyof Fields> = {
  [Each in Type]: Fields[Each] & {
    type: Each;
    client: string;
    startMs: number;
    endMs: number;
    outcome: "ok" | "failed" | "unknown";
  };
}[Type];

/** A send, transaction or commit is noted as it begins, and again as more is known. */
export type History = readonly Operation[];

export const nowMs = () => Number(process.hrtime.bigint() / 1000n) / 1000;

export function only<Type extends keyof Fields>(history: History, type: Type, outcome?: Operation["outcome"]) {
  return history.filter((each) => each.type === type && (!outcome || each.outcome === outcome)) as Operation<Type>[];
}
