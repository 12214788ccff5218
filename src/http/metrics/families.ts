// Every metric of Korvet's own. The table in docs/monitoring.md is made from this list.
import { performance } from "node:perf_hooks";
import { errorNameOf } from "../../protocol/error-codes.ts";
import { counter, type Family, gauge, histogram } from "./family.ts";

const PARTS = ["requests", "replies"] as const;
const PIPELINE = ["pipeline", "kind"];

// biome-ignore format: the name and meaning on one line, the values on the next
export const FAMILIES: readonly Family[] = [
  counter("requests_total", ["api"], "Kafka requests, at the broker that the client reached.",
    ({ broker }) => Array.from(broker.counters.apis, ([api, { requests }]) => [requests, api])),
  counter("request_errors_total", ["api", "error"], "Replies that had this error, in however many partitions.",
    ({ broker }) => [...broker.counters.apis].flatMap(([api, { errors }]) => Array.from(errors, ([code, count]) => [count, api, errorNameOf(code)] as const))),
  histogram("request_duration_seconds", ["api"], "From a request's last byte until its reply is ready, less a fetch's wait for records.",
    ({ broker }) => Array.from(broker.counters.apis, ([api, { latencies }]) => [latencies, api])),
  gauge("connections", [], "Kafka connections of clients, pipelines and the admin API.",
    ({ broker }) => [[broker.counters.connections]]),

  counter("produced_records_total", [], "Records appended, without duplicates and transaction markers.",
    ({ broker }) => [[broker.counters.traffic.produced.records]]),
  counter("produced_bytes_total", [], "Bytes of the batches appended, as compressed.",
    ({ broker }) => [[broker.counters.traffic.produced.bytes]]),
  counter("fetched_records_total", [], "Records in the batches given to consumers and pipelines.",
    ({ broker }) => [[broker.counters.traffic.fetched.records]]),
  counter("fetched_bytes_total", [], "Bytes of the batches given to consumers and pipelines.",
    ({ broker }) => [[broker.counters.traffic.fetched.bytes]]),
  counter("topic_produced_records_total", ["topic"], "A topic's part of the records appended.",
    ({ topics }) => topics.map(({ name, traffic }) => [traffic.produced.records, name])),
  counter("topic_produced_bytes_total", ["topic"], "A topic's part of the bytes appended.",
    ({ topics }) => topics.map(({ name, traffic }) => [traffic.produced.bytes, name])),
  counter("topic_fetched_records_total", ["topic"], "A topic's part of the records fetched.",
    ({ topics }) => topics.map(({ name, traffic }) => [traffic.fetched.records, name])),
  counter("topic_fetched_bytes_total", ["topic"], "A topic's part of the bytes fetched.",
    ({ topics }) => topics.map(({ name, traffic }) => [traffic.fetched.bytes, name])),

  gauge("group_lag_records", ["group", "topic"], "End offset less committed offset, summed over the partitions that have a commit.",
    ({ lags }) => lags.map(({ group, topic, lag }) => [lag, group, topic])),
  gauge("group_members", ["group"], "A group's members.",
    ({ groups }) => groups.map(({ group, memberCount }) => [memberCount, group])),

  gauge("pipeline_state", [...PIPELINE, "state"], "1, with the state that `korvet pipelines list` shows. The kind is topic or file.",
    ({ pipelines }) => pipelines.map(({ name, kind, state }) => [1, name, kind, state])),
  // A pipeline that has yet to read its table says 0, and the leap from there would pass for new rows.
  counter("pipeline_rows_total", PIPELINE, "Rows committed by all runs, once there are any.",
    ({ pipelines }) => pipelines.map(({ name, kind, rows }) => [rows || undefined, name, kind])),
  gauge("pipeline_last_commit_timestamp_seconds", PIPELINE, "When the pipeline last committed to its table.",
    ({ pipelines }) => pipelines.map(({ name, kind, lastCommitAt = "" }) => [Date.parse(lastCommitAt) / 1000, name, kind])),
  gauge("pipeline_lag_records", PIPELINE, "Records of its topics that a pipeline has yet to read.",
    ({ pipelines }) => pipelines.map(({ name, kind, gauges }) => [gauges.recordsBehind, name, kind])),
  gauge("pipeline_wal_held_bytes", PIPELINE, "WAL that PostgreSQL keeps for a pipeline's slot.",
    ({ pipelines }) => pipelines.map(({ name, kind, gauges }) => [gauges.walHeldBytes, name, kind])),

  histogram("store_append_duration_seconds", [], "Appends that the store acknowledged, with their sync and the wait for replicas.",
    ({ broker }) => [[broker.counters.appends]]),
  gauge("store_healthy", [], "1 if the store takes appends, as this broker sees it.",
    ({ broker }) => [[broker.store.problem() === undefined]]),
  gauge("store_spare_bytes", [], "What the store can still take, if that is known.",
    ({ broker }) => [[broker.store.room().spareBytes]]),
  gauge("store_capacity_bytes", [], "What it would take if it were empty. Only a Redis with `maxmemory` has one.",
    ({ broker }) => [[broker.store.room().capacityBytes]]),

  gauge("topics", [], "The cluster's topics. From one broker.",
    ({ broker, speaksForAll }) => (speaksForAll ? [[broker.topics.all().length]] : [])),
  gauge("partitions", [], "The cluster's partitions. From one broker.",
    ({ broker, speaksForAll }) => (speaksForAll ? [[broker.topics.partitionCount]] : [])),
  gauge("held_partitions", [], "Partitions that are held after a rollback of the store. From one broker.",
    ({ broker, speaksForAll }) => (speaksForAll ? [[broker.rollbacks.holds.all().length]] : [])),
  gauge("lost_records", [], "Offsets that rollbacks took from today's topics, accepted or not. From one broker.",
    ({ broker, speaksForAll }) => (speaksForAll ? [[broker.rollbacks.holds.lostRecords]] : [])),

  gauge("info", ["version", "node", "durability"], "1, with the version, node id and durability mode.",
    ({ broker, version, durability }) => [[1, version, String(broker.nodeId), durability]]),
  gauge("cluster_members", [], "Brokers that take work, as this broker sees it.",
    ({ broker }) => [[broker.cluster.members().length]]),
  gauge("problems", [], "What makes /health fail, counted.",
    ({ broker }) => [[broker.problems().length]]),
  gauge("memory_used_bytes", ["part"], "What requests or replies hold of the memory budget.",
    ({ broker }) => PARTS.map((part) => [broker.memory[part].usedBytes, part])),
  gauge("memory_limit_bytes", ["part"], "Their shares of the budget.",
    ({ broker }) => PARTS.map((part) => [broker.memory[part].limitBytes, part])),
  counter("event_loop_busy_seconds_total", [], "Time in which the broker's one thread worked. At a rate of 1 it is saturated.",
    () => [[performance.eventLoopUtilization().active / 1000]]),
  gauge("metrics_omitted", ["kind"], "Topics, groups, lags or pipelines that a cap kept out of this scrape.",
    ({ omitted }) => Object.entries(omitted).map(([kind, count]) => [count, kind])),
];
