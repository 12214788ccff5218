// `format: kafka` with `valueFormat: debezium`: the changes of any database, from the topics that Debezium writes.
import { present } from "../../../../base/assert.ts";
import { UserError } from "../../../../base/user-error.ts";
import type { Options } from "../../../options.ts";
import { localRegistry, registryOf } from "../../../registry/registry-options.ts";
import type { Feed, Loading, LoadRequest, SourcePlan, Stream } from "../../../source.ts";
import { connectionOf, withFix } from "../../topics/connection-options.ts";
import type { TopicsPosition } from "../../topics/position.ts";
import { settleSparkOptions } from "../../topics/spark-options.ts";
import { FROM_EARLIEST, FROM_LATEST } from "../../topics/start.ts";
import { SubscribedTopics } from "../../topics/subscribed-topics.ts";
import { subscriptionOf } from "../../topics/subscription.ts";
import { type Backfill, type Capture, type CaptureFormat, loadFromStarts, REFRESH_FIX } from "../capture.ts";
import { sourceKeysOf } from "../look-up.ts";
import { checkIdentity } from "../postgres/followable.ts";
import { connect, factsOf, using } from "../postgres/origin.ts";
import { refuseStandby } from "../postgres/server.ts";
import { knownColumns } from "./alteration.ts";
import { EventStream } from "./event-stream.ts";
import { isTooShort, likelyLoadMs, retentionLine } from "./retention.ts";
import { Router } from "./router.ts";
import { type Origin, type TopicPosition, TopicTable } from "./topic-table.ts";
import { placeholderTest } from "./values.ts";

/** Nothing in a topic shows that a truncate was left out. */
const TRUNCATE_NOTICE =
  "Check that the connector has skipped.operations=none. By default Debezium leaves out a TRUNCATE, and its rows then stay in the Delta table until a --full-refresh.";

export function debeziumCapture(options: Options): CaptureFormat {
  const connection = connectionOf(options);
  options.refuse("assign", "the changes to a table are in all partitions of its topic", "Use subscribe.");
  const subscription = subscriptionOf(options, connection.defaultTopic);
  options.required("valueFormat", "debezium");
  options.choice("valueFormat", ["debezium"]);
  const isPlaceholder = placeholderTest(options.text("unavailableValuePlaceholder") ?? "__debezium_unavailable_value");
  const replacesNulls = options.boolean("replaceNullWithDefault") ?? true;
  const maxOffsets = options.integer("maxOffsetsPerTrigger", 1);
  const registry = registryOf(options) ?? (connection.isLocal ? localRegistry : lackOfRegistry);
  refuseGaps(options);
  settleSparkOptions(options);
  return {
    async open(context, database, tables) {
      const topics = new SubscribedTopics(await connection.open(context), subscription);
      return new DebeziumCapture({
        context,
        database,
        tables,
        topics,
        registry,
        isPlaceholder,
        replacesNulls,
        maxOffsets,
      });
    },
  };
}

async function lackOfRegistry(): Promise<never> {
  throw new UserError(
    "The events look like Avro, and no registry is named.",
    "Set schemaRegistryUrl to that of the connector.",
  );
}

function refuseGaps(options: Options): void {
  const fix = "Remove it. Korvet records the topics' ends before the load, and goes on from there.";
  const start = options.value("startingOffsets");
  if (typeof start === "string" && start.trim().toLowerCase() === "earliest") {
    options.ignore("startingOffsets", "the load has every change from before it");
  } else {
    options.refuse(
      "startingOffsets",
      "starting at the latest offsets, or any after the load began, loses the changes made during it",
      fix,
    );
  }
  for (const name of ["startingTimestamp", "startingOffsetsByTimestamp"]) {
    options.refuse(name, "any start after the load began loses the changes made during it", fix);
  }
  if (options.boolean("failOnDataLoss") === false) {
    throw options.error(
      "failOnDataLoss",
      "failOnDataLoss cannot be false here: a lost change leaves a row wrong for ever.",
      "Remove it.",
    );
  }
}

class DebeziumCapture implements Capture {
  readonly #origin: Origin;

  constructor(origin: Origin) {
    this.#origin = origin;
  }

