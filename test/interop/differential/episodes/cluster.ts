import { ApiVersions } from "../../../../src/protocol/messages/api-versions.ts";
import { DescribeCluster } from "../../../../src/protocol/messages/describe-cluster.ts";
import { DescribeTopicPartitions } from "../../../../src/protocol/messages/describe-topic-partitions.ts";
import { ElectLeaders } from "../../../../src/protocol/messages/elect-leaders.ts";
import { FindCoordinator } from "../../../../src/protocol/messages/find-coordinator.ts";
import { ListPartitionReassignments } from "../../../../src/protocol/messages/list-partition-reassignments.ts";
import { Metadata } from "../../../../src/protocol/messages/metadata.ts";
import { createTopic, deleteTopics, type Episode, NO_SUCH_TOPIC, somePartitions, wander } from "../episode.ts";

/** What clients and tools ask about the cluster and its topics. */
export const cluster: Episode = async (pair, random, name) => {
  const topics = [];
  for (const letter of ["a", "B", "c"]) topics.push(await createTopic(pair, `${name}-${letter}`, random.int(1, 4)));
  const names = [...topics.map((topic) => topic.name), NO_SUCH_TOPIC.name, "not valid", ""];
  const flag = () => random.oneIn(2);

  const metadata = () => {
    const version = pair.version(Metadata);
    // Before version 4 a request cannot forbid creating a topic.
    const askable = names.filter((each) => version >= 4 || each !== NO_SUCH_TOPIC.name);
    const byName = random.list(0, 3, () => ({ name: random.pick(askable) }));
    const byId = random
      .some([...topics, NO_SUCH_TOPIC])
      .map(({ topicId }) => ({ topicId, name: random.pick([null, ""]) }));
    const request = {
      topics: version >= 12 && flag() ? byId : random.mostly(byName, null),
      allowAutoTopicCreation: false,
      includeClusterAuthorizedOperations: flag(),
      includeTopicAuthorizedOperations: flag(),
    };
    return pair.ask(Metadata, request, version);
  };
  const describePages = async () => {
    // The empty name makes Kafka fail with a NullPointerException.
    const wanted = random.list(1, 4, () => ({ name: random.pick(names.filter(Boolean)) }));
    let cursor = random.oneIn(3) ? { topicName: random.pick(names), partitionIndex: random.int(-1, 5) } : null;
    do {
      const request = { topics: wanted, responsePartitionLimit: random.pick([0, 1, 2, 3, 2000]), cursor };
      cursor = (await pair.ask(DescribeTopicPartitions, request)).nextCursor;
    } while (cursor);
  };
  // Kafka's own topics sort before the cursor, and so take no room in the page.
  const describeAll = () =>
    pair.ask(DescribeTopicPartitions, { cursor: { topicName: name }, responsePartitionLimit: random.int(1, 12) });
  const findCoordinator = () => {
    const keys = random.list(0, 3, () => random.pick(["one", "two", ""]));
    return pair.ask(FindCoordinator, {
      key: keys[0],
      coordinatorKeys: keys,
      keyType: random.mostly(random.int(0, 1), 2),
    });
  };
  const elect = () => {
    const wanted = somePartitions(random, topics).map(({ topic, indexes }) => ({ topic, partitions: indexes }));
    return pair.ask(ElectLeaders, {
      electionType: random.mostly(random.int(0, 1), 2),
      topicPartitions: random.mostly(wanted, null, []),
    });
  };
  const listReassignments = () => {
    const wanted = somePartitions(random, topics).map(({ name, indexes }) => ({ name, partitionIndexes: indexes }));
    return pair.ask(ListPartitionReassignments, { topics: random.mostly(wanted, null) });
  };
  const label = () => random.mostly("tool-1.2", "", "-a", "a b");

  // Both listings come before any request that opens a partition.
  await pair.ask(Metadata, { topics: null }, 13);
  await describeAll();
  await wander(random, 100, [
    [8, metadata],
    [3, describePages],
    [1, describeAll],
    [3, findCoordinator],
    [2, elect],
    [1, listReassignments],
    [2, () => pair.ask(ApiVersions, { clientSoftwareName: label(), clientSoftwareVersion: label() })],
    [
      2,
      () =>
        pair.ask(DescribeCluster, {
          includeClusterAuthorizedOperations: flag(),
          endpointType: random.mostly(1, 0, 2, 3),
          includeFencedBrokers: flag(),
        }),
    ],
  ]);

  const created = { name: `${name}-auto` };
  await pair.ask(Metadata, { topics: [created], allowAutoTopicCreation: true }, 13);
  await pair.kafka.until(
    Metadata,
    { topics: [created], allowAutoTopicCreation: false },
    (reply) => !reply.topics[0].errorCode,
  );
  await pair.ask(Metadata, { topics: [created] }, 13);
  await deleteTopics(pair, [...topics, created]);
};
