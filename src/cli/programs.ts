import { fileURLToPath } from "node:url";

const built = (name: string): string => fileURLToPath(new URL(`../../dist/cli/${name}.js`, import.meta.url));

/** Where the `korvet` command lies, and the programs that a server starts for pipelines and queries. */
export const PROGRAMS = { main: built("main"), worker: built("worker-main"), sql: built("sql-main") };
