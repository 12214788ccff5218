import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { MIB } from "../base/units.ts";
import { Duck } from "./duck.ts";
import { quoteText } from "./duck-text.ts";

async function open(scratchDir: string) {
  const duck = await Duck.open({ scratchDir, memoryBytes: 16 * MIB });
  onTestFinished(() => duck.close());
  return duck;
}

function folder() {
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  return path;
}

test("work that ran out of memory gets twice as much when it is tried again", async () => {
  const duck = await open(folder());
  const work = () => duck.all("SELECT len(list(range))::INT AS n FROM range(1_500_000)");
  await expect(work()).rejects.toThrow("Out of Memory");
  expect(await duck.all("SELECT current_setting('memory_limit') AS now")).toEqual([{ now: "32.0 MiB" }]);
  expect(await work().catch(work)).toEqual([{ n: 1_500_000 }]);
});

test("opening removes the scratch folder of a dead process, and not that of a live one", async () => {
  const parent = folder();
  const dead = join(parent, "korvet-scratch-dead");
  mkdirSync(dead);
  writeFileSync(join(dead, "lock"), "held");
  const live = await open(parent);
  await open(parent);
  expect([existsSync(dead), existsSync(live.scratch.path)]).toEqual([false, true]);
});

test("any text stays text", async () => {
  const text = "a'; DROP \0\\ \" $$ --".repeat(300);
  expect(await (await open(folder())).all(`SELECT ${quoteText(text)} AS text`)).toEqual([{ text }]);
});
