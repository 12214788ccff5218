import { configValue, type Overrides, resolveConfig } from "./topic-config.ts";

/** What Kafka has against these configs of tiered storage (KIP-405, KIP-950), for a topic that has `before` now. */
export function objectionToTiering(overrides: Overrides, before: Overrides, hasColdTier: boolean): string | undefined {
  const { tiering, compacts } = resolveConfig(overrides);
  if (!tiering) {
    if (!resolveConfig(before).tiering || configValue(overrides, "remote.log.delete.on.disable") === "true")
      return undefined;
    return (
      "Turning remote.storage.enable off deletes the records that only the cold tier has. To keep them and stop " +
      "copying, leave it on and set remote.log.copy.disable=true. To delete them, also set remote.log.delete.on.disable=true."
    );
  }
  if (!hasColdTier) return "This server has no cold tier, so remote.storage.enable cannot be true.";
  if (compacts)
    return "A compacted topic cannot have remote.storage.enable=true. Set cleanup.policy=delete, or leave it off.";
  for (const name of ["retention.bytes", "retention.ms"]) {
    const [total, local] = [Number(configValue(overrides, name)), Number(configValue(overrides, `local.${name}`))];
    if (local === -2) continue;
    if (total >= 0 && (local === -1 || local > total))
      return `local.${name} (${local}) must be from 0 up to ${name} (${total}).`;
    if (!tiering.isCopying && local !== total) {
      return `With remote.log.copy.disable=true nothing leaves the store early, so local.${name} must equal ${name}, or be -2.`;
    }
  }
  return undefined;
}
