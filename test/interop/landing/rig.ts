import type { PythonSession } from "../tools/python-session.ts";
import type { Lake } from "./lake.ts";
import type { Producers } from "./producer.ts";

/** What the tests with Spark share. It is filled in before the first of them runs. */
export interface Rig {
  spark: PythonSession;
  deltalake: PythonSession;
  producers: Producers;
  lakes: Record<"a folder" | "MinIO" | "Azurite" | "the GCS emulator", Lake>;
}
