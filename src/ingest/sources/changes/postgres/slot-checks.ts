// Refuses to go on from stored positions if a change since them may be missing.
import type { Client } from "pg";
import { present } from "../../../../base/assert.ts";
import { UserError } from "../../../../base/user-error.ts";
import { REFRESH_FIX } from "../capture.ts";
import { type Lsn, parseLsn } from "./lsn.ts";
import { endOfLog, factsOf, type Origin } from "./origin.ts";
import type { SlotPosition } from "./slot-position.ts";
import type { TableFacts } from "./table-facts.ts";

type Positions = ReadonlyMap<string, SlotPosition>;

const gap = (table: string, problem: string): UserError =>
  new UserError(`Changes to ${table} may be missing: ${problem}.`, REFRESH_FIX);

/** Returns the place that the slot has confirmed. */
export async function checkSlot(origin: Origin, client: Client, positions: Positions): Promise<Lsn> {
  const facts = await origin.slot.facts(client);
  const endLsn = await endOfLog(client);
  const committed = (await origin.publication.facts(client))?.committed;
  origin.slot.checkAlive(facts, [...positions.keys()].join(", "));
  for (const [table, position] of positions) {
    const lsn = parseLsn(position.lsn);
    if (position.slot !== origin.slot.name) throw gap(table, `it was followed through the slot ${position.slot}`);
    if (lsn > endLsn) throw gap(table, "the database's log ends before the stored position, as after a restore");
    origin.slot.checkHolds(facts, table, lsn);
    if (lsn < parseLsn(committed?.[position.oid] ?? "0/0")) {
      throw gap(table, "the slot has moved on with a later version of the Delta table, or with another copy of it");
    }
    const wasLeftOut = [...positions.values()].some(
      (other) => other.peers?.includes(table) === false && parseLsn(other.lsn) > lsn,
    );
    if (wasLeftOut) throw gap(table, "the pipeline ran without it");
  }
  return facts.confirmedLsn;
}

/** Returns the tables as they are now. */
export async function checkPublished(
  origin: Origin,
  client: Client,
  positions: Positions,
): Promise<Map<string, TableFacts>> {
  const { publication, tables } = origin;
  const facts = await factsOf(client, tables);
  const published = await publication.facts(client);
  for (const [table, { oid, membership }] of positions) {
    const now = present(facts.get(table), table);
    if (now.oid !== oid) throw gap(table, "it was replaced by another table of the same name");
    if (published === undefined) throw gap(table, `the publication ${publication.name} is gone`);
    if ((published.members.find((member) => member.oid === oid)?.membership ?? null) !== membership) {
      throw gap(table, `it was taken out of the publication ${publication.name}`);
    }
    publication.checkWhole(published, now);
  }
  return facts;
}
