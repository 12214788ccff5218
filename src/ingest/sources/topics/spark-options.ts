import type { Options } from "../../options.ts";

/** Ignores or refuses those options of Spark's Kafka source that mean nothing here. */
export function settleSparkOptions(options: Options): void {
  for (const name of ["endingOffsets", "endingTimestamp", "endingOffsetsByTimestamp"]) {
    if (name === "endingOffsets" && options.value(name) === "latest") options.ignore(name, "--once stops there");
    else options.refuse(name, "topics are read as a stream", "Remove it. --once stops at the ends seen at its start.");
  }
  const ignore = (reason: string, ...names: string[]): void => {
    for (const name of names) options.ignore(name, reason);
  };
  ignore("all partitions are read at once, by one process", "minPartitions", "maxRecordsPerPartition");
  ignore("what has arrived is committed at each interval", "minOffsetsPerTrigger", "maxTriggerDelay");
  ignore(
    "Korvet times its own retries",
    "kafkaConsumer.pollTimeoutMs",
    "fetchOffset.numRetries",
    "fetchOffset.retryIntervalMs",
  );
  ignore("Korvet joins no group", "groupIdPrefix");
  if (options.boolean("includeHeaders") === false) ignore("headers are always kept", "includeHeaders");
}
