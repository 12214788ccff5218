import { CreatePartitions } from "../../../../src/protocol/messages/create-partitions.ts";
import { CreateTopics } from "../../../../src/protocol/messages/create-topics.ts";
import { DeleteTopics } from "../../../../src/protocol/messages/delete-topics.ts";
import { Metadata } from "../../../../src/protocol/messages/metadata.ts";
import { ZERO_UUID } from "../../../../src/protocol/schema.ts";
import { deleteTopics, type Episode, NO_SUCH_TOPIC, TIMEOUT_MS, wander } from "../episode.ts";

/** Creates, grows and deletes topics, by good requests and bad. */
export const topics: Episode = async (pair, random, prefix) => {
  const good = ["a", "b", "c.d"].map((name) => `${prefix}-${name}`);
  const anyName = () => random.mostly(random.pick(good), "", ".", "..", "é", "a b", "x".repeat(250));
  const brokerIds = () => random.mostly([1], [], [2], [1, 1], [-1]);
  const ids = [NO_SUCH_TOPIC.topicId];
  const look = async () => {
    const reply = await pair.ask(
      Metadata,
      { topics: good.map((name) => ({ name })), allowAutoTopicCreation: false },
      13,
    );
    ids.push(...reply.topics.map(({ topicId }) => topicId).filter((id) => id !== ZERO_UUID));
  };

  const anyTopic = () => {
    const assignments = random.list(1, 2, (at) => ({
      partitionIndex: random.mostly(at, 0, 3),
      brokerIds: brokerIds(),
    }));
    const shape = random.oneIn(4)
      ? { assignments, numPartitions: random.mostly(-1, 1), replicationFactor: random.mostly(-1, 1) }
      : { numPartitions: random.mostly(random.int(1, 3), -1, 0, -2), replicationFactor: random.mostly(1, -1, 0, -2) };
    const config = random.mostly(
      { name: "retention.ms", value: "5000" },
      { name: "retention.ms", value: null },
      { name: "no.such", value: "1" },
    );
    return { name: anyName(), ...shape, configs: random.list(0, 1, () => config) };
  };
  const create = async (validateOnly: boolean) => {
    await pair.ask(CreateTopics, { topics: random.list(0, 3, anyTopic), validateOnly });
    if (!validateOnly) await look();
  };
  const tryOut = (topic) =>
    pair.ask(CreateTopics, { topics: [{ numPartitions: 1, replicationFactor: 1, ...topic }], validateOnly: true });
  const grow = (validateOnly: boolean) => {
    const wanted = random.list(0, 2, () => ({
      name: anyName(),
      count: random.int(-1, 5),
      assignments: random.oneIn(3) ? random.list(0, 2, () => ({ brokerIds: brokerIds() })) : null,
    }));
    return pair.ask(CreatePartitions, { topics: wanted, validateOnly, timeoutMs: TIMEOUT_MS });
  };
  const remove = () => {
    const byName = () => ({ name: anyName(), topicId: ZERO_UUID });
    const byId = () => ({ name: null, topicId: random.pick(ids) });
    const odd = () => random.pick([{ name: null }, { name: "both", topicId: NO_SUCH_TOPIC.topicId }]);
    const wanted = random.list(0, 2, () => random.mostly(random.pick([byName, byId]), odd)());
    return pair.ask(DeleteTopics, { topics: wanted, topicNames: random.list(0, 2, anyName), timeoutMs: TIMEOUT_MS });
  };

  await wander(random, 60, [
    [3, () => create(false)],
    [8, () => create(true)],
    [1, () => tryOut({ name: `${prefix}-c_d` })],
    [1, () => tryOut({ name: `${prefix}-copies`, replicationFactor: 3 })],
    [1, () => tryOut({ name: `${prefix}-wide`, numPartitions: 10_001 })],
    [1, () => grow(false)],
    [6, () => grow(true)],
    [2, remove],
    [2, look],
  ]);
  await deleteTopics(
    pair,
    good.map((name) => ({ name })),
  );
};
