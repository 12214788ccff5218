import { afterAll, afterEach, beforeAll } from "vitest";
import { startTarget, type Target, type TargetName } from "../tools/targets.ts";
import type { SparkVersion } from "./install.ts";
import { SparkDriver } from "./spark-driver.ts";
import { Topic } from "./topic.ts";

/** What a scenario works with. The driver and the broker are there once its tests run. */
export interface Rig {
  readonly targetName: TargetName;
  readonly spark: SparkDriver;
  readonly target: Target;
  /** Names a topic on the broker, without creating it. */
  topic(prefix?: string): Topic;
}

/** Keeps one Spark driver for all tests of the enclosing `describe`. */
export function useSpark(version: SparkVersion) {
  let spark: SparkDriver;
  beforeAll(async () => {
    spark = await SparkDriver.start(version);
  });
  afterEach(() => spark.call("stop_all"));
  afterAll(() => spark?.remove());
  return () => spark;
}

/** Keeps one broker for all tests of the enclosing `describe`. */
export function useRig(spark: () => SparkDriver, targetName: TargetName): Rig {
  let target: Target;
  beforeAll(async () => {
    target = await startTarget(targetName);
  });
  afterAll(() => target?.remove());
  return {
    targetName,
    get spark() {
      return spark();
    },
    get target() {
      return target;
    },
    topic: (prefix) => new Topic(target.server.port, prefix),
  };
}
