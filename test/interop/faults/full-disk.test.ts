import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { KorvetServer } from "../../support/korvet-server.ts";
import { Program } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { expectToDrain } from "./drain.ts";

/** A real file system of 160 MiB. It lives in the mount namespace of a process, so it needs no root and cannot leak. */
async function serverOnSmallDisk() {
  const folder = scratchFolder();
  const script = 'mount -t tmpfs -o size=160m none "$0" && echo mounted && read end';
  const holder = new Program("unshare", ["--map-root-user", "--mount", "sh", "-c", script, folder.path]);
  onTestFinished(() => holder.stop().then(folder.remove));
  await holder.until("the mount", () => holder.stdout.includes("mounted"));
  const root = `/proc/${holder.child.pid}/root${folder.path}`;
  const server = await KorvetServer.start({ KORVET_DATA_DIR: `${root}/data` });
  onTestFinished(() => server.remove());
  return { server, root };
}

test("a full disk refuses writes with a retriable error, and can be drained", async () => {
  await expectToDrain((await serverOnSmallDisk()).server);
});

test("so can one whose last byte another program took, even after kill -9", async () => {
  const { server, root } = await serverOnSmallDisk();
  await expectToDrain(server, async () => {
    expect(() => writeFileSync(`${root}/filler`, Buffer.alloc(100 << 20))).toThrow(/ENOSPC/);
    await server.kill();
    await server.start();
  });
});
