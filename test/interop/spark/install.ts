import { readdirSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../support/program.ts";
import { mavenJars, pythonWith } from "../tools/install.ts";

const SCALA_VERSIONS = { "4.1.1": "2.13", "3.5.7": "2.12" };

export type SparkVersion = keyof typeof SCALA_VERSIONS;

const artifactOf = (jar: string) => jar.replace(/-\d[\d.]*(-\w+)?\.jar$/, "");

/** Installs PySpark and its Kafka connector. `jars` are the connector's, less those that PySpark brings itself. */
export async function installSpark(version: SparkVersion) {
  const python = await pythonWith("pyspark", [`pyspark==${version}`]);
  const connector = await mavenJars("spark-kafka", [
    `org.apache.spark:spark-sql-kafka-0-10_${SCALA_VERSIONS[version]}:${version}`,
  ]);
  const home = (await run(python, ["-c", "import importlib.util as u; print(u.find_spec('pyspark').origin)"]))
    .trim()
    .replace(/\/__init__\.py$/, "");
  return { python, home, jars: jarsBeyond(home, connector) };
}

/** The jars in `folder`, less those that the Spark in `home` brings itself. */
export function jarsBeyond(home: string, folder: string) {
  const bundled = new Set(readdirSync(join(home, "jars")).map(artifactOf));
  const jars = readdirSync(folder).filter((file) => file.endsWith(".jar") && !bundled.has(artifactOf(file)));
  return jars.map((jar) => join(folder, jar));
}
