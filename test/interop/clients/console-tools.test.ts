// Kafka's own command-line tools, as an operator uses them.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { Program, run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { kafkaClass } from "../tools/kafka-server.ts";
import { wholeLines } from "./client.ts";
import { CLIENTS, installClients } from "./clients.ts";
import { columns } from "./columns.ts";
import { Group } from "./group.ts";
import { onTargets } from "./matrix.ts";
import { PARTITIONS, Topic } from "./topic.ts";

/** The class behind each of Kafka's `kafka-NAME.sh` scripts. */
const TOOLS = {
  "broker-api-versions": "org.apache.kafka.tools.BrokerApiVersionsCommand",
  cluster: "org.apache.kafka.tools.ClusterTool",
  configs: "kafka.admin.ConfigCommand",
  "console-consumer": "org.apache.kafka.tools.consumer.ConsoleConsumer",
  "console-producer": "org.apache.kafka.tools.ConsoleProducer",
  "consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
  "delete-records": "org.apache.kafka.tools.DeleteRecordsCommand",
  "get-offsets": "org.apache.kafka.tools.GetOffsetShell",
  topics: "org.apache.kafka.tools.TopicCommand",
  "verifiable-producer": "org.apache.kafka.tools.VerifiableProducer",
};

beforeAll(installClients);

