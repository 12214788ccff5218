import { onTestFinished, test } from "vitest";
import { expectContents } from "../../formats/contents.ts";
import { restoreFixture, serverEnv } from "../../formats/fixture.ts";
import { NEW_FIXTURE, regenerateFixture } from "../../formats/regenerate.ts";
import { KorvetServer } from "../../support/korvet-server.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { BUILDS, redisFor } from "./fixtures.ts";

test.each(BUILDS)("a namespace that an earlier build wrote is read whole, on %s", async (build) => {
  // The later builds all load the oldest one's files.
  if (NEW_FIXTURE) await regenerateFixture(await redisFor("redis-7"));
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const writtenAtMs = restoreFixture("redis", folder.path);
  const redis = await redisFor(build, { dir: folder.path });
  const server = await KorvetServer.start({ ...serverEnv(writtenAtMs), KORVET_REDIS_URI: redis.uri });
  onTestFinished(() => server.remove());
  await expectContents(server);
});
