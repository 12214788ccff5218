import type { Client } from "pg";
import { UserError } from "../../../../base/user-error.ts";
import { jsonRows, listOf, type TableFacts } from "./table-facts.ts";

const MADE_BY = "Made by the Korvet pipeline";

export type Committed = Readonly<Record<number, string>>;

interface PublicationFacts {
  readonly isOurs: boolean;
  /** By the table's oid, the LSN of its last Delta commit, if the publication is ours. */
  readonly committed: Committed;
  readonly hasEveryAction: boolean;
  readonly namesRoots: boolean;
  readonly hasGenerated: boolean;
  /** The tables that were added by name. `membership` differs each time that one is added. */
  readonly members: readonly { readonly oid: number; readonly sqlName: string; readonly membership: number }[];
  /** Every table that is published, however it came to be. */
  readonly tables: readonly { readonly oid: number; readonly isFiltered: boolean; readonly columns: string[] | null }[];
}

/** The publication of a pipeline. One that somebody else made is used as it is, and never altered or dropped. */
export class Publication {
  readonly name: string;
  /** Quoted, unless it is one of Korvet's own making. */
  readonly sqlName: string;
  readonly #maker: string;
  readonly #slotName: string;
  /** The second line of its comment. */
  readonly #claim: string;

  constructor(name: string, pipelineId: string, slotName: string) {
    this.name = name;
    this.sqlName = /^korvet_[a-z0-9_]+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
    this.#maker = `${MADE_BY} ${pipelineId}`;
    this.#slotName = slotName;
    this.#claim = `for the slot ${slotName}`;
  }

  async facts(client: Client): Promise<PublicationFacts | undefined> {
    // What only newer servers have is read through to_json.
    const members = listOf(
      "json_build_object('oid', prrelid::int8, 'sqlName', prrelid::regclass, 'membership', r.oid::int8)",
      "FROM pg_publication_rel r WHERE prpubid = p.oid",
    );
    const tables = listOf(
      `json_build_object('oid', c.oid::int8, 'isFiltered', to_json(t)->>'rowfilter' IS NOT NULL,
        'columns', to_json(t)->'attnames')`,
      `FROM pg_publication_tables t JOIN pg_namespace n ON n.nspname = t.schemaname
        JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename WHERE t.pubname = p.pubname`,
    );
    const [facts] = await jsonRows<Omit<PublicationFacts, "isOurs" | "committed"> & { comment: string | null }>(
      client,
      `SELECT json_build_object(
        'comment', obj_description(p.oid, 'pg_publication'),
        'hasEveryAction', pubinsert AND pubupdate AND pubdelete AND pubtruncate, 'namesRoots', pubviaroot,
        'hasGenerated', to_json(p)->>'pubgencols' IS NOT DISTINCT FROM 's', 'members', ${members}, 'tables', ${tables})
      FROM pg_publication p WHERE pubname = ${client.escapeLiteral(this.name)}`,
    );
    const [maker, , committed = "{}"] = facts?.comment?.split("\n") ?? [];
    const isOurs = maker === this.#maker;
    return facts && { ...facts, isOurs, committed: isOurs ? JSON.parse(committed) : {} };
  }

  /** Lets a later run see that its Delta tables are not the ones that the slot was last advanced for. */
  async noteCommitted(client: Client, committed: Committed): Promise<void> {
    const comment = client.escapeLiteral(`${this.#maker}\n${this.#claim}\n${JSON.stringify(committed)}`);
    await client.query(`COMMENT ON PUBLICATION ${this.sqlName} IS ${comment}`);
  }

  /** Two pipelines on one slot would each confirm changes that the other has not read. */
  async checkSlotIsFree(client: Client): Promise<void> {
    const [other] = await jsonRows<string>(
      client,
      `SELECT to_json(quote_ident(pubname)) FROM pg_publication p, string_to_array(obj_description(p.oid, 'pg_publication'), chr(10)) line
      WHERE line[1] LIKE '${MADE_BY} %' AND line[1] <> '${this.#maker}' AND line[2] = '${this.#claim}'`,
    );
    if (other === undefined) return;
    throw new UserError(
      `Another pipeline reads the replication slot ${this.#slotName}, and each would lose the changes that the other takes.`,
      `Name another slot, or leave the option slot out. If that pipeline is retired, run DROP PUBLICATION ${other};`,
    );
  }

