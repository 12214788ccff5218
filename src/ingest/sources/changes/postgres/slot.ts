import { randomBytes } from "node:crypto";
import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import { codeOf } from "../../../../base/errors.ts";
import { UserError } from "../../../../base/user-error.ts";
import { REFRESH_FIX } from "../capture.ts";
import { isMarked, type Lsn, lsnText, parseLsn } from "./lsn.ts";
import { jsonRows } from "./table-facts.ts";

const CONFIGURATION_LIMIT_EXCEEDED = "53400";
const FITS_SQL = "plugin = 'pgoutput' AND database = current_database()";

export interface SlotFacts {
  /** The server has removed log that the slot needs. */
  readonly isLost: boolean;
  readonly confirmedLsn: Lsn;
  readonly heldBytes: number;
}

/** A view of the database that holds exactly the transactions that commit before `lsn`. */
export interface ExportedSnapshot {
  readonly name: string;
  readonly lsn: Lsn;
}

/** The replication slot of a pipeline. Its name needs no escapes, but may start with a digit. */
export class Slot {
  readonly name: string;

  constructor(name: string) {
    this.name = name;
  }

  async facts(client: Client): Promise<SlotFacts | undefined> {
    const [found] = await jsonRows<{ fits: boolean; isLost: boolean; confirmed: string | null; heldBytes: number }>(
      client,
      `SELECT json_build_object('fits', ${FITS_SQL},
        'isLost', wal_status = 'lost', 'confirmed', confirmed_flush_lsn,
        'heldBytes', coalesce(pg_current_wal_lsn() - restart_lsn, 0))
      FROM pg_replication_slots WHERE slot_name = '${this.name}'`,
    );
    if (found === undefined) return undefined;
    if (!found.fits) {
      const problem = `The replication slot ${this.name} is for another database, or another plugin than pgoutput.`;
      throw new UserError(problem, "Give this pipeline a slot of its own with the option slot.");
    }
    if (found.confirmed === null) throw new Error(`The replication slot ${this.name} is still being made`);
    return { isLost: found.isLost, confirmedLsn: parseLsn(found.confirmed), heldBytes: found.heldBytes };
  }

  checkAlive(facts: SlotFacts | undefined, table: string): asserts facts is SlotFacts {
    if (facts === undefined) throw this.#gap("is gone", table);
    if (facts.isLost) throw this.#gap("was given up by the server (see max_slot_wal_keep_size)", table);
  }

  /** Refuses unless the slot has every change to a table that was committed at `lsn`. */
  checkHolds({ confirmedLsn }: SlotFacts, table: string, lsn: Lsn): void {
    if (confirmedLsn <= lsn || isMarked(confirmedLsn)) return;
    throw this.#gap(`was made anew or moved by another (from ${lsnText(lsn)} to ${lsnText(confirmedLsn)})`, table);
  }

  /** Waits for the transactions under way. The snapshot lasts until the replication connection's next command. */
  create(client: Client): Promise<ExportedSnapshot> {
    return createSlot(client, `"${this.name}"`);
  }

  /** As `create`, for a slot that exists and stays as it is. The passing slot that this takes ends with the connection. */
  exportSnapshot(client: Client): Promise<ExportedSnapshot> {
    return createSlot(client, `korvet_snapshot_${randomBytes(6).toString("hex")} TEMPORARY`);
  }

  async drop(client: Client): Promise<void> {
    await client.query(
      `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '${this.name}' AND ${FITS_SQL}`,
    );
  }

  #gap(problem: string, table: string): UserError {
    return new UserError(
      `The replication slot ${this.name} ${problem}, so changes to ${table} may be missing.`,
      REFRESH_FIX,
    );
  }
}

async function createSlot(client: Client, nameAndLife: string): Promise<ExportedSnapshot> {
  try {
    const { rows } = await client.query<{ consistent_point: string; snapshot_name: string }>(
      `CREATE_REPLICATION_SLOT ${nameAndLife} LOGICAL pgoutput EXPORT_SNAPSHOT`,
    );
    const made = present(rows[0], "the slot that was made");
    return { name: made.snapshot_name, lsn: parseLsn(made.consistent_point) };
  } catch (cause) {
    if (codeOf(cause) !== CONFIGURATION_LIMIT_EXCEEDED) throw cause;
    const fix = "Drop one that is not needed (see pg_replication_slots), or raise max_replication_slots and restart.";
    throw new UserError("PostgreSQL has no replication slot to spare.", fix, { cause });
  }
}
