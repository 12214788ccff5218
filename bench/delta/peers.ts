import { availableParallelism } from "node:os";
import { pythonWith } from "../../test/interop/tools/install.ts";
import { DELTALAKE, PythonSession, SPARK_LOGGING, startSpark } from "../../test/interop/tools/python-session.ts";
import type { Defer } from "../clean-up.ts";
import { settle } from "../processes.ts";
import { treeOf, usageOf } from "./usage.ts";

export const CONNECTORX = "connectorx==0.4.6";

export const sparkMethod = (memory: string) =>
  `- Spark 4.1.1 with delta-spark runs locally on all ${availableParallelism()} cores, with as many shuffle partitions, ` +
  `a heap of ${memory}, the JVM's usual compiler and collector, and its default Snappy (Korvet writes zstd). ` +
  "The start of its session is not timed, and it runs the whole job once to warm up.";

/** Spark as it is run for real work, without the flags that make tests start quickly. */
export async function startFullSpark(defer: Defer, memory: string, jars: string[] = []) {
  const cores = availableParallelism();
  const conf = {
    "spark.master": `local[${cores}]`,
    "spark.driver.memory": memory,
    "spark.driver.extraJavaOptions": SPARK_LOGGING,
    "spark.sql.shuffle.partitions": cores,
    "spark.sql.streaming.numRecentProgressUpdates": 10_000,
    "spark.databricks.delta.snapshotPartitions": cores,
  };
  const session = await startSpark({ jars, conf });
  defer(() => session.stop());
  return session;
}

/** Has `cx`, `DeltaTable` and `write_deltalake`. */
export async function startConnectorx(defer: Defer) {
  const session = new PythonSession(await pythonWith("connectorx", [CONNECTORX, ...DELTALAKE]));
  defer(() => session.stop());
  await session.eval("import connectorx as cx, pyarrow\nfrom deltalake import DeltaTable, write_deltalake");
  return session;
}

/** Times the code, and then waits until the peer is idle, since a JVM goes on compiling and collecting. */
export async function usageOfPeer(session: PythonSession, code: string, args: object = {}) {
  const pids = treeOf(session.program);
  const usage = await usageOf(pids, () => session.eval(code, args));
  await settle({ name: "The peer", pids });
  return usage;
}
