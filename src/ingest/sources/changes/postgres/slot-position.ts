import type { AfterLoad } from "../capture.ts";
import type { NumberedColumn } from "./table-facts.ts";

/** What a table's Delta commit stores. */
export type SlotPosition = AfterLoad & {
  readonly slot: string;
  /** Every transaction that commits before it is applied. */
  readonly lsn: string;
  /** How many changes to this table are applied of the transaction that commits at `lsn`. */
  readonly applied?: number;
  readonly oid: number;
  readonly membership: number | null;
  readonly columns: readonly NumberedColumn[];
  /** As it was when the table last had just these columns. */
  readonly storage: string;
  /** The tables that were followed with this one. */
  readonly peers?: readonly string[];
  /**
   * Stored rows may be from as late as this. Before `allLsn`, any value that a change leaves out is looked up. Before
   * `movesLsn`, only one whose row changes key, as the row that is stored under the old key may be another by then.
   */
  readonly overlap?: { readonly allLsn: string; readonly movesLsn: string };
};