onTargets(["disk"], (server) => {
  async function javaArguments(commandLine: string) {
    const [name, ...args] = commandLine.split(" ");
    return [...(await kafkaClass(TOOLS[name])), ...args, "--bootstrap-server", server().bootstrap];
  }

  async function tool(commandLine: string, input = "") {
    return run("java", await javaArguments(commandLine), { input });
  }

  /** All that a tool prints when it is refused. The tools do not agree on a stream or an exit code. */
  async function complaint(commandLine: string) {
    const program = new Program("java", await javaArguments(commandLine), { input: "" });
    await program.exited;
    return program.stdout + program.stderr;
  }

  test("kafka-topics creates, describes, grows, lists and deletes a topic", async () => {
    const topic = `topic-${randomUUID()}`;
    const create = `topics --create --topic ${topic} --partitions 2 --config retention.ms=86400000`;
    expect(await tool(create)).toBe(`Created topic ${topic}.\n`);
    expect(await complaint(create)).toContain("TopicExistsException");
    await tool(`topics --alter --topic ${topic} --partitions 3`);
    expect(await complaint(`topics --alter --topic ${topic} --partitions 1`)).toContain("InvalidPartitionsException");

    const [summary, ...partitions] = wholeLines(await tool(`topics --describe --topic ${topic}`));
    expect(summary).toMatch(/\tTopicId: (?!A{22})[\w-]{22}\tPartitionCount: 3\tReplicationFactor: 1\t/);
    expect(summary).toMatch(/Configs: .*retention\.ms=86400000/);
    const ledByTheBroker = /\tPartition: (\d+)\tLeader: (\d+)\tReplicas: \2\tIsr: \2\b/;
    expect(partitions.map((line) => ledByTheBroker.exec(line)?.[1])).toEqual(["0", "1", "2"]);

    expect(wholeLines(await tool("topics --list"))).toContain(topic);
    await tool(`topics --delete --topic ${topic}`);
    expect(wholeLines(await tool("topics --list"))).not.toContain(topic);
  });

  test("kafka-configs sets, removes, shows and refuses topic configs", async () => {
    const { topic } = await Topic.create(server().bootstrap);
    const configs = `configs --entity-type topics --entity-name ${topic}`;
    const settings = (output: string) => output.match(/(?<=^ {2})\S+=\S*(?= sensitive=)/gm);
    await tool(`${configs} --alter --add-config retention.ms=3600000,max.message.bytes=2000`);
    await tool(`${configs} --alter --delete-config max.message.bytes`);
    expect(await complaint(`${configs} --alter --add-config retention.ms=soon`)).toMatch(
      /InvalidConfigurationException/,
    );

    expect(settings(await tool(`${configs} --describe`))).toEqual(["retention.ms=3600000"]);
    expect(settings(await tool(`${configs} --describe --all`))).toEqual(
      expect.arrayContaining(["cleanup.policy=delete", "max.message.bytes=1048588", "retention.ms=3600000"]),
    );
  });

  test("the console producer and consumer keep headers, keys, nulls and empty values, on a topic made by use", async () => {
    const topic = `topic-${randomUUID()}`;
    const lines = "a:1,a:2\tkey\tgrüße\nb:null\tnull\t\nc:\t\tnull\n";
    const parse = ["parse.headers=true", "parse.key=true", "null.marker=null"].map(
      (each) => `--reader-property ${each}`,
    );
    await tool(`console-producer --topic ${topic} ${parse.join(" ")}`, lines);

    const print = "--formatter-property print.headers=true --formatter-property print.key=true";
    expect(await tool(`console-consumer --topic ${topic} --from-beginning --max-messages 3 ${print}`)).toBe(lines);
    expect(await tool(`console-consumer --topic ${topic} --partition 0 --offset 2 --max-messages 1`)).toBe("null\n");
  });

  test("kafka-get-offsets and kafka-delete-records see and move the ends of a log", async () => {
    const topic = `topic-${randomUUID()}`;
    // The producer stamps each record with this time plus the time that it has been running.
    const produce = `verifiable-producer --topic ${topic} --max-messages 10 --throughput 50 --message-create-time`;
    const acknowledged = wholeLines(await tool(`${produce} ${Date.now()}`))
      .map((line) => JSON.parse(line))
      .filter(({ name }) => name === "producer_send_success");
    expect(acknowledged.map(({ offset }) => offset)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);

    const folder = scratchFolder();
    onTestFinished(folder.remove);
    const file = join(folder.path, "offsets.json");
    writeFileSync(file, JSON.stringify({ version: 1, partitions: [{ topic, partition: 0, offset: 4 }] }));
    expect(await tool(`delete-records --offset-json-file ${file}`)).toContain(
      `partition: ${topic}-0\tlow_watermark: 4\n`,
    );

    const print = "--formatter-property print.timestamp=true";
    const kept = wholeLines(await tool(`console-consumer --topic ${topic} --from-beginning --max-messages 6 ${print}`));
    expect(kept.map((line) => line.split("\t")[1])).toEqual(["4", "5", "6", "7", "8", "9"]);
    const times = kept.map((line) => Number(/^CreateTime:(\d+)/.exec(line)[1]));

    const offsetAt = (time: string | number) => tool(`get-offsets --topic ${topic} --time ${time}`);
    expect(await offsetAt("earliest")).toBe(`${topic}:0:4\n`);
    expect(await offsetAt("latest")).toBe(`${topic}:0:10\n`);
    expect(await offsetAt(times[3])).toBe(`${topic}:0:${4 + times.indexOf(times[3])}\n`);
    expect(await offsetAt("max-timestamp")).toBe(`${topic}:0:${4 + times.indexOf(Math.max(...times))}\n`);
    expect(await offsetAt(Math.max(...times) + 1)).toBe("");
  });

  test("kafka-consumer-groups describes, resets and deletes a group", async () => {
    const client = await CLIENTS["franz-go"]();
    const topic = await Topic.create(server().bootstrap);
    const group = new Group(topic, client);
    const groups = (options: string) => `consumer-groups --group ${group.id} ${options}`;
    const reset = groups(`--reset-offsets --topic ${topic.topic} --shift-by -5 --execute`);
    const members = [await group.join(), await group.join()];
    await group.expectToConsume(await topic.produce(client));
    const committed = await topic.endOffsets();

    expect(await tool(groups("--describe --state"))).toMatch(/ cooperative-sticky +Stable +2 *\n/);
    expect(columns(await tool(groups("--describe --members")), "CLIENT-ID", "HOST", "#PARTITIONS")).toEqual([
      "kgo /127.0.0.1 2",
      "kgo /127.0.0.1 2",
    ]);
    expect(await complaint(groups("--delete"))).toContain("GroupNotEmptyException");
    for (const member of members) await group.leave(member);

    await topic.produce(client);
    const ends = await topic.endOffsets();
    expect(columns(await tool(groups("--describe")), "PARTITION", "CURRENT-OFFSET", "LOG-END-OFFSET", "LAG")).toEqual(
      PARTITIONS.map((each) => `${each} ${committed[each]} ${ends[each]} ${ends[each] - committed[each]}`),
    );
    expect(columns(await tool("consumer-groups --list --state empty"), "GROUP", "STATE")).toContain(
      `${group.id} Empty`,
    );

    await tool(reset);
    await tool(groups(`--delete-offsets --topic ${topic.topic}:0`));
    expect(await topic.committedOffsets(group.id)).toEqual([-1, ...committed.slice(1).map((offset) => offset - 5)]);

    await tool(groups("--delete"));
    expect(wholeLines(await tool("consumer-groups --list"))).not.toContain(group.id);
    expect(await topic.committedOffsets(group.id)).toEqual([-1, -1, -1, -1]);
  });

  test("kafka-broker-api-versions shows the broker, with versions that the Java client can use", async () => {
    const output = await tool("broker-api-versions");
    expect(output).toContain(`${server().bootstrap} (id: `);
    expect(output).toMatch(/\tProduce\(0\): 0 to \d+ \[usable: \d+\]/);
    expect(output).toMatch(/\tFetch\(1\): \d+ to \d+ \[usable: \d+\]/);
    expect(output).not.toContain("unusable");
  });

  test("kafka-cluster shows a cluster id that lasts across a restart", async () => {
    const before = await tool("cluster cluster-id");
    expect(before).toMatch(/^Cluster ID: [\w-]{22}\n$/);
    await server().kill();
    await server().start();
    expect(await tool("cluster cluster-id")).toBe(before);
  });
});
