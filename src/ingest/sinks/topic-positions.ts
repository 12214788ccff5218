import { MIB } from "../../base/units.ts";
import { UserError } from "../../base/user-error.ts";
import type { Cluster } from "../../client/cluster.ts";
import { KafkaError } from "../../client/errors.ts";
import { readTopic } from "../../client/reader.ts";
import { Topic } from "../../client/topic.ts";
import { createTopic, visibleConfigs } from "../../client/topic-admin.ts";

/** Every start reads the topic whole, and the newest segment is never compacted. */
const SEGMENT_BYTES = 16 * MIB;

/** A compacted topic in which pipelines that write to topics keep their states, one key each. */
export class TopicPositions {
  readonly #cluster: Cluster;
  readonly #name: string;

  constructor(cluster: Cluster, name: string) {
    this.#cluster = cluster;
    this.#name = name;
  }

  /** The last value of each key. */
  async read(): Promise<Map<string, Buffer | null>> {
    const values = new Map<string, Buffer | null>();
    const topic = await Topic.find(this.#cluster, this.#name);
    if (topic === undefined) return values;
    for await (const { records } of readTopic(topic, { from: { kind: "earliest" }, follow: false })) {
      for (const { key, value } of records) values.set(String(key), value && Buffer.from(value));
    }
    return values;
  }

  /** Makes the topic if it is missing. */
  async open(): Promise<Topic> {
    const topic = (await Topic.find(this.#cluster, this.#name)) ?? (await this.#create());
    if ((await visibleConfigs(topic)).get("cleanup.policy")?.includes("delete")) {
      throw new UserError(
        `Topic ${this.#name} deletes old records, and would lose the pipeline's position.`,
        "Set its cleanup.policy to compact, or name another in positionTopic.",
      );
    }
    return topic;
  }

  async #create(): Promise<Topic> {
    const configs = [
      { name: "cleanup.policy", value: "compact" },
      { name: "segment.bytes", value: String(SEGMENT_BYTES) },
    ];
    await createTopic(this.#cluster, this.#name, 1, configs).catch((cause: unknown) => {
      if (!(cause instanceof KafkaError) || cause.isRetriable) throw cause;
      if (cause.error === "TOPIC_ALREADY_EXISTS") return;
      const fix = "It holds the pipeline's position. Create it as a compacted topic, or name one in positionTopic.";
      throw new UserError(cause.message, fix, { cause });
    });
    // This waits for the brokers to hear of it.
    return Topic.open(this.#cluster, this.#name, { autoCreate: true });
  }
}
