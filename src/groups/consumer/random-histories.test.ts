import fc from "fast-check";
import { expect, test } from "vitest";
import { groupRig } from "../../../test/support/group-rig.ts";
import { CONSUMER_SESSION_TIMEOUT_MS } from "../limits.ts";
import { byTopic, keysOf } from "./partitions.ts";

const NAMES = ["orders", "clicks", "logs"];
const SUBSCRIPTIONS = [
  { topicNames: ["orders"], pattern: "" },
  { topicNames: ["orders", "clicks"], pattern: "" },
  { topicNames: ["logs"], pattern: "c.*" },
  { topicNames: [], pattern: ".*" },
];

/** Behaves as a real consumer: it reads what it was last given, and lets go only when it next polls. */
class Client {
  owned = [];
  memberEpoch = 0;
  isRunning = false;
  #given = [];
  #reported;
  #sendsAll = true;
  #heardAtMs = 0;
  #starts = 0;

  constructor(rig, index) {
    this.rig = rig;
    this.index = index;
    this.instanceId = index < 2 ? `pod-${index}` : null;
  }

  subscribe(subscription) {
    if (!this.isRunning) this.memberId = `m${this.index}-${this.#starts++}`;
    this.isRunning = true;
    this.subscription = subscription;
    this.#sendsAll = true;
  }

  reads(name) {
    return this.subscription.topicNames.includes(name) || new RegExp(`^(${this.subscription.pattern})$`).test(name);
  }

  async beat({ losesReply = false } = {}) {
    if (!this.isRunning) return;
    const all = this.#sendsAll ? { ...this.subscription, rebalanceTimeoutMs: 10 ** 9 } : {};
    const owned = this.#sendsAll || this.owned !== this.#reported ? byTopic(this.owned) : null;
    const reply = await this.rig.beat(this, { ...all, owned, instanceId: this.instanceId });
    this.#sendsAll = losesReply || reply.kind === "refused";
    if (losesReply) return;
    if (reply.kind === "refused") {
      expect(reply.error).toMatch(/COORDINATOR|FENCED|UNKNOWN_MEMBER_ID|UNRELEASED|GROUP_ID_NOT_FOUND/);
      if (!reply.error.includes("COORDINATOR")) this.#abandon();
      return;
    }
    this.#heardAtMs = this.rig.clock.nowMs();
    this.#reported = this.owned;
    this.memberEpoch = reply.memberEpoch;
    if (!reply.assignment) return;
    this.#given = keysOf(reply.assignment);
    if (this.owned.every((key) => this.#given.includes(key))) this.poll();
  }

  poll() {
    this.owned = this.#given;
  }

  async stop({ saysSo }) {
    if (!this.isRunning) return;
    this.isRunning = false;
    this.#abandon();
    if (saysSo) await this.rig.beat(this, { memberEpoch: this.instanceId ? -2 : -1, instanceId: this.instanceId });
  }

  /** No protocol can stop a client that is cut off for a whole session from reading on. This one stops itself. */
  checkSession() {
    if (this.rig.clock.nowMs() - this.#heardAtMs >= CONSUMER_SESSION_TIMEOUT_MS) this.#abandon();
  }

  #abandon() {
    this.#given = [];
    this.owned = [];
    this.memberEpoch = 0;
    this.#sendsAll = true;
  }
}

const STEPS = {
  subscribe: [4, ({ client, n }) => client.subscribe(SUBSCRIPTIONS[n % SUBSCRIPTIONS.length])],
  beat: [14, ({ client }) => client.beat()],
  beatAll: [3, ({ clients }) => Promise.all(clients.map((client) => client.beat()))],
  loseReply: [3, ({ client }) => client.beat({ losesReply: true })],
  poll: [5, ({ client }) => client.poll()],
  stop: [1, ({ client, n }) => client.stop({ saysSo: n % 3 > 0 })],
  wait: [2, ({ rig, n }) => rig.clock.advance(n % 4 === 0 ? 30_000 : 600)],
  restart: [1, ({ rig }) => rig.restart()],
  failWrite: [
    1,
    ({ rig, n }) => rig.store.failNext("commit", n % 3 ? "unknown" : "unavailable", { lands: n % 3 === 1 }),
  ],
  changeTopic: [
    2,
    ({ rig: { known }, n, serial }) => {
      const name = NAMES[n % NAMES.length];
      const at = known.findIndex((topic) => topic.name === name);
      if (at < 0) known.push({ id: `new-${serial}`, name, partitionCount: 1 + (n % 5) });
      else if (n % 2) known[at].partitionCount += 2;
      else known.splice(at, 1);
    },
  ],
};

const kinds = fc.constantFrom(...Object.entries(STEPS).flatMap(([kind, [weight]]) => Array(weight).fill(kind)));
const histories = fc.array(fc.tuple(fc.noBias(kinds), fc.nat(4), fc.nat(59)), {
  minLength: 40,
  maxLength: 150,
  size: "max",
});

test("no partition ever has two readers, and the group settles on a full, balanced assignment", async () => {
  let handovers = 0;
  await fc.assert(
    fc.asyncProperty(histories, async (history) => {
      const rig = groupRig();
      const clients = Array.from({ length: 5 }, (_, index) => new Client(rig, index));
      const lastReaders = new Map();
      const checkReaders = () => {
        for (const client of clients) client.checkSession();
        const read = clients.flatMap(({ owned }) => owned);
        expect(read).toEqual([...new Set(read)]);
        for (const client of clients) {
          for (const key of client.owned) {
            if ((lastReaders.get(key) ?? client) !== client) handovers++;
            lastReaders.set(key, client);
          }
        }
      };
      for (const [serial, [kind, who, n]] of history.entries()) {
        await STEPS[kind][1]({ rig, clients, client: clients[who], n, serial });
        checkReaders();
      }

      rig.store.clearFaults();
      const running = clients.filter(({ isRunning }) => isRunning);
      for (let round = 0; round < 12; round++) {
        for (const client of running) {
          await client.beat();
          checkReaders();
          client.poll();
        }
        await rig.clock.advance(10_000);
      }
      checkReaders();
      if (running.length > 0) expect(await rig.listed()).toEqual(["consumer Stable"]);
      const wanted = rig.known.filter(({ name }) => running.some((client) => client.reads(name)));
      const all = wanted.flatMap(({ id, partitionCount }) =>
        Array.from({ length: partitionCount }, (_, n) => `${id}/${n}`),
      );
      expect(new Set(running.flatMap(({ owned }) => owned))).toEqual(new Set(all));
      for (const { id, name } of wanted) {
        const audience = running.filter((client) => client.reads(name));
        const lightest = Math.min(...audience.map(({ owned }) => owned.length));
        for (const client of running.filter(({ owned }) => owned.some((key) => key.startsWith(`${id}/`)))) {
          expect(audience).toContain(client);
          expect(client.owned.length).toBeLessThanOrEqual(lightest + 1);
        }
      }
      expect(rig.logger.lines.filter(({ level }) => level === "error")).toEqual([]);
    }),
    { numRuns: 100 },
  );
  expect(handovers).toBeGreaterThan(200);
});
