import { present } from "../../../base/assert.ts";
import { UserError } from "../../../base/user-error.ts";
import { Cluster } from "../../../client/cluster.ts";
import { parseDdl } from "../../../delta/ddl.ts";
import type { ValueFormat } from "../../columns/gatherer.ts";
import { kafkaRows } from "../../columns/kafka-rows.ts";
import type { Options } from "../../options.ts";
import { RegistryDecoder } from "../../registry/registry-decoder.ts";
import { localRegistry, type OpenRegistry, refuseRegistry, registryOf } from "../../registry/registry-options.ts";
import type { OpenSource, Source, SourceContext, SourcePlan } from "../../source.ts";
import { connectionOf, RETRY_FOR_MS, withFix } from "./connection-options.ts";
import type { TopicsPosition } from "./position.ts";
import { settleSparkOptions } from "./spark-options.ts";
import { FROM_EARLIEST, FROM_LATEST, type Start, startOf } from "./start.ts";
import { SubscribedTopics } from "./subscribed-topics.ts";
import { subscriptionOf } from "./subscription.ts";
import { TopicReader } from "./topic-reader.ts";
import { TopicStream } from "./topic-stream.ts";

interface Settings {
  readonly identity: string;
  readonly format: ValueFormat;
  readonly registry: OpenRegistry | undefined;
  /** The setting by which records would land without their schemas, unless they do. */
  readonly schemaWaiver: string | undefined;
  readonly start: Start;
  readonly failOnDataLoss: boolean;
  readonly maxOffsets?: number;
}

/** `format: kafka`. */
export function kafkaSource(options: Options, sink: { readonly mergeKeys?: readonly string[] }): OpenSource {
  const connection = connectionOf(options);
  const subscription = subscriptionOf(options, connection.defaultTopic);
  const format = { ...valueFormatOf(options), mergeKeys: sink.mergeKeys };
  // Brokers may move, and topic ids tell one cluster from another. Event Hubs has no ids, and never moves.
  const where = connection.isEventHubs ? ` at ${connection.description}` : "";
  const settings = {
    identity: `Kafka ${subscription.description}${where}, as ${format.format}`,
    format,
    registry: registryFor(options, format, connection.isLocal),
    schemaWaiver: options.boolean("failOnMissingSchema") === false ? undefined : "failOnMissingSchema",
    start: startOf(options),
    failOnDataLoss: options.boolean("failOnDataLoss") ?? true,
    maxOffsets: options.integer("maxOffsetsPerTrigger", 1),
  };
  settleSparkOptions(options);
  return async (context) =>
    sourceOn(new SubscribedTopics(await connection.open(context), subscription), settings, context);
}

interface LocalTopic {
  readonly failOnMissingSchema: boolean;
  readonly topic: string;
  readonly topicId: string;
  readonly format: ValueFormat;
}

/** For a server that lands a topic of its own. Records that went while the topic was detached are named in a warning. */
export function localTopicSource({ topic, topicId, format, failOnMissingSchema }: LocalTopic): OpenSource {
  const error = (problem: string, fix: string): UserError => new UserError(problem, fix);
  const subscription = { description: `topic ${topic}`, topics: [topic], topicId, error };
  const registry = format.format === "registry" ? localRegistry : undefined;
  const settings = {
    identity: subscription.description,
    format,
    registry,
    schemaWaiver: failOnMissingSchema ? "delta.fail.on.missing.schema" : undefined,
    start: FROM_EARLIEST,
    failOnDataLoss: false,
  };
  return async (context) => {
    const { clock, signal } = context;
    const { bootstrap, ...entry } = await context.localBroker();
    const cluster = new Cluster(bootstrap, { ...entry, clock, signal, retryForMs: RETRY_FOR_MS });
    return sourceOn(new SubscribedTopics(cluster, subscription), settings, context);
  };
}

function sourceOn(topics: SubscribedTopics, settings: Settings, context: SourceContext): Source {
  const { duck, logger, clock } = context;
  const { identity, format, registry, start, failOnDataLoss, maxOffsets } = settings;
  const { topics: named, topicId } = topics.subscription;
  const onlyTopic = typeof named !== "function" && named.length === 1 ? named[0] : undefined;
  return {
    tables: [{ name: onlyTopic ?? "topics", identity }],
    plan: () => withFix(planOf(topics, start)),
    async follow(feeds, once) {
      const feed = present(feeds[0], "the feed of the one table");
      const position = feed.position as TopicsPosition | undefined;
      // A local topic that was made anew is a new source for its table, and no loss.
      const stored = topicId === undefined || position?.some(({ id }) => id === topicId) ? position : undefined;
      const from =
        stored ?? (await withFix(topics.locate(feed.isRefresh && start === FROM_LATEST ? FROM_EARLIEST : start)));
      const decoder = registry && new RegistryDecoder(await registry(context), settings.schemaWaiver);
      const isNewStart = stored === undefined;
      const rules = { failOnDataLoss, deletionWaits: topicId !== undefined, logger };
      const reader = await TopicReader.open(topics, from, { once, isNewStart, maxOffsets, ...rules });
      const rows = kafkaRows(format, { duck, decoder, target: feed.target, namesTopic: onlyTopic === undefined });
      return new TopicStream(
        feed,
        reader,
        rows,
        isNewStart && start !== FROM_EARLIEST,
        decoder && { decoder, clock, readsKeys: format.mergeKeys !== undefined },
      );
    },
    close: () => topics.cluster.close(),
  };
}

async function planOf(topics: SubscribedTopics, start: Start): Promise<SourcePlan> {
  const starts = await topics.locate(start);
  const ends = await topics.locate(FROM_LATEST);
  const lines = starts.map(({ topic, offsets }) => {
    const endOffsets = ends.find((end) => end.topic === topic)?.offsets ?? {};
    const backlogs = Object.entries(offsets).map(([partition, offset]) =>
      Math.max(0, (endOffsets[partition] ?? 0) - offset),
    );
    const records = backlogs.reduce((sum, backlog) => sum + backlog, 0).toLocaleString("en-US");
    return `Topic ${topic}: ${backlogs.length} partition${backlogs.length === 1 ? "" : "s"}, up to ${records} records from there.`;
  });
  const inSparkForm = (position: TopicsPosition): SourcePlan["facts"] =>
    Object.fromEntries(position.map(({ topic, offsets }) => [topic, offsets]));
  return {
    facts: { startingOffsets: inSparkForm(starts), latestOffsets: inSparkForm(ends) },
    lines: [`A first run reads ${topics.subscription.description} from ${start.description}.`, ...lines],
  };
}

function valueFormatOf(options: Options): ValueFormat {
  const format = options.choice("valueFormat", ["json", "raw", "registry"]) ?? "json";
  if (format === "raw") options.refuse("schema", "valueFormat raw has the fixed columns of Spark's Kafka source");
  const ddl = options.text("schema");
  try {
    return { format, schema: ddl === undefined ? undefined : parseDdl(ddl) };
  } catch (cause) {
    throw cause instanceof UserError ? options.error("schema", cause.message, cause.fix, { cause }) : cause;
  }
}

function registryFor(options: Options, { format }: ValueFormat, isLocal: boolean): OpenRegistry | undefined {
  if (format !== "registry") {
    refuseRegistry(options, `valueFormat is ${format}`, 'Set "valueFormat: registry".');
    return undefined;
  }
  const outside = registryOf(options);
  if (!outside && !isLocal) options.required("schemaRegistryUrl", "https://HOST:8081");
  return outside ?? localRegistry;
}
