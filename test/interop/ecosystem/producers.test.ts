// Transactional producers, on the protocol that bumps the epoch with each transaction (KIP-890) and on the one before.
import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { PARTITIONS, STEP, Topic } from "../clients/topic.ts";
import { crash, onBrokers } from "./brokers.ts";
import { committed, stored } from "./records.ts";
import { Transactor, type TransactorName } from "./transactor.ts";

const PRODUCERS: { client: TransactorName; bumpsEpoch: boolean }[] = [
  { client: "Java", bumpsEpoch: true },
  { client: "franz-go", bumpsEpoch: true },
  { client: "Java 3.9", bumpsEpoch: false },
  { client: "confluent-kafka", bumpsEpoch: false },
];

const FENCED = /^failed: .*(fenced|InvalidProducerEpoch|INVALID_PRODUCER_EPOCH)/i;

/** Holds that every partition comes to hold `log`, of which a `read_committed` consumer gets `visible`. */
async function expectLog(topic: Topic, log: string[], visible: string[]) {
  const texts = (entries) => entries.map(({ partition, marker, value }) => `${partition}: ${marker ?? value}`);
  const everywhere = (values) => PARTITIONS.flatMap((partition) => values.map((value) => `${partition}: ${value}`));
  // A broker may answer EndTxn before it has written the markers.
  await expect.poll(async () => texts(await stored(topic.place)), STEP).toEqual(everywhere(log));
  expect(texts(await committed(topic.place))).toEqual(everywhere(visible));
}

onBrokers(["disk"], (server) => {
  describe.each(PRODUCERS)("$client", ({ client, bumpsEpoch }) => {
    test("commits, aborts, and ends a transaction that was open during kill -9", async () => {
      const topic = await Topic.create(server().bootstrap);
      const producer = await Transactor.start(client, topic.place, randomUUID());
      await producer.do("begin", "send a", "commit", "begin", "send b", "abort", "begin", "send c");
      await expectLog(topic, ["a", "commit", "b", "abort", "c"], ["a"]);
      const records = (await stored(topic.place)).filter(({ partition, marker }) => partition === 0 && !marker);
      expect(records.map(({ epoch }) => epoch)).toEqual(bumpsEpoch ? [0, 1, 2] : [0, 0, 0]);

      await crash(server());
      await expectLog(topic, ["a", "commit", "b", "abort", "c"], ["a"]);
      await producer.do("send d", "commit");
      await expectLog(topic, ["a", "commit", "b", "abort", "c", "d", "commit"], ["a", "c", "d"]);
    });

    test("fences a zombie, whether it next writes or commits", async () => {
      const [topic, id] = [await Topic.create(server().bootstrap), randomUUID()];
      const first = await Transactor.start(client, topic.place, id);
      await first.do("begin", "send first");
      const second = await Transactor.start(client, topic.place, id);
      await second.do("begin", "send second");
      expect(await first.attempt("commit")).toMatch(FENCED);
      const third = await Transactor.start(client, topic.place, id);
      await third.do("begin", "send third");
      expect(await second.attempt("send late")).toMatch(FENCED);
      await third.do("commit");
      await expectLog(topic, ["first", "abort", "second", "abort", "third", "commit"], ["third"]);
    });
  });
});
