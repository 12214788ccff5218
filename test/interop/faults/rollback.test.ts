import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { factsOf } from "./checker/facts.ts";
import { lostSends } from "./checker/records.ts";
import { FaultRun } from "./fault-run.ts";
import { nowMs } from "./history.ts";
import { BOUND_MS, untilWritable } from "./recover.ts";

// A rollback may tear a transaction, or end an idempotent producer.
const ROLES = { franz: ["one-shot", "consumers"], librdkafka: ["consumers"] };

test("under relaxed durability, a rollback raises the epoch, is logged and fails /health", async () => {
  const run = new FaultRun("redis", { durability: "relaxed" });
  const { site, workload } = run;
  const verdict = await run.judge(async () => {
    const [files, copy] = [join(site.redis.folder.path, "appendonlydir"), join(site.folder.path, "copy")];
    await site.redis.paused(() => cpSync(files, copy, { recursive: true }));
    for (let count = 0; count < 4; count++) await workload.progress(BOUND_MS);

    const startMs = nowMs();
    await site.redis.kill();
    workload.note({ type: "rollback", startMs });
    rmSync(files, { recursive: true });
    cpSync(copy, files, { recursive: true });
    await site.reviveRedis(site.redis);
    await untilWritable(site, workload);
  }, ROLES);

  expect(verdict).toEqual({ problems: {} });
  expect(new Set(lostSends(factsOf(run.history)).map(({ partition }) => partition)).size).toBe(6);
});
