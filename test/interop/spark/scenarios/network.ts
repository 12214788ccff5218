import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { freePort } from "../../../support/ports.ts";
import { type ProxiedConnection, TcpProxy } from "../../../support/tcp-proxy.ts";
import { startTarget, type Target } from "../../tools/targets.ts";
import type { Rig } from "../rig.ts";
import { entries, numbered } from "../rows.ts";
import { range, Topic } from "../topic.ts";

// Found in the bytes of a Produce request or a Fetch reply that carries the test's records.
const MARK = "marked-record-";
const MARKED_ROWS = `SELECT concat('${MARK}', id) AS value FROM range(0, 3, 1, 1)`;
const MARKED_VALUES = range(0, 3).map((id) => `${MARK}${id}`);
// Rows then wait for the flush at the task's end.
const IN_ONE_BATCH = { "kafka.linger.ms": 60_000 };

export function behindProxy(rig: Rig) {
  describe("behind a TCP proxy at the advertised address", () => {
    let proxy: TcpProxy;
    let target: Target;
    beforeAll(async () => {
      proxy = await TcpProxy.start();
      target = await startTarget(rig.targetName, { advertisedPort: proxy.port });
      proxy.targetPort = target.server.port;
    });
    afterEach(() => proxy.forwardAll());
    afterAll(async () => {
      await proxy.close();
      await target?.remove();
    });

    const valuesIn = async (topic: Topic, options = {}) =>
      (await rig.spark.read(topic.source(options))).map(({ value }) => value);

    /** Returns a list that gains the connection of each attempt to produce the marked rows. */
    function loseFirstProduceReply(verdict: "cut" | "drop", onLost = () => {}) {
      const attempts: ProxiedConnection[] = [];
      proxy.onRequest = (chunk, connection) => {
        if (chunk.includes(MARKED_VALUES[0])) attempts.push(connection);
        return "forward";
      };
      proxy.onReply = (_, connection) => {
        if (connection !== attempts[0]) return "forward";
        onLost();
        return verdict;
      };
      return attempts;
    }

    test.each(["advertised", "bound"])("records pass through it when Spark starts at the %s address", async (entry) => {
      const topic = await new Topic(entry === "bound" ? target.server.port : proxy.port).create();
      const seen = { requests: "", replies: "" };
      const note = (direction: keyof typeof seen) => (chunk: Buffer) => {
        seen[direction] += chunk.toString("latin1");
        return "forward" as const;
      };
      proxy.onRequest = note("requests");
      proxy.onReply = note("replies");
      await rig.spark.write(MARKED_ROWS, topic.sink());
      expect(await valuesIn(topic)).toEqual(MARKED_VALUES);
      expect(MARKED_VALUES.filter((value) => seen.requests.includes(value))).toEqual(MARKED_VALUES);
      expect(MARKED_VALUES.filter((value) => seen.replies.includes(value))).toEqual(MARKED_VALUES);
    });

    test("a query goes on when the proxy cuts its connections", async () => {
      const topic = await new Topic(proxy.port).create();
      await topic.append(range(0, 5));
      const query = await rig.spark.stream(topic.source());
      await query.drain();
      proxy.cutAll();
      await topic.append(range(5, 10));
      expect(entries(await query.drain())).toEqual(numbered(0, 10));
    });

    test.each([
      ["is cut off, the retry is stored once", "cut", true],
      ["never comes within kafka.request.timeout.ms, the retry is stored once", "drop", true],
      // The control: it shows that the first attempt was stored.
      ["is cut off with idempotence turned off, the retry is stored again", "cut", false],
    ] as const)("when the sink's Produce reply %s", async (_, verdict, idempotence) => {
      const topic = await new Topic(proxy.port).create();
      const attempts = loseFirstProduceReply(verdict);
      await rig.spark.write(
        MARKED_ROWS,
        topic.sink({
          ...IN_ONE_BATCH,
          ...(verdict === "drop" && { "kafka.request.timeout.ms": 4000 }),
          ...(!idempotence && { "kafka.enable.idempotence": false }),
        }),
      );
      expect(attempts).toHaveLength(2);
      expect(await valuesIn(topic)).toEqual(idempotence ? MARKED_VALUES : [...MARKED_VALUES, ...MARKED_VALUES]);
    });

    test("when the broker is killed before the sink has its Produce reply, the retry is stored once", async () => {
      const topic = await new Topic(proxy.port).create();
      let attempts: ProxiedConnection[];
      const restarted = new Promise<void>((onLost) => (attempts = loseFirstProduceReply("drop", onLost)))
        .then(() => target.server.kill())
        .then(() => target.server.start());
      await Promise.all([restarted, rig.spark.write(MARKED_ROWS, topic.sink(IN_ONE_BATCH))]);
      expect(attempts.length).toBeGreaterThan(1);
      expect(await valuesIn(topic)).toEqual(MARKED_VALUES);
    });

    test("the source fetches again when a Fetch reply never comes within kafka.request.timeout.ms", async () => {
      const topic = await new Topic(proxy.port).create();
      await topic.append(MARKED_VALUES);
      const replies: ProxiedConnection[] = [];
      proxy.onReply = (chunk, connection) => {
        if (chunk.includes(MARKED_VALUES[0])) replies.push(connection);
        return connection === replies[0] ? "drop" : "forward";
      };
      // Under the default request timeout of 30 s, the poll would give up first.
      const timeouts = { "kafka.request.timeout.ms": 4000, "kafkaConsumer.pollTimeoutMs": 25_000 };
      expect(await valuesIn(topic, timeouts)).toEqual(MARKED_VALUES);
      expect(replies).toHaveLength(2);
    });
  });
}

export function wrongAdvertisedAddress(rig: Rig) {
  const isKorvet = rig.targetName !== "kafka";
  const title = `a wrong advertised address times out in Spark${isKorvet ? ", and Korvet's log names it" : ""}`;
  test(title, async ({ onTestFinished }) => {
    const closedPort = await freePort();
    const target = await startTarget(rig.targetName, { advertisedPort: closedPort });
    onTestFinished(() => target.remove());
    const { program, port } = target.server;
    const loggedBefore = program.stdout.length;
    const impatient = {
      "kafka.request.timeout.ms": 4000,
      "kafka.default.api.timeout.ms": 4000,
      "fetchOffset.numRetries": 1,
      "fetchOffset.retryIntervalMs": 10,
    };
    const reading = rig.spark.read(new Topic(port).source(impatient));
    await expect(reading).rejects.toThrow("Timed out waiting for a node assignment");
    if (!isKorvet) return;
    const warning = () => program.stdout.slice(loggedBefore).match(/^.*advertised.*\n/m)?.[0];
    await expect.poll(warning).toContain(String(closedPort));
  });
}
