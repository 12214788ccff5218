import { onTestFinished } from "vitest";
import type { RedisServer } from "../interop/tools/redis-server.ts";
import { KorvetServer } from "../support/korvet-server.ts";
import { writeContents } from "./contents.ts";
import { saveFixture, serverEnv } from "./fixture.ts";

/**
 * With NEW_FIXTURE=1, a store's test first writes its fixture anew, with the build in dist/. That is for after a
 * deliberate change of format: what users have stored is then as unreadable as the old fixture.
 */
export const NEW_FIXTURE = process.env.NEW_FIXTURE === "1";

/** That of the disk store, or on an empty Redis that of the Redis store. */
export async function regenerateFixture(redis?: RedisServer) {
  const server = await KorvetServer.start({ ...serverEnv(Date.now()), ...(redis && { KORVET_REDIS_URI: redis.uri }) });
  onTestFinished(() => server.remove());
  await writeContents(server);
  if (!redis) return saveFixture("disk", server.env.KORVET_DATA_DIR, /^(format$|tables\.mdb$|logs\/|journal\/)/);
  // The reader would wait for the killed broker's lease to end, and its entry names this machine's folders.
  await redis.cli("DEL", "korvet:{store}:leases", "korvet:{table:brokers}");
  await redis.cli("BGREWRITEAOF");
  await redis.program.until("its rewrite", async () => (await redis.info("aof_rewrite_in_progress")) === "0");
  saveFixture("redis", redis.folder.path, /^appendonlydir\//);
}
