import type { GroupError } from "../decision.ts";

/** Requests that wait for their answers, at most one for each member. */
export class Parked<Outcome> {
  readonly #waiting = new Map<string, (outcome: Outcome) => void>();
  readonly #refusal: (error: GroupError, memberId: string) => Outcome;

  constructor(refusal: (error: GroupError, memberId: string) => Outcome) {
    this.#refusal = refusal;
  }

  get size(): number {
    return this.#waiting.size;
  }

  has(memberId: string): boolean {
    return this.#waiting.has(memberId);
  }

  memberIds(): string[] {
    return [...this.#waiting.keys()];
  }

  /** A client that gave up on a request and sent it again still has the first one answered, to free its connection. */
  park(memberId: string): Promise<Outcome> {
    this.refuse(memberId, "REBALANCE_IN_PROGRESS");
    return new Promise((resolve) => this.#waiting.set(memberId, resolve));
  }

  answer(memberId: string, outcome: Outcome): void {
    this.#waiting.get(memberId)?.(outcome);
    this.#waiting.delete(memberId);
  }

  refuse(memberId: string, error: GroupError): void {
    if (this.has(memberId)) this.answer(memberId, this.#refusal(error, memberId));
  }
}
