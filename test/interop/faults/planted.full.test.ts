// The checker must catch builds that lack a safeguard. Each is a patched copy of the real one.
import { rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { patchedCopy } from "../../support/patched-copy.ts";
import { Program } from "../../support/program.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

const PLANTED = [
  {
    without: "the fence",
    patches: [
      ["store/redis/lua/claim-log.lua", "redis.call('XSETID', KEYS[2], seal)", ""],
      ["store/redis/lua/roll.lua", "redis.call('XSETID', KEYS[3], seal)", ""],
    ],
    setup: "redis",
    kinds: ["broker SIGSTOP, past its lease", "store link silent, past the lease"],
    faults: 6,
    anomaly: "lost-write",
  },
  {
    without: "the wait for replicas",
    patches: [["store/redis/calls.ts", "if (!replicas.areAwaited)", "if (true)"]],
    setup: "sentinel",
    kinds: ["replication cut, then promotion"],
    faults: 3,
    anomaly: "lost-write",
  },
  {
    without: "deduplication",
    patches: [["log/producers.ts", 'return { kind: "duplicate", of };', "return NEXT;"]],
    setup: "disk",
    kinds: ["client replies dropped"],
    faults: 15,
    anomaly: "duplicate",
  },
];

test.each(PLANTED)(
  "without $without, the checker finds a $anomaly",
  async ({ patches, setup, kinds, faults, anomaly }) => {
    const args = ["test/interop/faults/long-run.ts", "--setups", setup, "--faults", String(faults)];
    args.push(...kinds.flatMap((kind) => ["--kind", kind]));
    const env = { KORVET_UNDER_TEST: patchedCopy(patches), SEED: process.env.SEED ?? "1" };
    const run = new Program(process.execPath, ["--import", "tsx", ...args], { cwd: ROOT, env });
    expect(await run.exited, run.stdout + run.stderr).toBe(1);
    console.log(run.stdout.split("┌")[0]);
    expect(run.stdout).toMatch(new RegExp(`^  ${anomaly}: \\d+, such as`, "m"));
    rmSync(/FAILED; see (.*)/.exec(run.stdout)[1], { recursive: true });
  },
);
