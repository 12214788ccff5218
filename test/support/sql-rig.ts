// Runs statements in the test's own process, on tables that `TableRig` made.
import { systemClock as clock } from "../../src/base/clock.ts";
import { fullName } from "../../src/base/table-name.ts";
import type { Duck } from "../../src/delta/duck.ts";
import { objectOpener } from "../../src/objects/open.ts";
import { execute } from "../../src/sql/execute.ts";
import { parseStatement } from "../../src/sql/statement.ts";
import { recordingLogger } from "./recording-logger.ts";
import type { TableRig } from "./table-rig.ts";

/** `tables` is the catalog, by name within `main.default`. */
export function sqlOver(duck: Duck, tables: Record<string, TableRig> = {}) {
  const entries = Object.entries(tables).map(([name, { path }]) => ({ name, storage_location: path }));
  const session = {
    duck,
    clock,
    logger: recordingLogger(),
    openObjects: async (location) =>
      Object.values(tables).find(({ path }) => path === location)?.site.objects ?? objectOpener({})(location),
    catalog: {
      catalogs: async () => [{ name: "main" }],
      schemas: async () => [{ name: "default" }],
      tables: async () => entries,
      table: async (wanted) => entries.find(({ name }) => `main.default.${name}` === fullName(wanted)),
    },
  };

  async function run(text: string) {
    const answer = { columns: [], rows: [] };
    const rows = async ({ columns, batches }) => {
      answer.columns = columns;
      for await (const batch of batches) answer.rows.push(...batch);
    };
    await execute(session, parseStatement(text), { rows });
    return answer;
  }

  return {
    run,
    rows: async (text: string) => (await run(text)).rows,
    /** The problem and the fix, each on a line. */
    failure: (text: string) =>
      run(text).then(
        () => "It passed.",
        (error) => `${error.message}\n${error.fix}`,
      ),
  };
}
