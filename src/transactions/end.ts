import type { Decision, Proposal } from "./decision.ts";
import { ID_EXPIRY_MS, LAST_EPOCH } from "./limits.ts";
import {
  isEnding,
  isSameProducer,
  NO_PARTICIPANTS,
  type Outcome,
  outcomeOf,
  type Producer,
  producerOf,
  type Transaction,
} from "./transaction.ts";

export interface EndRequest extends Producer {
  readonly transactionalId: string;
  readonly outcome: Outcome;
  /** Whether the producer takes a new epoch for each transaction (KIP-890). */
  readonly bumpsEpoch: boolean;
}

export function end(current: Transaction | undefined, request: EndRequest, nowMs: number): Proposal {
  if (!current) return { reply: "INVALID_PRODUCER_ID_MAPPING" };
  return request.bumpsEpoch ? endAndBump(current, request, nowMs) : endInEpoch(current, request, nowMs);
}

/** Nothing tells a delayed request from one for the next transaction. */
function endInEpoch(current: Transaction, request: EndRequest, nowMs: number): Decision {
  if (request.producerId !== current.producerId) return { reply: "INVALID_PRODUCER_ID_MAPPING" };
  if (request.producerEpoch !== current.producerEpoch) return { reply: "PRODUCER_FENCED" };
  if (current.state !== "Ongoing") return repeat(current, request.outcome);
  return { reply: producerOf(current), next: prepared(current, request.outcome, nowMs) };
}

/** The epoch names the transaction: a request with the one before is a repeat, and never ends another. */
function endAndBump(current: Transaction, request: EndRequest, nowMs: number): Proposal {
  const { outcome, producerId, producerEpoch } = request;
  const isSameId = producerId === current.producerId;
  const isFromEpochBefore = isSameId
    ? producerEpoch === current.producerEpoch - 1
    : isSameProducer(current.previous, request);
  if (!isSameId && !isFromEpochBefore) return { reply: "INVALID_PRODUCER_ID_MAPPING" };
  if (isFromEpochBefore && outcomeOf(current)) {
    // INVALID_TXN_STATE would stop Kafka Streams for good. Kafka has answered so since 4.3.2 (KAFKA-20785).
    return current.hasTimedOut && outcome === "commit" ? { reply: "PRODUCER_FENCED" } : repeat(current, outcome);
  }
  if (!isSameProducer(current, request) || isEnding(current)) return { reply: "PRODUCER_FENCED" };

  if (current.state === "Ongoing") return bump(prepared(current, outcome, nowMs));
  if (outcome === "commit") return { reply: "INVALID_TXN_STATE" };
  // The producer cannot know whether its first write is still on the way, so it may abort what has not begun.
  return bump({ ...prepared(current, outcome, nowMs), startedAtMs: nowMs, hasTimedOut: undefined });
}

function repeat(current: Transaction, outcome: Outcome): Decision {
  if (outcomeOf(current) !== outcome) return { reply: "INVALID_TXN_STATE" };
  return { reply: isEnding(current) ? "CONCURRENT_TRANSACTIONS" : producerOf(current) };
}

function prepared(current: Transaction, outcome: Outcome, nowMs: number): Transaction {
  return { ...current, state: outcome === "commit" ? "PrepareCommit" : "PrepareAbort", updatedAtMs: nowMs };
}

/** The markers carry the new epoch, so that each partition refuses what is still on the way with the old one. */
function bump(ending: Transaction, refusal?: "CONCURRENT_TRANSACTIONS"): Proposal {
  const decide = (nextProducerId?: number): Decision => {
    const next = { ...ending, producerEpoch: ending.producerEpoch + 1, previous: producerOf(ending), nextProducerId };
    return { reply: refusal ?? producerAfter(next), next };
  };
  return ending.producerEpoch >= LAST_EPOCH ? decide : decide();
}

function producerAfter(ending: Transaction): Producer {
  const { nextProducerId } = ending;
  return nextProducerId === undefined ? producerOf(ending) : { producerId: nextProducerId, producerEpoch: 0 };
}

/** Aborts an open transaction behind its producer's back. Whoever asked must ask again once that is over. */
export function fence(open: Transaction, nowMs: number): Proposal {
  return bump(prepared(open, "abort", nowMs), "CONCURRENT_TRANSACTIONS");
}

/** For when all the markers are written. Until the next record is stored, a restart only writes them again. */
export function complete(ending: Transaction, nowMs: number): Decision {
  const reply = producerAfter(ending);
  const state = outcomeOf(ending) === "commit" ? "CompleteCommit" : "CompleteAbort";
  const next = {
    ...ending,
    ...reply,
    ...NO_PARTICIPANTS,
    state,
    nextProducerId: undefined,
    updatedAtMs: nowMs,
  } as const;
  return { reply, next, isRecoverable: true };
}

export function deadlineOf({ startedAtMs, timeoutMs }: Transaction): number {
  return startedAtMs + timeoutMs;
}

export function hasExpired(current: Transaction, nowMs: number): boolean {
  return current.state !== "Ongoing" && !isEnding(current) && nowMs - current.updatedAtMs >= ID_EXPIRY_MS;
}

/** Aborts a transaction that has run out of time, or forgets an id that has expired. */
export function passTime(current: Transaction | undefined, nowMs: number): Proposal {
  if (!current) return { reply: "TRANSACTIONAL_ID_NOT_FOUND" };
  if (current.state === "Ongoing" && nowMs >= deadlineOf(current))
    return fence({ ...current, hasTimedOut: true }, nowMs);
  return { reply: producerOf(current), next: hasExpired(current, nowMs) ? null : undefined };
}