  async plan(): Promise<SourcePlan> {
    const { topics, tables } = this.#origin;
    await this.#checkPostgres();
    const ends = await this.#locate(FROM_LATEST);
    const retentions = await withFix(topics.retention());
    const loadMs = likelyLoadMs(tables);
    const retention = retentions.map((one) => ({
      topic: one.topic,
      retentionMs: one.retentionMs === Infinity ? -1 : one.retentionMs,
      isTooShort: isTooShort(one, loadMs),
    }));
    const details = [
      ...retentions.map((one) => retentionLine(one, loadMs)),
      ...this.#missingTopics(ends),
      TRUNCATE_NOTICE,
    ];
    return {
      facts: { changes: { format: "kafka", likelyLoadMs: loadMs, retention } },
      lines: [
        `Then follow Debezium's events in ${topics.subscription.description}, from the ends recorded before the load.`,
        ...details.map((line) => `  ${line}`),
      ],
    };
  }

  async load(requests: readonly LoadRequest[], backfill: Backfill): Promise<Loading> {
    const { topics, tables, context } = this.#origin;
    await this.#checkPostgres();
    const offsets = await this.#locate(FROM_LATEST);
    const earliest = await this.#locate(FROM_EARLIEST);
    const loadMs = likelyLoadMs(tables.filter(({ name }) => requests.some(({ table }) => table === name)));
    const tooShort = (await withFix(topics.retention())).filter((one) => isTooShort(one, loadMs));
    const warnings = [...tooShort.map((one) => retentionLine(one, loadMs)), ...this.#missingTopics(offsets)];
    for (const line of [...warnings, TRUNCATE_NOTICE]) context.logger.warn({}, line);
    const fresh = (table: string): TopicPosition => {
      const { columns, stored } = present(
        tables.find(({ name }) => name === table),
        table,
      );
      // Every load is newer than its first events, by as much as the connector lags.
      return { offsets, columns: knownColumns(columns), defaulted: stored?.defaulted ?? [], isBlurred: true };
    };
    const holds = (_: string, start: TopicPosition): boolean =>
      start.offsets.every(({ topic, id, offsets: stored }) => {
        const now = earliest.find((one) => one.topic === topic && one.id === id);
        return Object.entries(stored).every(([partition, offset]) => (now?.offsets[partition] ?? Infinity) <= offset);
      });
    return loadFromStarts(requests, { fresh, holds }, backfill);
  }

  async follow(feeds: readonly Feed[], once: boolean): Promise<Stream> {
    const { tables, topics, context } = this.#origin;
    const { topics: wanted } = topics.subscription;
    const isRead = typeof wanted === "function" ? wanted : (topic: string) => wanted.includes(topic);
    const followed = tables.map((table) => {
      const stored = present(
        feeds.find((feed) => feed.table === table.name),
        table.name,
      ).position as TopicPosition;
      const offsets = stored.offsets.filter(({ topic }) => isRead(topic));
      if (offsets.length === 0 && stored.offsets.length > 0) {
        throw new UserError(`The changes to ${table.name} were read from other topics until now.`, REFRESH_FIX);
      }
      return new TopicTable(this.#origin, table, { ...stored, offsets });
    });
    return new EventStream(
      this.#origin,
      followed,
      new Router(followed, await this.#checkPostgres(), context.logger),
      once,
    );
  }

  close(): Promise<void> {
    return this.#origin.topics.cluster.close();
  }

  #locate(start: typeof FROM_LATEST): Promise<TopicsPosition> {
    return withFix(this.#origin.topics.locate(start, { mayBeMissing: true }));
  }

  /** Debezium makes a topic when it first has a change for it. */
  #missingTopics(found: TopicsPosition): string[] {
    const { topics, description } = this.#origin.topics.subscription;
    const advice =
      "It will be read from its start. Check the name, and that the connector is running before the load begins.";
    if (typeof topics === "function")
      return found.length > 0 ? [] : [`There is none yet of the ${description}. ${advice}`];
    return topics
      .filter((name) => !found.some(({ topic }) => topic === name))
      .map((name) => `There is no topic ${name} yet. ${advice}`);
  }

  /** Other databases log the whole row of a delete. Returns the names of the tables' partitions. */
  async #checkPostgres(): Promise<Set<string>> {
    const { database, tables } = this.#origin;
    if (database.dialect !== "postgresql") return new Set();
    const facts = await using(connect(this.#origin), async (client) => {
      await refuseStandby(client);
      return factsOf(client, tables);
    });
    for (const table of tables) checkIdentity(present(facts.get(table.name), table.name), sourceKeysOf(table));
    return new Set(
      [...facts.values()].flatMap(({ parts }) => parts.slice(1).map(({ sqlName }) => sqlName.replaceAll('"', ""))),
    );
  }
}
