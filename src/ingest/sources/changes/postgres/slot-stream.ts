import { isDeepStrictEqual } from "node:util";
import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import type { Batch, Feed, Stream } from "../../../source.ts";
import type { Gauges } from "../capture.ts";
import { type Lsn, lsnText, marked, maxLsn, minLsn } from "./lsn.ts";
import { connect, endOfLog, factsOf, type Origin, using } from "./origin.ts";
import type { WalMessage } from "./pgoutput.ts";
import { connectReplication } from "./server.ts";
import { checkPublished, checkSlot } from "./slot-checks.ts";
import { type SlotPosition, SlotTable } from "./slot-table.ts";
import { jsonRows, type NumberedColumn, type TableFacts } from "./table-facts.ts";
import { WalReader } from "./wal-reader.ts";

const GATHER_MS = 250;
const SURVEY_EVERY_MS = 10_000;
/** How far past full a batch may grow to end with a whole transaction. */
const MAX_FULLNESS = 1.25;

/** The catalog as it was before `lsn`. It shows an ALTER TABLE that no change has followed yet. */
interface Survey {
  readonly lsn: Lsn;
  readonly xid: number;
  readonly tables: Map<SlotTable, { readonly facts: TableFacts; readonly known: readonly NumberedColumn[] }>;
}

/** The changes of a slot, as batches for its tables. */
export class SlotStream implements Stream {
  readonly #origin: Origin;
  /** For the catalog, since the replication connection can do nothing else while it streams. */
  readonly #client: Client;
  readonly #positions: ReadonlyMap<string, SlotPosition>;
  readonly #tables = new Map<number, SlotTable>();
  #replication: Client | undefined;
  #reader: WalReader | undefined;
  #messages: WalMessage[] = [];
  #nextMessage = 0;
  /** Every transaction that commits before it has been gathered. Within a transaction, it is that one's commit. */
  #lsn = 0n;
  #xid: number | undefined;
  #takenLsn = 0n;
  #confirmedLsn = 0n;
  #endLsn: Lsn | undefined;
  #survey: Survey | undefined;
  #surveyAtMs = 0;
  /** Whether nothing more can be gathered before a `take`. */
  #isBlocked = false;
  #gauges: Gauges = {};
  /** The LSN that each table has committed, and as the publication last noted it, if it is ours. */
  #committed: Record<number, string> = {};
  #noted: Record<number, string> | undefined;

  static async open(origin: Origin, feeds: readonly Feed[], once: boolean): Promise<SlotStream> {
    const positions = new Map(feeds.map(({ table, position }) => [table, position as SlotPosition]));
    const stream = new SlotStream(origin, await connect(origin), positions);
    try {
      await stream.#start(once);
      return stream;
    } catch (error) {
      await stream.close();
      throw error;
    }
  }

  private constructor(origin: Origin, client: Client, positions: ReadonlyMap<string, SlotPosition>) {
    this.#origin = origin;
    this.#client = client;
    this.#positions = positions;
  }

