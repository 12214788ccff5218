import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import type { Program } from "../../support/program.ts";
import { jsonLines } from "../clients/client.ts";
import { STEP, type Topic } from "../clients/topic.ts";
import { type MemberEvent, ownershipFaults, placeOf } from "./ownership.ts";
import { start } from "./programs.ts";

export type MemberClient = "Java" | "confluent-kafka";

const SLOWLY = { ...STEP, interval: 200 };

class Member {
  readonly program: Program;
  /** What a killed member could not report: that it owns nothing any more. */
  #lastWords: MemberEvent[] = [];
  wasKilled = false;

  constructor(program: Program) {
    this.program = program;
  }

  get events(): MemberEvent[] {
    return [...jsonLines(this.program), ...this.#lastWords];
  }

  get records() {
    return this.events.filter(({ kind }) => kind === "record");
  }

  /** The last event of each partition that it owns. */
  get owned() {
    const latest = new Map(this.events.map((event) => [placeOf(event), event]));
    return [...latest.values()].filter(({ kind }) => kind === "assigned" || kind === "record");
  }

  async kill() {
    await this.program.stop("SIGKILL");
    const atMicros = (Date.now() + 1) * 1000;
    this.#lastWords = this.owned.map((event) => ({ ...event, kind: "revoked", atMicros }));
    this.wasKilled = true;
  }
}

/** A new group, whose members subscribe to one topic or, after a `^`, to a regular expression. */
export class ConsumerGroup {
  readonly id = `group-${randomUUID()}`;
  /** The topics that the subscription is expected to cover. */
  readonly topics: Topic[];
  readonly #subscription: string;
  readonly #everyone: Member[] = [];

  constructor(topic: Topic, subscription = topic.topic) {
    this.topics = [topic];
    this.#subscription = subscription;
  }

  async join(client: MemberClient, settings: Record<string, string> = {}) {
    const defaults = { "group.protocol": "consumer", "auto.offset.reset": "earliest", "auto.commit.interval.ms": 200 };
    const pairs = Object.entries({ ...defaults, ...settings }).map((pair) => pair.join("="));
    const args = [this.topics[0].bootstrap, this.id, pairs.join(","), this.#subscription];
    const member = new Member(await start(`${client} member`, args));
    this.#everyone.push(member);
    await member.program.until("an assignment", () => member.owned.length > 0, STEP.timeout);
    return member;
  }

  async leave({ program }: Member) {
    program.child.kill("SIGTERM");
    await program.until("it exited", () => !program.isRunning, STEP.timeout);
    // The JVM reports the signal even after a clean shutdown.
    expect(await program.exited, program.stderr).toBeOneOf([0, 143]);
  }

  /** Waits until the running members share all partitions evenly, and have read from each since they got it. */
  async expectBalancedAndReading(patience = SLOWLY) {
    const places: string[] = [];
    for (const each of this.topics) {
      places.push(...(await each.endOffsets()).map((_, partition) => placeOf({ topic: each.topic, partition })));
    }
    const split = () => {
      const shares = this.#everyone.filter(({ program }) => program.isRunning).map(({ owned }) => owned);
      const sizes = shares.map((share) => share.length);
      const reading = shares.flat().filter(({ kind }) => kind === "record");
      return { isEven: Math.max(...sizes) - Math.min(...sizes) <= 1, reading: reading.map(placeOf).sort() };
    };
    await expect.poll(split, patience).toEqual({ isEven: true, reading: places.sort() });
  }

  /** Holds that all that was sent is read and committed, and that no partition ever had two owners. */
  async expectNothingLostOrShared() {
    for (const topic of this.topics) {
      await expect.poll(() => topic.committedOffsets(this.id), SLOWLY).toEqual(await topic.endOffsets());
      const keysReadBy = (members: Member[]) =>
        members.flatMap(({ records }) => records.filter((each) => each.topic === topic.topic).map(({ key }) => key));
      await expect.poll(() => new Set(keysReadBy(this.#everyone)).size, SLOWLY).toBe(topic.sent.length);
      expect(new Set(keysReadBy(this.#everyone))).toEqual(new Set(topic.sent.map(({ key }) => key)));
      // Only what a killed member had not yet committed may be read again.
      const keys = keysReadBy(this.#everyone.filter(({ wasKilled }) => !wasKilled));
      const repeats = keys.filter((key, index) => keys.indexOf(key) !== index);
      expect(repeats, "records read twice").toEqual([]);
    }
    const histories = this.#everyone.map(({ events }) => events);
    expect(ownershipFaults(histories), "faults of ownership").toEqual([]);
    expect(histories.flat().filter(({ kind }) => kind === "lost")).toEqual([]);
  }
}
