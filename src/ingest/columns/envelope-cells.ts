import { type Envelope, type EnvelopeColumn, envelopeField, PAGE_TYPES, writeCell } from "./envelope.ts";
import { isPartitionValue } from "./partitions.ts";
import type { ColumnPage } from "./row-group.ts";
import type { Spool, SpoolColumn } from "./spool.ts";

/** An envelope's value that is rescued, unless it has a `page` and the batch admits the row's partition. */
interface Doubtful {
  readonly name: string;
  readonly isKey: boolean;
  /** As it is rescued. */
  readonly json: string;
  /** The partition column that holds it meanwhile. A misfit has none. */
  readonly page: ColumnPage | undefined;
}

export interface EnvelopeOutcome {
  lacksKey: boolean;
  doubtful: Doubtful[] | undefined;
}

interface Cell<Item> extends SpoolColumn {
  readonly column: EnvelopeColumn<Item>;
  readonly isKey: boolean;
  readonly isPartition: boolean;
}

/** Writes the columns of an envelope to the spool. */
export class EnvelopeCells<Item> {
  readonly columns: readonly Cell<Item>[];

  constructor({ columns }: Envelope<Item>, keys: readonly string[], partitionColumns: readonly string[], spool: Spool) {
    this.columns = columns.map((column) => {
      const isIt = (name: string): boolean => name.toLowerCase() === column.name.toLowerCase();
      const roles = { isKey: keys.some(isIt), isPartition: partitionColumns.some(isIt) };
      return { column, page: spool.addPage(PAGE_TYPES[column.type]), field: envelopeField(column), ...roles };
    });
  }

  write(item: Item, outcome: EnvelopeOutcome): void {
    for (const cell of this.columns) {
      const value = cell.column.read(item);
      if (value === null) outcome.lacksKey ||= cell.isKey;
      else if (!writeCell(cell.page, cell.column.type, value) || cell.isPartition) doubt(cell, value, outcome);
    }
  }
}

function doubt<Item>({ field, page, isKey }: Cell<Item>, value: unknown, outcome: EnvelopeOutcome): void {
  const bytes = page.cell();
  const text = bytes?.toString(page.type === "BYTES" ? "base64" : "utf8") ?? "";
  const json = page.type === "JSON" ? text : JSON.stringify(typeof value === "number" ? value : text);
  const fits = bytes !== undefined && isPartitionValue(field.type, text);
  if (!fits) page.takeBack();
  outcome.doubtful ??= [];
  outcome.doubtful.push({ name: field.name, isKey, json, page: fits ? page : undefined });
  outcome.lacksKey ||= isKey && !fits;
}
