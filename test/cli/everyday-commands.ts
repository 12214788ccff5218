import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Kafka, logLevel, Partitioners } from "kafkajs";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { commandWith, inOwnProcess } from "./command.ts";

/** What `topics`, `groups`, `produce` and `consume` do on any Kafka server. KafkaJS is the independent witness. */
export function testEverydayCommands(bootstrap: () => string, execute = inOwnProcess) {
  const { run, start, json, failure } = commandWith(() => ["--bootstrap-server", bootstrap()], execute);
  const kafka = (clientId = "test") => new Kafka({ clientId, brokers: [bootstrap()], logLevel: logLevel.NOTHING });

  async function seed(topic: string, numPartitions: number, messages) {
    await run(`topics create ${topic} --partitions ${numPartitions}`);
    // Waits for every leader. KafkaJS, retrying one that is not ready, would repeat the records of the others.
    await run(`topics describe ${topic}`);
    const producer = kafka().producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    await producer.send({ topic, messages });
    await producer.disconnect();
  }

  const NOW_MS = Date.now();
  const minutesAgo = (minutes: number) => new Date(NOW_MS - minutes * 60_000);
  /** Values 0 to 4 in partition 0, written 50, 40, 30, 20 and 10 minutes ago. */
  const TIMELINE = [0, 1, 2, 3, 4].map((n) => ({
    partition: 0,
    value: `${n}`,
    timestamp: `${+minutesAgo(50 - 10 * n)}`,
  }));

  test("a topic is created, altered, described, listed and deleted", async () => {
    await run("topics create life --partitions 2 --set retention.ms=90000000 --set retention.bytes=5000000");
    expect(await failure("topics create life")).toContain("TOPIC_ALREADY_EXISTS");
    await run("topics create life --if-not-exists");
    expect(await failure("topics alter life --partitions 1 --unset retention.ms")).toContain("INVALID_PARTITIONS");
    expect(await failure("topics alter life --partitions 9 --set retention.ms=soon")).toContain("INVALID_CONFIG");
    await run("topics alter life --partitions 3 --unset retention.bytes --set max.message.bytes=2000");

    const [described] = await json("topics describe life");
    expect(described.partitions).toMatchObject(
      [0, 1, 2].map((partition) => ({ partition, startOffset: 0, endOffset: 0 })),
    );
    expect(described.configs).toEqual([
      { name: "max.message.bytes", value: "2000", isDefault: false },
      { name: "retention.ms", value: "90000000", isDefault: false },
    ]);
    expect((await run("topics list")).stdout).toMatch(/^life +3$/m);

    await run("topics delete life");
    // In this order, so that a read that created the topic would be seen.
    expect(await failure("consume life")).toContain("it does not exist");
    expect(await failure("topics delete life")).toContain("it does not exist");
  });

  test("a file from Windows makes a new topic, with keys and headers", async () => {
    const folder = scratchFolder();
    onTestFinished(folder.remove);
    const file = join(folder.path, "in.txt");
    writeFileSync(file, "\uFEFFa\tone\ttwo\r\n\r\nü\t\r\n\tlast ");
    const { stderr } = await run(["produce", "windows", file, "-k", "\\t", "-H", "h=1=2", "-H", "h="]);
    expect(stderr).toBe("Wrote 3 records to windows, and skipped 1 empty line.\n");
    const headers = ["1=2", ""].map((value) => ({ key: "h", value }));
    expect(await json("consume windows")).toMatchObject([
      { offset: 0, key: "a", value: "one\ttwo", headers },
      { offset: 1, key: "ü", value: "", headers },
      { offset: 2, key: "", value: "last ", headers },
    ]);
  });

  test("keys go to the partitions that another client picks", async () => {
    const keys = Array.from({ length: 40 }, (_, n) => `key-${n}`);
    await seed(
      "keyed",
      5,
      keys.map((key) => ({ key, value: "theirs" })),
    );
    await run("produce keyed -k :", keys.map((key) => `${key}:ours\n`).join(""));
    const records = await json("consume keyed");
    const placed = (by) =>
      records.filter(({ value }) => value === by).map(({ key, partition }) => `${key} ${partition}`);
    expect(placed("ours")).toHaveLength(40);
    expect(placed("ours").sort()).toEqual(placed("theirs").sort());
  });

  test("many batches in every codec come back in order, and a closed pipe is a quiet exit", async () => {
    const input = Array.from({ length: 5000 }, (_, n) => `${n} ${"x".repeat(n % 200)}\n`).join("");
    await run("topics create bulk --partitions 2 --set max.message.bytes=50000");
    const codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
    for (const codec of codecs) await run(`produce bulk --partition 1 --compression ${codec}`, input);
    expect((await run("consume bulk")).stdout === input.repeat(codecs.length)).toBe(true);

    const reader = start("consume bulk --follow");
    reader.child.stdout.once("data", () => reader.child.stdout.destroy());
    expect([await reader.exited, reader.stderr]).toEqual([0, ""]);
  });

  test("JSON loses nothing of binary, null or empty", async () => {
    const binary = Buffer.from([0xff, 0]);
    await seed("binary", 1, [
      { key: binary, value: "\uFEFFa\nb", headers: { h: binary } },
      { key: "", value: null },
    ]);
    await run("produce binary --keep-empty-lines", Buffer.concat([binary, Buffer.from("\n\n")]));
    expect(await json("consume binary")).toMatchObject([
      { key: { base64: "/wA=" }, value: "\uFEFFa\nb", headers: [{ key: "h", value: { base64: "/wA=" } }] },
      { key: "", value: null },
      { key: null, value: { base64: "/wA=" } },
      { key: null, value: "" },
    ]);
  });

  test("a bad line is named, and exactly the lines before it are written", async () => {
    await run("topics create bad --set max.message.bytes=1000");
    const long = await failure("produce bad -k :", `a:1\n\nb:${"2".repeat(901)}\nc:${"3".repeat(902)}\nd:4\n`);
    expect(long).toMatch(/Line 4 is longer than the 903 bytes .* Wrote 2 records to bad/);
    expect(await failure("produce bad -k :", "e:5\n \t\nf\ng:7\n")).toMatch(/Line 3 lacks .* Wrote 1 record to bad/);
    expect((await run("consume bad -k =")).stdout).toBe(`a=1\nb=${"2".repeat(901)}\ne=5\n`);
  });

  test("reading starts at an offset or a time, inside a batch too, and trimming moves the start", async () => {
    await seed("places", 2, TIMELINE);
    const values = async (options) => (await run(`consume places ${options}`)).stdout.replaceAll("\n", "");
    expect(await values("--partition 0 --from 1 --max-records 2")).toBe("12");
    expect(await values(`--from ${minutesAgo(30).toISOString()}`)).toBe("234");
    expect(await values("--from 1m")).toBe("");
    expect(await failure("consume places --from 1")).toContain("each has its own offsets");
    expect(await failure("consume places --partition 2")).toContain("there is no partition 2");

    expect((await run("topics trim places --before latest --dry-run")).stdout).toMatch(/^0 +0 +5 +5$/m);
    await run("topics trim places --before 25m");
    expect(await values("--from-beginning")).toBe("34");
    expect(await failure("consume places -p 0 --from 2")).toContain("starts at 3 and ends at 5");
  });

  test("a slow writer's lines reach a follower at once, as do those of a new partition", async () => {
    await run("topics create live");
    const [writer, follower] = [start("produce live"), start("consume live --follow -n 3")];
    for (const line of ["one\n", "two\n"]) {
      writer.child.stdin.write(line);
      await follower.until(line, () => follower.stdout.endsWith(line), 20_000);
    }
    await run("topics alter live --partitions 2");
    await run("produce live -p 1", "three\n");
    expect([await follower.exited, follower.stdout]).toEqual([0, "one\ntwo\nthree\n"]);
  });

  test("a group is reset, described with its lag, listed and deleted", async () => {
    await seed("billed", 2, TIMELINE);
    expect(await failure("groups reset billing --to earliest")).toContain("has no offsets");
    await run("groups reset billing --topic billed --to 35m");
    const [plan] = await json("groups reset billing --to latest --dry-run");
    expect(plan[0]).toEqual({ topic: "billed", partition: 0, oldOffset: 2, offset: 5 });
    expect(await failure("groups reset billing -p 0 --to 6")).toContain("ends at 5");
    expect((await run("groups describe billing")).stdout).toMatch(/^billed +0 +2 +5 +3 +-$/m);
    await run("groups reset billing -p 0 --to 4");
    expect(await json("groups describe billing")).toMatchObject([{ state: "Empty", lag: 1, members: [] }]);
    expect((await run("groups list")).stdout).toMatch(/^billing +Empty/m);
    await run("groups delete billing");
    expect(await failure("groups describe billing")).toContain("it does not exist");
  });

  test("a live group shows its members safely, and is neither reset nor deleted", async () => {
    await seed("watched", 1, TIMELINE);
    const consumer = kafka("red\x1b[31m").consumer({ groupId: "watchers", maxWaitTimeInMs: 100 });
    onTestFinished(() => consumer.disconnect());
    await consumer.subscribe({ topic: "watched" });
    const joined = new Promise((resolve) => consumer.on(consumer.events.GROUP_JOIN, resolve));
    await consumer.run({ autoCommit: false, eachMessage: async () => {} });
    await joined;
    await consumer.commitOffsets([{ topic: "watched", partition: 0, offset: "1" }]);

    const { stdout } = await run("groups describe watchers");
    expect(stdout).toMatch(/^watched +0 +1 +5 +4 +red\\u001b\[31m/m);
    expect(stdout).not.toContain("\x1b");
    expect(await failure("groups reset watchers --to latest")).toContain("it has 1 member");
    expect(await failure("groups delete watchers")).toContain("Stop the group's consumers");
  });
}
