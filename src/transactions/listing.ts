import { setImmediate as nextTurn } from "node:timers/promises";
import { compilePattern } from "../base/pattern.ts";
import { STATES, type Transaction } from "./transaction.ts";

/** Kafka has two more states, which no transaction here is ever in. */
const KNOWN_STATES = new Set<string>([...STATES, "Dead", "PrepareEpochFence"]);
/** A long listing lets other requests run this often. */
const TIME_SLICE_MS = 5;

/** What is empty lets everything pass. */
export interface TransactionFilter {
  readonly states: readonly string[];
  readonly producerIds: readonly number[];
  /** Keeps those that began longer ago than this, unless it is negative. */
  readonly olderThanMs: number;
  /** In RE2's syntax, to match the whole id. */
  readonly idPattern: string;
}

type Listed = [id: string, transaction: Transaction];

export interface Listing {
  readonly error: "NONE" | "COORDINATOR_NOT_AVAILABLE" | "INVALID_REGULAR_EXPRESSION";
  readonly unknownStates: string[];
  readonly transactions: Listed[];
}

export function listingRefused(error: Listing["error"]): Listing {
  return { error, unknownStates: [], transactions: [] };
}

export async function listTransactions(
  all: readonly Listed[],
  filter: TransactionFilter,
  nowMs: number,
): Promise<Listing> {
  const matches = filter.idPattern === "" ? () => true : compilePattern(filter.idPattern);
  if (typeof matches === "string") return listingRefused("INVALID_REGULAR_EXPRESSION");
  const states = new Set(filter.states);
  const producerIds = new Set(filter.producerIds);
  const passes = ([id, { state, producerId, startedAtMs }]: Listed): boolean =>
    (states.size === 0 || states.has(state)) &&
    (producerIds.size === 0 || producerIds.has(producerId)) &&
    (filter.olderThanMs < 0 || nowMs - startedAtMs > filter.olderThanMs) &&
    matches(id);

  const transactions: Listed[] = [];
  let sliceStartMs = performance.now();
  for (const listed of all) {
    if (passes(listed)) transactions.push(listed);
    if (performance.now() - sliceStartMs < TIME_SLICE_MS) continue;
    await nextTurn();
    sliceStartMs = performance.now();
  }
  return { error: "NONE", unknownStates: [...states].filter((state) => !KNOWN_STATES.has(state)), transactions };
}
