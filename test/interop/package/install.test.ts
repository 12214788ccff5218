// Korvet as a newcomer gets it. These take what git has committed, not the working tree.
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { freePort, isListening } from "../../support/ports.ts";
import { Program, run } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { condaBin } from "../tools/install.ts";
import { FULL } from "../tools/tier.ts";

const scratch = scratchFolder();
const clone = join(scratch.path, "clone");
const pathWithNode24 = async () => (await condaBin("node-24", ["nodejs=24.16.0"])) + delimiter + process.env.PATH;

beforeAll(() => run("git", ["clone", "--quiet", ".", clone]));
afterAll(scratch.remove);

async function expectRoundTrip(cwd: string, serve: string[], korvet: string[], extra = {}) {
  const port = await freePort();
  const env = { KORVET_SERVER_PORT: String(port), KORVET_HTTP_PORT: "0", ...extra };
  const server = new Program(serve[0], serve.slice(1), { cwd, env });
  onTestFinished(() => void server.stop());
  await server.until("its banner", () => server.stderr.includes("is ready"), 600_000);
  const topic = `t${port}`;
  await run(korvet[0], [...korvet.slice(1), "produce", topic, "--compression", "zstd"], { cwd, env, input: "hello\n" });
  const args = ["consume", topic];
  expect(await run(korvet[0], [...korvet.slice(1), ...args], { cwd, env })).toBe("hello\n");
  const page = await fetch(/Console +(\S+)/.exec(server.stderr)[1]);
  expect(await page.text()).toContain("<title>Korvet</title>");
  await server.stop();
  expect(server.stdout).toContain('"msg":"Stopped"');
  expect(await isListening(port)).toBe(false);
  return server;
}

async function installed(name: string, source: string) {
  const cwd = join(scratch.path, name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), "{}");
  await run("npm", ["install", "--engine-strict", source], { cwd });
  return { cwd, korvet: join(cwd, "node_modules/.bin/korvet") };
}

test("`npm start` in a fresh clone installs, builds, serves and stops", async () => {
  const { stderr } = await expectRoundTrip(clone, ["npm", "start"], ["npx", "--no", "korvet"]);
  expect(stderr).not.toContain("EBADENGINE");
});

test(`the package from \`npm pack\` serves, on this Node.js${FULL ? " and on 24" : ""}`, async () => {
  const tarball = (await run("npm", ["pack", "--silent"], { cwd: clone })).trim().split("\n").at(-1);
  const { cwd, korvet } = await installed("packed", join(clone, tarball));
  await expectRoundTrip(cwd, [korvet, "serve"], [korvet]);
  if (FULL) await expectRoundTrip(cwd, [korvet, "serve"], [korvet], { PATH: await pathWithNode24() });
});

if (FULL) {
  test("the package from a git URL serves", async () => {
    const { cwd, korvet } = await installed("from-git", `git+${pathToFileURL(clone).href}`);
    await expectRoundTrip(cwd, [korvet, "serve"], [korvet]);
  });

  test("`npm test` passes in the fresh clone on Node.js 24", async () => {
    expect(await run("npm", ["test"], { cwd: clone, env: { PATH: await pathWithNode24() } })).toContain("passed");
  });
}
