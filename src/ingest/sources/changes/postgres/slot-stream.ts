import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import type { Batch, Feed, Stream } from "../../../source.ts";
import type { Gauges } from "../capture.ts";
import { Ledger } from "./ledger.ts";
import { type Lsn, lsnText, maxLsn, minLsn } from "./lsn.ts";
import { connect, type Origin } from "./origin.ts";
import type { WalMessage } from "./pgoutput.ts";
import { connectReplication } from "./server.ts";
import { checkPublished, checkSlot } from "./slot-checks.ts";
import type { SlotPosition } from "./slot-position.ts";
import { SlotTable } from "./slot-table.ts";
import { Survey } from "./survey.ts";
import { WalReader } from "./wal-reader.ts";

const GATHER_MS = 250;
const SURVEY_EVERY_MS = 10_000;
/** How far past full a batch may grow to end with a whole transaction. */
const MAX_FULLNESS = 1.25;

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
  #endLsn: Lsn | undefined;
  #survey: Survey | undefined;
  #surveyAtMs = 0;
  /** Whether nothing more can be gathered before a `take`. */
  #isBlocked = false;
  #gauges: Gauges = {};
  #ledger: Ledger | undefined;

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
    for (const table of this.#tables.values()) if (table.hasBatch) batches.push(await table.take(this.#lsn));
    this.#ledger?.taken(
      this.#lsn,
      batches.map(({ position }) => position as SlotPosition),
    );
    this.#isBlocked = false;
    return batches;
  }

  async confirm(): Promise<void> {
    await present(this.#ledger, "a ledger").confirm(present(this.#reader, "a reader"));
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
    const confirmedLsn = await checkSlot(this.#origin, client, this.#positions);
    this.#ledger = await Ledger.open(this.#origin, client, confirmedLsn, [...this.#positions.values()]);
    for (const table of tables) {
      const position = present(this.#positions.get(table.name), `the position of ${table.name}`);
      this.#tables.set(position.oid, await SlotTable.open(this.#origin, client, table, position));
    }
    await this.#look(once);
    if (once) this.#endLsn = this.#survey?.lsn;
    await publication.keepOnly(client, [...this.#tables.keys()]);

    this.#lsn = minLsn([...this.#tables.values()].map(({ startLsn }) => startLsn));
    const names = client.escapeIdentifier(publication.name).replaceAll("'", "''");
    const command = `START_REPLICATION SLOT "${slot.name}" LOGICAL ${lsnText(this.#lsn)} (proto_version '1', publication_names '${names}')`;
    this.#replication = await connectReplication(this.#origin);
    this.#reader = await WalReader.start(this.#replication, command, context.clock);
  }

  async #look(flushes: boolean): Promise<void> {
    const client = this.#client;
    this.#surveyAtMs = this.#origin.context.clock.nowMs() + SURVEY_EVERY_MS;
    this.#gauges = { walHeldBytes: (await this.#origin.slot.facts(client))?.heldBytes ?? 0 };
    const facts = await checkPublished(this.#origin, client, this.#positions);
    this.#survey ??= await Survey.take(client, [...this.#tables.values()], facts, flushes);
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
        if (this.#survey && this.#lsn >= this.#survey.lsn) {
          this.#isBlocked = !(await this.#survey.settle());
          if (!this.#isBlocked) this.#survey = undefined;
        }
        if (this.#isBlocked || this.#hasEnded) return;
      }
      const unready = this.#handle(message);
      if (unready === undefined) continue;
      this.#isBlocked = !(await unready.adoptAnnounced(present(this.#xid, "an xid")));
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
}