  async gather(): Promise<"more" | "full" | "ended"> {
    const { clock } = this.#origin.context;
    if (clock.nowMs() >= this.#surveyAtMs) await this.#look(false);
    const untilMs = clock.nowMs() + GATHER_MS;
    while (!this.#hasEnded && !this.#isFull && clock.nowMs() < untilMs)
      await this.#readOn(untilMs - clock.nowMs(), false);
    return this.#hasEnded ? "ended" : this.#isFull ? "full" : "more";
  }

  async take(): Promise<Batch[]> {
    // The server sends only what is committed, so the rest of a transaction is on its way.
    while (this.#xid !== undefined && !this.#isBlocked && this.#fullness < MAX_FULLNESS)
      await this.#readOn(GATHER_MS, true);
    const batches: Batch[] = [];
    for (const table of this.#tables.values()) {
      if (!table.hasBatch) continue;
      const batch = await table.take(this.#lsn);
      this.#committed = { ...this.#committed, [table.oid]: batch.position.lsn };
      batches.push(batch);
    }
    this.#takenLsn = this.#lsn;
    this.#isBlocked = false;
    return batches;
  }

  async confirm(): Promise<void> {
    if (marked(this.#takenLsn) <= this.#confirmedLsn) return;
    if (this.#noted !== undefined && !isDeepStrictEqual(this.#noted, this.#committed)) {
      await using(connect(this.#origin), (client) => this.#origin.publication.noteCommitted(client, this.#committed));
      this.#noted = this.#committed;
    }
    this.#confirmedLsn = marked(this.#takenLsn);
    this.#reader?.confirm(this.#takenLsn);
  }

  gauges(): Gauges {
    return this.#gauges;
  }

  async close(): Promise<void> {
    for (const table of this.#tables.values()) table.close();
    await this.#reader?.stop();
    await Promise.all([this.#client.end(), this.#replication?.end()]);
  }

  get #hasEnded(): boolean {
    return this.#endLsn !== undefined && this.#lsn >= this.#endLsn && this.#survey === undefined;
  }

  get #isFull(): boolean {
    return this.#isBlocked || this.#fullness >= 1;
  }

  get #fullness(): number {
    let sum = 0;
    for (const table of this.#tables.values()) sum += table.fullness;
    return sum;
  }

  async #start(once: boolean): Promise<void> {
    const { tables, slot, publication, context } = this.#origin;
    const client = this.#client;
    this.#confirmedLsn = await checkSlot(this.#origin, client, this.#positions);
    for (const table of tables) {
      const position = present(this.#positions.get(table.name), `the position of ${table.name}`);
      this.#committed[position.oid] = position.lsn;
      this.#tables.set(position.oid, await SlotTable.open(this.#origin, client, table, position));
    }
    const published = await publication.facts(client);
    this.#noted = published?.isOurs ? published.committed : undefined;
    await this.#look(once);
    if (once) this.#endLsn = this.#survey?.lsn;
    await publication.keepOnly(client, [...this.#tables.keys()]);

    this.#lsn = minLsn([...this.#tables.values()].map(({ startLsn }) => startLsn));
    const names = client.escapeIdentifier(publication.name).replaceAll("'", "''");
    const command = `START_REPLICATION SLOT ${slot.name} LOGICAL ${lsnText(this.#lsn)} (proto_version '1', publication_names '${names}')`;
    this.#replication = await connectReplication(this.#origin);
    this.#reader = await WalReader.start(this.#replication, command, context.clock);
  }

  async #look(flushes: boolean): Promise<void> {
    const client = this.#client;
    this.#surveyAtMs = this.#origin.context.clock.nowMs() + SURVEY_EVERY_MS;
    this.#gauges = { walHeldBytes: (await this.#origin.slot.facts(client))?.heldBytes ?? 0 };
    const facts = await checkPublished(this.#origin, client, this.#positions);
    if (this.#survey) return;
    const [xid = 0] = await jsonRows<number>(
      client,
      "SELECT to_json(txid_snapshot_xmax(txid_current_snapshot()) % 4294967296)",
    );
    const tables: Survey["tables"] = new Map();
    for (const one of this.#tables.values())
      tables.set(one, { facts: present(facts.get(one.table.name), "facts"), known: one.columns });
    this.#survey = { lsn: await endOfLog(client, flushes), xid, tables };
  }

  /** Goes through the messages that have come, or waits for more. */
  async #readOn(waitMs: number, stopsAtCommit: boolean): Promise<void> {
    if (this.#nextMessage === this.#messages.length) {
      this.#messages = await present(this.#reader, "a reader").read(waitMs);
      this.#nextMessage = 0;
    }
    for (let message = this.#messages[this.#nextMessage]; message; message = this.#messages[++this.#nextMessage]) {
      if (this.#xid === undefined) {
        if (stopsAtCommit) return;
        if (message.kind === "begin") this.#lsn = maxLsn([this.#lsn, message.commitLsn]);
        if (message.kind === "keepalive") this.#lsn = maxLsn([this.#lsn, message.sentLsn]);
        if (this.#survey && this.#lsn >= this.#survey.lsn) await this.#settle(this.#survey);
        if (this.#isBlocked || this.#hasEnded) return;
      }
      const unready = this.#handle(message);
      if (unready === undefined) continue;
      const facts = present((await factsOf(this.#client, [unready.table])).get(unready.table.name), "facts");
      this.#isBlocked = !(await unready.adopt(
        present(unready.announced, "columns"),
        facts,
        present(this.#xid, "an xid"),
      ));
      if (!this.#isBlocked) unready.announced = undefined;
      return;
    }
  }

  /** Returns a table that must take in its columns first, in which case the message is not used. */
  #handle(message: WalMessage): SlotTable | undefined {
    switch (message.kind) {
      case "keepalive":
        return undefined;
      case "begin":
        this.#xid = message.xid;
        return undefined;
      case "commit":
        this.#xid = undefined;
        this.#lsn = maxLsn([this.#lsn, message.endLsn]);
        return undefined;
      case "truncate":
        for (const relation of message.relations)
          this.#tables.get(relation)?.apply(this.#lsn, this.#xid ?? 0, undefined);
        return undefined;
      default: {
        const table = this.#tables.get(message.relation);
        if (table === undefined) return undefined;
        if (message.kind === "relation") table.announced = message.columns;
        else if (table.announced && !table.hasApplied(this.#lsn)) return table;
        else table.apply(this.#lsn, this.#xid ?? 0, message);
        return undefined;
      }
    }
  }

  async #settle({ tables, xid }: Survey): Promise<void> {
    for (const [table, { facts, known }] of tables) {
      // Columns that the log has shown meanwhile may be newer than the survey's.
      if (table.columns === known && !(await table.adopt(facts.columns, facts, xid))) this.#isBlocked = true;
      else tables.delete(table);
    }
    if (tables.size === 0) this.#survey = undefined;
  }
}
