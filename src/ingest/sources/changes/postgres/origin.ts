import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import { type Clock, sleep } from "../../../../base/clock.ts";
import { UserError } from "../../../../base/user-error.ts";
import type { SourceContext } from "../../../source.ts";
import type { JdbcSource } from "../../jdbc/jdbc-source.ts";
import { type KeyedTable, REFRESH_FIX } from "../capture.ts";
import { type Lsn, parseLsn } from "./lsn.ts";
import type { Publication } from "./publication.ts";
import type { Slot } from "./slot.ts";
import { jsonRows, type TableFacts, tableFacts } from "./table-facts.ts";

/** Where a pipeline's changes come from. */
export interface Origin {
  readonly context: SourceContext;
  readonly database: JdbcSource;
  readonly tables: readonly KeyedTable[];
  readonly slot: Slot;
  readonly publication: Publication;
}

/** A connection that ends when the pipeline stops. */
export async function connect(
  { context, database }: Pick<Origin, "context" | "database">,
  replication = false,
): Promise<Client> {
  const client = await database.connectPostgres({ replication });
  const end = (): void => void client.end();
  context.signal.addEventListener("abort", end);
  client.once("end", () => context.signal.removeEventListener("abort", end));
  if (context.signal.aborted) end();
  return client;
}

export async function using<T>(connecting: Promise<Client>, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await connecting;
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}

/** By the table's name in the pipeline. */
export async function factsOf(client: Client, tables: readonly KeyedTable[]): Promise<Map<string, TableFacts>> {
  const sqlNames = tables.map(({ stored }) => {
    const { schema, table } = present(stored, "a stored table");
    return `${client.escapeIdentifier(schema)}.${client.escapeIdentifier(table)}`;
  });
  const found = await tableFacts(client, sqlNames);
  return new Map(
    tables.map(({ name }, at) => {
      const facts = found[at];
      if (facts) return [name, facts];
      throw new UserError(`The table ${sqlNames[at]} was dropped or renamed.`, `Correct the pipeline. ${REFRESH_FIX}`);
    }),
  );
}

/** A place after every commit so far. The server sends only what is flushed, and `flushes` has it flush that far. */
export async function endOfLog(client: Client, flushes = false): Promise<Lsn> {
  const from = flushes ? "FROM txid_current()" : "";
  return parseLsn(
    present((await jsonRows<string>(client, `SELECT to_json(pg_current_wal_insert_lsn()) ${from}`))[0], "an LSN"),
  );
}

/** A commit is in the log before queries see it, and for long if it waits for a synchronous standby. */
export async function untilVisible(client: Client, xids: ReadonlySet<number>, clock: Clock): Promise<void> {
  const running = "SELECT to_json(transactionid::text::int8) FROM pg_locks WHERE locktype = 'transactionid'";
  while ((await jsonRows<number>(client, running)).some((xid) => xids.has(xid))) await sleep(clock, 50);
}
