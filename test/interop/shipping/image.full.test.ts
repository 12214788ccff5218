// Follows the Dockerfile's COPY and npm steps by hand, from the files that .dockerignore lets through.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../support/program.ts";
import { condaBin } from "../tools/install.ts";
import { Container, DOCKERFILE, volume } from "./container.ts";

test("what the image holds serves the console and lands a table", async () => {
  const [context, build, home] = [volume(), volume(), volume()];
  for (const [, path] of readFileSync(".dockerignore", "utf8").matchAll(/^!(.*)/gm)) {
    cpSync(path, join(context, path), { recursive: true });
  }
  const env = { PATH: (await condaBin("node-24", ["nodejs=24.16.0"])) + delimiter + process.env.PATH };
  for (const [, command] of DOCKERFILE.matchAll(/^RUN (.*npm .*)/gm)) {
    cpSync(context, build, { recursive: true });
    await run("sh", ["-c", command], { cwd: build, env });
  }
  for (const [, name] of DOCKERFILE.matchAll(/^COPY --from=build \/opt\/korvet\/(\S+)/gm)) {
    await run("mv", [join(build, name), home]);
  }
  for (const path of /^COPY (.*) \/opt\/korvet\/$/m.exec(DOCKERFILE)[1].split(" ")) {
    cpSync(join(context, path), join(home, basename(path)));
  }
  expect(existsSync(join(home, "node_modules/vitest"))).toBe(false);

  const container = await Container.with({ KORVET_AUTH: "sasl" }, {}, home);
  await container.start();
  expect(await container.exec("health-check.js").exited).toBe(0);
  expect((await fetch(`http://127.0.0.1:${container.env.KORVET_HTTP_PORT}/`)).status).toBe(200);
  await container.korvet(["topics", "create", "clicks", "--set", "delta.table=clicks", "--set", "delta.flush.ms=100"]);
  await container.korvet(["produce", "clicks"], '{"page": "/home"}\n');
  await expect.poll(() => container.korvet(["sql", "--csv", "SELECT page FROM clicks"])).toContain("/home");
  expect(await container.program.stop()).toBe(0);
});
