import { present } from "../../base/assert.ts";
import type { Protocol } from "./member.ts";

/** How many members support each protocol, so that a join is checked without visiting them all. */
export class ProtocolSupport {
  readonly #counts = new Map<string, number>();
  #members = 0;

  add(protocols: readonly Protocol[]): void {
    this.#count(protocols, 1);
  }

  remove(protocols: readonly Protocol[]): void {
    this.#count(protocols, -1);
  }

  /** The first of these that every member supports. */
  firstShared(protocols: readonly Protocol[]): string | undefined {
    return protocols.find(({ name }) => (this.#counts.get(name) ?? 0) === this.#members)?.name;
  }

  #count(protocols: readonly Protocol[], change: 1 | -1): void {
    this.#members += change;
    for (const name of new Set(protocols.map((protocol) => protocol.name))) {
      const count = (this.#counts.get(name) ?? 0) + change;
      if (count > 0) this.#counts.set(name, count);
      else this.#counts.delete(name);
    }
  }
}

/** Each member votes for its favourite among the protocols that all support. A tie goes to the earliest voter. */
export function electProtocol(voters: readonly { readonly protocols: readonly Protocol[] }[]): string {
  const support = new ProtocolSupport();
  for (const { protocols } of voters) support.add(protocols);
  const votes = new Map<string, number>();
  for (const { protocols } of voters) {
    const name = present(support.firstShared(protocols), "a protocol that all members support");
    votes.set(name, (votes.get(name) ?? 0) + 1);
  }
  return [...votes].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}

export function sameNames(a: readonly Protocol[], b: readonly Protocol[]): boolean {
  return a.length === b.length && a.every(({ name }, index) => name === b[index]?.name);
}

export function sameProtocols(a: readonly Protocol[], b: readonly Protocol[]): boolean {
  return sameNames(a, b) && a.every(({ metadata }, index) => b[index]?.metadata.equals(metadata));
}
