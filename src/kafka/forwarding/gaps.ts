import { ErrorCode } from "../../protocol/error-codes.ts";
import type { Produce } from "../../protocol/messages/produce.ts";
import type { ResponseInit } from "../../protocol/schema.ts";
import { partitionKey } from "./topic-lists.ts";

type Responses = NonNullable<ResponseInit<typeof Produce>["responses"]>;

const { NONE, NOT_LEADER_OR_FOLLOWER, OUT_OF_ORDER_SEQUENCE_NUMBER, REQUEST_TIMED_OUT } = ErrorCode;
/** Twice the requests that a client keeps in flight. */
const MAX_BATCHES_BEHIND = 10;
const FOR_NOW = new Set<number>([NOT_LEADER_OR_FOLLOWER, REQUEST_TIMED_OUT, ErrorCode.KAFKA_STORAGE_ERROR]);

/**
 * The batches of one connection that were refused for now. Those sent behind them may reach an owner that knows nothing
 * of that, and must not be told that they are out of order: see `checkSequence`.
 */
export class Gaps {
  /** For each partition, how many more answers may be excused. A gap that outlasts them is real. */
  readonly #partitions = new Map<string, number>();
  #previous: Promise<unknown> = Promise.resolve();

  /** Call it in the order of the requests. */
  excuse(answer: Promise<Responses>): Promise<Responses> {
    const previous = this.#previous;
    const excused = answer.then(async (responses) => {
      await previous;
      return responses.map((topic) => this.#excuse(topic));
    });
    this.#previous = excused.catch(() => {});
    return excused;
  }

  #excuse(topic: Responses[number]): Responses[number] {
    const partitionResponses = (topic.partitionResponses ?? []).map((response) => {
      const { index, errorCode = NONE } = response;
      if (errorCode === NONE && this.#partitions.size === 0) return response;
      const key = partitionKey(topic, index);
      const left = this.#partitions.get(key) ?? 0;
      if (errorCode === OUT_OF_ORDER_SEQUENCE_NUMBER && left > 0) {
        this.#partitions.set(key, left - 1);
        return { ...response, errorCode: NOT_LEADER_OR_FOLLOWER, errorMessage: "An earlier batch must be sent again." };
      }
      if (FOR_NOW.has(errorCode)) this.#partitions.set(key, MAX_BATCHES_BEHIND);
      else this.#partitions.delete(key);
      return response;
    });
    return { ...topic, partitionResponses };
  }
}
