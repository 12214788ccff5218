import { afterAll, beforeAll, beforeEach, describe } from "vitest";
import { startTarget, type Target, type TargetName, type TargetOptions } from "../tools/targets.ts";
import { FULL } from "../tools/tier.ts";
import { showComplaints } from "./topic.ts";

const EVERY_TARGET: TargetName[] = ["disk", "redis", "kafka"];

/** Declares tests once for each target: those of `shortTier`, or all three in a full run. */
export function onTargets(
  shortTier: TargetName[],
  declare: (server: () => Target["server"], name: TargetName) => void,
  options?: TargetOptions,
) {
  describe.each(FULL ? EVERY_TARGET : shortTier)("on %s", (name) => {
    let target: Target;
    beforeAll(async () => {
      target = await startTarget(name, options);
    });
    beforeEach(({ onTestFailed }) => onTestFailed(() => showComplaints(target.server.program)));
    afterAll(() => target?.remove());
    declare(() => target.server, name);
  });
}
