import { fileURLToPath } from "node:url";

const built = (path: string): string => fileURLToPath(new URL(`../../dist/${path}.js`, import.meta.url));

/** Where the `korvet` command lies, and the programs that a server starts for pipelines and queries. */
export const PROGRAMS = { main: built("cli/main"), worker: built("lib/worker-main"), sql: built("lib/sql-main") };
