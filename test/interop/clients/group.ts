import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { Program } from "../../support/program.ts";
import type { Client, Delivery, Membership, Message } from "./client.ts";
import { forThisTest, inKeyOrder, PARTITIONS, STEP, type Topic } from "./topic.ts";

/** One consumer process, as seen through what it reports. */
export class Member {
  readonly program: Program;
  readonly #client: Client;

  constructor(client: Client, program: Program) {
    this.#client = client;
    this.program = program;
  }

  get records(): Delivery[] {
    return this.#client.events(this.program).filter((event) => event.kind === "record");
  }

  get rebalances() {
    return this.#client.events(this.program).filter((event) => event.kind !== "record");
  }

  get partitions() {
    let owned: number[] = [];
    for (const { kind, partitions } of this.rebalances) {
      owned = kind === "assigned" ? [...owned, ...partitions] : owned.filter((each) => !partitions.includes(each));
    }
    return owned.sort((a, b) => a - b);
  }
}

/** A new consumer group on one topic. Each step waits for its outcome, and fails unless that is exact. */
export class Group {
  readonly id = `group-${randomUUID()}`;
  readonly #topic: Topic;
  readonly #client: Client;
  readonly #everyone: Member[] = [];

  constructor(topic: Topic, client: Client) {
    this.#topic = topic;
    this.#client = client;
  }

  get #present() {
    return this.#everyone.filter(({ program }) => program.isRunning);
  }

  /** What all members, past and present, have read. */
  get records() {
    return this.#everyone.flatMap((member) => member.records);
  }

  async join(membership: Omit<Membership, "group"> = {}) {
    const program = forThisTest(this.#client.consumer(this.#topic.place, { ...membership, group: this.id }));
    const member = new Member(this.#client, program);
    this.#everyone.push(member);
    await program.until("an assignment", () => member.partitions.length > 0, STEP.timeout);
    await this.#expectEvenSplit();
    return member;
  }

  async leave({ program }: Member) {
    program.child.kill("SIGTERM");
    await program.until("it exited", () => !program.isRunning, STEP.timeout);
    // The JVM reports the signal even after a clean shutdown.
    expect(await program.exited, program.stderr).toBeOneOf([0, 143]);
    if (this.#present.length > 0) await this.#expectEvenSplit();
  }

  /** Holds that each of `messages` goes to the present owner of its partition, and that the group commits them. */
  async expectToConsume(messages: Message[]) {
    const ends = await this.#topic.endOffsets();
    await expect.poll(() => this.#topic.committedOffsets(this.id), { ...STEP, interval: 100 }).toEqual(ends);
    await expect.poll(() => this.records.length, STEP).toBe(this.#topic.sent.length);
    const keys = new Set(messages.map(({ key }) => key));
    const shares = this.#present.map((member) => member.records.filter(({ key }) => keys.has(key)));
    expect(inKeyOrder(shares.flat())).toEqual(messages);
    expect(
      shares.map((share) => PARTITIONS.filter((each) => share.some(({ partition }) => partition === each))),
    ).toEqual(this.#present.map((member) => member.partitions));
  }

  async #expectEvenSplit() {
    const split = () => {
      const shares = this.#present.map((member) => member.partitions);
      const isEven = shares.every((share) => share.length === shares[0].length);
      return { isEven, owned: shares.flat().sort((a, b) => a - b) };
    };
    await expect.poll(split, STEP).toEqual({ isEven: true, owned: PARTITIONS });
  }
}
