import { onTestFinished, test } from "vitest";
import { KorvetServer } from "../support/korvet-server.ts";
import { scratchFolder } from "../support/scratch.ts";
import { expectContents } from "./contents.ts";
import { restoreFixture, serverEnv } from "./fixture.ts";
import { NEW_FIXTURE, regenerateFixture } from "./regenerate.ts";

test("a data folder that an earlier build wrote is read whole", async () => {
  if (NEW_FIXTURE) await regenerateFixture();
  const folder = scratchFolder();
  onTestFinished(folder.remove);
  const writtenAtMs = restoreFixture("disk", folder.path);
  const server = await KorvetServer.start({ ...serverEnv(writtenAtMs), KORVET_DATA_DIR: folder.path });
  onTestFinished(() => server.remove());
  await expectContents(server);
});
