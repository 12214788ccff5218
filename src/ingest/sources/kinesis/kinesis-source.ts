import { present } from "../../../base/assert.ts";
import { HOUR_MS } from "../../../base/units.ts";
import type { Options } from "../../options.ts";
import type { OpenSource, Source, SourceContext, SourcePlan } from "../../source.ts";
import type { KinesisApi, StreamFacts } from "./kinesis-api.ts";
import { type KinesisSettings, kinesisSettingsOf, nameOf } from "./kinesis-options.ts";
import { kinesisRows } from "./kinesis-rows.ts";
import { KinesisStream } from "./kinesis-stream.ts";
import type { KinesisPosition } from "./position.ts";
import { firstPosition, ShardFamily } from "./shard-family.ts";

/** `format: kinesis`. Tests give their own `connect`. */
export function kinesisSource(
  options: Options,
  sink: { readonly mergeKeys?: readonly string[] },
  connect?: (context: SourceContext) => KinesisApi,
): OpenSource {
  const settings = kinesisSettingsOf(options, sink.mergeKeys);
  return async (context) => {
    const api = connect?.(context) ?? (await (await import("./aws-kinesis.ts")).awsKinesis(settings.access, context));
    try {
      const described = new Map<string, StreamFacts>();
      for (const stream of settings.streams) described.set(stream, await api.describe(stream));
      return sourceOn(api, described, settings, context);
    } catch (error) {
      api.close();
      throw error;
    }
  };
}

function sourceOn(
  api: KinesisApi,
  described: ReadonlyMap<string, StreamFacts>,
  settings: KinesisSettings,
  context: SourceContext,
): Source {
  const { streams, start, format, maxFetchDurationMs } = settings;
  const { duck, clock } = context;
  const names = `${streams.length === 1 ? "stream" : "streams"} ${streams.toSorted().join(", ")}`;
  return {
    tables: [
      { name: streams.map(nameOf).join("_"), identity: `Kinesis ${names} in ${api.region}, as ${format.format}` },
    ],
    plan: async () => planOf(described, start),
    async follow(feeds, once) {
      const feed = present(feeds[0], "the feed of the one table");
      const stored = structuredClone(feed.position) as KinesisPosition | undefined;
      const from = feed.isRefresh && start === "latest" ? "earliest" : start;
      const families: ShardFamily[] = [];
      for (const stream of streams) {
        // Afresh, since a full refresh follows twice, and shards may have changed between.
        const facts = await api.describe(stream);
        const position = stored?.[stream] ?? firstPosition(facts, from, api.nowMs());
        const family = new ShardFamily(stream, position, api, settings, context);
        family.update(facts);
        families.push(family);
      }
      const rows = kinesisRows(format, { duck, target: feed.target });
      const mustStoreStart = stored === undefined && from === "latest";
      return new KinesisStream({ feed, api, families, rows, once, maxFetchDurationMs, mustStoreStart, clock });
    },
    close: async () => api.close(),
  };
}

function planOf(described: ReadonlyMap<string, StreamFacts>, start: KinesisSettings["start"]): SourcePlan {
  const streams = [...described].map(([stream, { shards, retentionMs }]) => {
    const closedShards = shards.filter(({ isClosed }) => isClosed).length;
    return { stream, openShards: shards.length - closedShards, closedShards, retentionHours: retentionMs / HOUR_MS };
  });
  const from = typeof start === "number" ? new Date(start).toISOString() : `the ${start} records`;
  const lines = streams.map(
    (it) =>
      `Stream ${it.stream}: ${it.openShards} open and ${it.closedShards} closed shards, kept for ${it.retentionHours} hours.`,
  );
  return { facts: { streams }, lines: [`A first run reads from ${from}.`, ...lines] };
}