  /** Refuses unless the tables are published whole, or this user can publish them. */
  async check(client: Client, tables: readonly TableFacts[]): Promise<void> {
    const facts = await this.facts(client);
    for (const table of tables) {
      const isMember = facts?.tables.some(({ oid }) => oid === table.oid);
      if (facts && (isMember || !facts.isOurs)) this.checkWhole(facts, table);
      else if (!table.isOwned) throw this.#cannotPublish(`only its owner may publish ${table.sqlName}`, tables);
    }
    if (facts) return;
    const [mayCreate] = await jsonRows(client, "SELECT to_json(has_database_privilege(current_database(), 'CREATE'))");
    if (!mayCreate) throw this.#cannotPublish("that takes the CREATE privilege on the database", tables);
  }

  /** Makes the publication if there is none, and adds the tables that it lacks. */
  async publish(client: Client, tables: readonly TableFacts[], serverVersion: number): Promise<void> {
    const facts = await this.facts(client);
    const name = this.sqlName;
    const lacking = tables.filter((table) => !facts?.tables.some(({ oid }) => oid === table.oid));
    const names = lacking.map(({ sqlName }) => sqlName).join(", ");
    if (facts === undefined) {
      await client.query(`CREATE PUBLICATION ${name} FOR TABLE ${names} WITH (${settings(serverVersion >= 180_000)});
        COMMENT ON PUBLICATION ${name} IS ${client.escapeLiteral(`${this.#maker}\n${this.#claim}`)}`);
    } else if (facts.isOurs && lacking.length > 0) {
      await client.query(`ALTER PUBLICATION ${name} ADD TABLE ${names}`);
    }
  }

  /** Stops publishing the tables that have left the pipeline. */
  async keepOnly(client: Client, oids: readonly number[]): Promise<void> {
    const facts = await this.facts(client);
    const names = facts?.members.filter(({ oid }) => !oids.includes(oid)).map(({ sqlName }) => sqlName) ?? [];
    if (!facts?.isOurs || names.length === 0) return;
    await client.query(`ALTER PUBLICATION ${this.sqlName} DROP TABLE ${names.join(", ")}`);
  }

  async drop(client: Client): Promise<void> {
    if ((await this.facts(client))?.isOurs) await client.query(`DROP PUBLICATION ${this.sqlName}`);
  }

  checkWhole(facts: PublicationFacts, table: TableFacts): void {
    const refuse = (problem: string, change: string): never => {
      const fix = `Run ALTER PUBLICATION ${this.sqlName} ${change}, or leave out the option publication.`;
      throw new UserError(`The publication ${this.name} ${problem}.`, fix);
    };
    const { sqlName } = table;
    const published = facts.tables.find(({ oid }) => oid === table.oid);
    if (!facts.hasEveryAction) refuse("leaves out some changes", "SET (publish = 'insert, update, delete, truncate')");
    if (table.kind === "p" && !facts.namesRoots) refuse(`splits ${sqlName} by partition`, `SET (${settings(false)})`);
    if (table.generated.length > 0 && !facts.hasGenerated) refuse("lacks generated columns", `SET (${settings(true)})`);
    if (published === undefined) refuse(`lacks ${sqlName}`, `ADD TABLE ${sqlName}`);
    if (published?.isFiltered || table.columns.some(({ name }) => published?.columns?.includes(name) === false)) {
      refuse(`has only some rows or columns of ${sqlName}`, "SET TABLE ... without a filter or a column list");
    }
  }

  #cannotPublish(reason: string, tables: readonly TableFacts[]): UserError {
    const hasGenerated = tables.some(({ generated }) => generated.length > 0);
    const names = tables.map(({ sqlName }) => sqlName).join(", ");
    const statement = `CREATE PUBLICATION ${this.sqlName} FOR TABLE ${names} WITH (${settings(hasGenerated)})`;
    return new UserError(`This user cannot make a publication: ${reason}.`, `Have an administrator run: ${statement};`);
  }
}

function settings(withGenerated: boolean): string {
  return `publish_via_partition_root = true${withGenerated ? ", publish_generated_columns = stored" : ""}`;
}
