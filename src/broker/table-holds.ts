import type { Logger } from "../base/logger.ts";
import { refuse } from "../base/refusal.ts";
import type { Store } from "../store/store.ts";
import { type Hold, NO_HOLD, type Topic } from "./topic.ts";

/** Measures a topic's hold anew, and so starts or stops refusing its producers. */
export function reviewHold(topic: Topic, store: Store, logger: Logger): void {
  const wasRefusing = topic.hold.refusal !== undefined;
  topic.hold = holdOf(topic, store);
  const { heldBytes, refusal } = topic.hold;
  const fields = { topic: topic.name, table: topic.config.landing?.table, heldBytes };
  if (refusal && !wasRefusing) logger.error(fields, refusal.message);
  if (!refusal && wasRefusing) logger.info(fields, "A topic that waited for its table takes writes again");
}

function holdOf({ name, config: { landing }, partitions }: Topic, store: Store): Hold {
  if (!landing) return NO_HOLD;
  const sizes = Array.from(partitions.values(), ({ log }) => log?.heldBytes ?? 0);
  const heldBytes = sizes.reduce((sum, bytes) => sum + bytes, 0);
  const refusing = (excess: string, remedy: string): Hold => {
    const problem = `Topic ${name} refuses writes until the table ${landing.table} catches up: ${excess}.`;
    const fix = `Put right what holds the table up, ${remedy}, or unset delta.table.`;
    return { heldBytes, refusal: refuse("KAFKA_STORAGE_ERROR", `${problem} ${fix}`) };
  };
  if (sizes.some((bytes) => bytes > landing.holdMaxBytes)) {
    return refusing(`a partition keeps over ${landing.holdMaxBytes} bytes for it alone`, "raise delta.hold.max.bytes");
  }
  // No fixed limit suits every store and partition count. This one leaves other topics as much as the hold has taken.
  if (heldBytes > 0 && heldBytes > store.room().spareBytes) {
    return refusing("it keeps more for the table alone than the store has left", "give the store more room");
  }
  return { heldBytes, refusal: undefined };
}
