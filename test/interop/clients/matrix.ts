import { afterAll, beforeAll, describe } from "vitest";
import { startTarget, type Target, type TargetName, type TargetOptions } from "../tools/targets.ts";
import { FULL } from "../tools/tier.ts";

/** The targets of `shortTier`, or all three in a full run. */
export function targetNames(shortTier: TargetName[]): TargetName[] {
  return FULL ? ["disk", "redis", "kafka"] : shortTier;
}

/** Declares tests once for each target. They share one server. */
export function onTargets(
  shortTier: TargetName[],
  declare: (server: () => Target["server"], name: TargetName) => void,
  options?: TargetOptions,
) {
  describe.each(targetNames(shortTier))("on %s", (name) => {
    let target: Target;
    beforeAll(async () => {
      target = await startTarget(name, options);
    });
    afterAll(() => target?.remove());
    declare(() => target.server, name);
  });
}
