import { KAFKA_KEYS } from "../../../../src/broker/config-keys.ts";
import { AlterConfigs } from "../../../../src/protocol/messages/alter-configs.ts";
import { DescribeConfigs } from "../../../../src/protocol/messages/describe-configs.ts";
import { IncrementalAlterConfigs } from "../../../../src/protocol/messages/incremental-alter-configs.ts";
import { createTopic, deleteTopics, type Episode, NO_SUCH_TOPIC, wander } from "../episode.ts";

const [TOPIC, BROKER] = [2, 4];
const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3];
const NUMBERS = [
  "-3",
  "-2",
  "-1",
  "0",
  "1",
  "4",
  "+9",
  " 17 ",
  "23",
  "2000000",
  "3000000000",
  "9223372036854775808",
  "1.5",
  "1k",
  "",
];
const VALUES = {
  boolean: ["true", "false", "FALSE", " false", "no", ""],
  int: NUMBERS,
  long: NUMBERS,
  double: ["0", "0.25", "1", "1.5", "-1", ".5", "1e-1", "0.0001", "x", ""],
  string: ["producer", "gzip", "GZIP", "CreateTime", "LogAppendTime", " LogAppendTime", ""],
  list: ["delete", "compact", "compact,delete", "delete, compact", "delete,delete", "0:1", "0:1,1:1", "*", "x", ""],
};

/** Every topic config, with values of every sort. */
export const configs: Episode = async (pair, random, name) => {
  const topic = await createTopic(pair, name, 1);
  const keys = [...KAFKA_KEYS.keys()];
  const lists = keys.filter((key) => KAFKA_KEYS.get(key).type === "list");
  const resource = (...invalid: string[]) => ({
    resourceType: TOPIC,
    resourceName: random.mostly(name, NO_SUCH_TOPIC.name, ...invalid),
  });
  const edit = (
    key = random.mostly(random.pick(keys), "no.such"),
    configOperation = random.mostly(SET, DELETE, APPEND),
  ) => {
    // Kafka takes blanks in what is appended or subtracted for part of an item, where Korvet drops them.
    const values = VALUES[KAFKA_KEYS.get(key)?.type ?? "int"].filter(
      (each) => configOperation < APPEND || /^\S+$/.test(each),
    );
    const picked = random.oneIn(20) ? null : random.pick(values);
    // This Kafka has no remote storage, and Korvet always has a cold tier.
    const value = key === "remote.storage.enable" && picked === "true" ? "false" : picked;
    return { name: key, value, configOperation };
  };

  const describe = (resources) =>
    pair.ask(DescribeConfigs, { resources, includeSynonyms: random.oneIn(2), includeDocumentation: random.oneIn(6) });
  const alter = async (api: typeof AlterConfigs | typeof IncrementalAlterConfigs, edits, validateOnly: boolean) => {
    const isPlain = edits.every(({ configOperation }) => configOperation === SET);
    const wanted = { ...(isPlain ? resource("not valid", "") : resource()), configs: edits };
    // Kafka never replies to an AlterConfigs that repeats a resource.
    await pair.ask(api, {
      resources: api !== AlterConfigs && random.oneIn(20) ? [wanted, wanted] : [wanted],
      validateOnly,
    });
    if (!validateOnly) await describe([{ resourceType: TOPIC, resourceName: name, configurationKeys: null }]);
  };
  const anyAlter = (validateOnly: boolean) =>
    alter(
      random.pick([AlterConfigs, IncrementalAlterConfigs]),
      random.list(1, 2, () => edit()),
      validateOnly,
    );
  const someKeys = () => random.mostly(random.some([...keys, "no.such"], 1, 3), null, []);
  const brokerKeys = ["node.id", "num.partitions", "message.max.bytes", "num.io.threads"];

  await wander(random, 120, [
    [24, () => anyAlter(true)],
    [3, () => anyAlter(false)],
    [1, () => alter(IncrementalAlterConfigs, [edit(random.pick(lists), random.pick([APPEND, SUBTRACT]))], false)],
    [6, () => describe(random.list(0, 2, () => ({ ...resource("not valid", ""), configurationKeys: someKeys() })))],
    [
      2,
      () =>
        describe([
          {
            resourceType: BROKER,
            resourceName: random.mostly("1", "2", "x"),
            configurationKeys: random.some(brokerKeys),
          },
        ]),
    ],
    [
      1,
      () => {
        const resources = [
          { resourceType: BROKER, resourceName: "1", configs: [{ name: "message.max.bytes", value: "5000" }] },
        ];
        return pair.ask(random.pick([AlterConfigs, IncrementalAlterConfigs]), { resources, validateOnly: true });
      },
    ],
  ]);
  const again = { resourceType: TOPIC, resourceName: name, configurationKeys: ["min.cleanable.dirty.ratio"] };
  await alter(AlterConfigs, [edit("min.cleanable.dirty.ratio", SET)], false);
  await describe([again, again]);
  await deleteTopics(pair, [topic]);
};
