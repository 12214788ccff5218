// Installs outside programs, at pinned versions, into the git-ignored cache.
import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { tryLock } from "fs-native-extensions";
import { run } from "../../support/program.ts";

const CACHE = fileURLToPath(new URL("../../../.cache", import.meta.url));

/** Keeps other test files from doing the work of this name at the same time. */
async function exclusively(name: string, work: () => Promise<unknown>) {
  mkdirSync(CACHE, { recursive: true });
  const lock = openSync(join(CACHE, `${name}.lock`), "a");
  try {
    // A wait inside the library would hold one of the four threads that the holder of the lock may need.
    while (!tryLock(lock)) await sleep(100);
    await work();
  } finally {
    closeSync(lock);
  }
}

/** Runs an installer whose runs all share one folder of downloads, which two at once can leave half written. */
const runAlone: (...args: Parameters<typeof run>) => Promise<void> = (command, ...rest) =>
  exclusively(command, () => run(command, ...rest));

/** Returns the folder that `install` fills. It runs once for each `name` and `inputs`. */
export async function cached(name: string, inputs: string[], install: (folder: string) => Promise<unknown>) {
  const id = `${name}-${createHash("sha256").update(inputs.join("\n")).digest("hex").slice(0, 8)}`;
  const [folder, marker] = [join(CACHE, id), join(CACHE, `${id}.installed`)];
  if (existsSync(marker)) return folder;

  await exclusively(id, async () => {
    if (existsSync(marker)) return;
    console.error(`Installing ${name} into ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    await install(folder);
    writeFileSync(marker, "");
  });
  return folder;
}

/** Installs `NAME@VERSION` from npm, and returns the folder that holds its `node_modules`. */
export function npmPackage(name: string, version: string) {
  return cached(name, [`${name}@${version}`], async (cwd) => {
    mkdirSync(cwd);
    writeFileSync(join(cwd, "package.json"), "{}");
    await run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund", `${name}@${version}`], { cwd });
  });
}

/** Installs packages from conda-forge and returns their `bin` folder. */
export async function condaBin(name: string, specs: string[]) {
  const create = (folder) =>
    runAlone("micromamba", ["create", "-y", "-q", "-p", folder, "--override-channels", "-c", "conda-forge", ...specs]);
  return join(await cached(name, specs, create), "bin");
}

/** Unpacks Debian's packages and returns their root, which takes no rights and starts no service. */
export function debianPackages(name: string, packages: string[]) {
  return cached(name, packages, async (folder) => {
    mkdirSync(join(folder, "lists/partial"), { recursive: true });
    const apt = ["-q", "-o", `Dir::State::Lists=${folder}/lists`, "-o", `Dir::Cache=${folder}`];
    await run("apt-get", [...apt, "update"]);
    await run("apt-get", [...apt, "download", ...packages], { cwd: folder });
    const archives = readdirSync(folder).filter((file) => file.endsWith(".deb"));
    for (const archive of archives) await run("dpkg-deb", ["-x", archive, "."], { cwd: folder });
  });
}

/** Installs packages from PyPI into a virtual environment and returns its `python`. */
export async function pythonWith(name: string, requirements: string[]) {
  const folder = await cached(name, requirements, async (folder) => {
    await run("python3", ["-m", "venv", folder]);
    await run(join(folder, "bin/pip"), ["install", "-q", ...requirements]);
  });
  return join(folder, "bin/python");
}

/** A Python with the newest confluent-kafka under test. */
export const confluentPython = () => pythonWith("confluent-kafka-2.16.2", ["confluent-kafka==2.16.2"]);

/** Fetches `group:artifact:version` coordinates, with what they need to run, and returns the folder of jars. */
export function mavenJars(name: string, coordinates: string[]) {
  return cached(name, coordinates, async (folder) => {
    const dependencies = coordinates.map((coordinate) => {
      const [group, artifact, version] = coordinate.split(":");
      return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
    });
    mkdirSync(folder);
    writeFileSync(
      join(folder, "pom.xml"),
      `<project><modelVersion>4.0.0</modelVersion><groupId>korvet</groupId><artifactId>${name}</artifactId>
       <version>0</version><dependencies>${dependencies.join("")}</dependencies></project>`,
    );
    const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
    await runAlone("mvn", ["-q", "-B", goal, "-DincludeScope=runtime", `-DoutputDirectory=${folder}`], { cwd: folder });
  });
}
