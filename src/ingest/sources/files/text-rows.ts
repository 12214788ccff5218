import type { Logger } from "../../../base/logger.ts";
import { type DataType, fieldNamed, type StructType } from "../../../delta/schema.ts";
import { declare } from "../../columns/declare.ts";
import type { Gatherer, GathererParts } from "../../columns/gatherer.ts";
import { columnName, FEED_COLUMNS, folded } from "../../columns/names.ts";
import { recordRows } from "../../columns/record-rows.ts";
import { type Member, StructSlot, slotOf } from "../../columns/slots.ts";
import type { Target } from "../../source.ts";
import type { FileSettings } from "./file-options.ts";

export const FILE_COLUMN = "_file";
/** Names that no column of a file can have. */
export const OWN_NAMES = [FILE_COLUMN, "_rescued_data", "_raw_value", ...FEED_COLUMNS];

export interface TextRecord {
  readonly key: string;
  readonly number: number;
  readonly partitionValues: ReadonlyMap<string, string | null>;
  readonly json: Buffer;
}

/** A column that a CSV file has values for, and the type that they show. */
export interface WantedColumn {
  readonly name: string;
  /** Its name in the header, if a JSON field of that name would get this very column. */
  readonly jsonName: string;
  readonly type: DataType;
  /** Set where people would expect numbers. */
  readonly whyText: string | undefined;
}

/**
 * Gathers the records of JSON and CSV files. A CSV file's new columns are laid out before its first row, so that they
 * have the header's order, and types that JSON cannot show.
 */
export class TextRows {
  readonly gatherer: Gatherer<TextRecord>;
  readonly #partitionNames: readonly string[];
  readonly #byName: ReadonlyMap<string, Member>;

  /** All that was taken earlier must be committed. */
  constructor(
    { schema, mergeKeys }: FileSettings,
    partitionNames: readonly string[],
    wanted: readonly WantedColumn[],
    { duck, target, logger }: GathererParts & { readonly logger: Logger },
  ) {
    const ownNames = new Set([...partitionNames, ...OWN_NAMES].map(folded));
    const isOfFile = ({ name }: { name: string }): boolean => !ownNames.has(folded(name));
    const root = new StructSlot([...ownNames]);
    for (const stored of target.schema()?.fields.filter(isOfFile) ?? []) root.adopt(stored);
    const declared = schema?.fields.filter(isOfFile) ?? [];
    for (const { name, jsonName, type, whyText } of wanted) {
      const own = declared.find((field) => folded(columnName(field.name)) === folded(name));
      if (own) declare(root, [own]);
      if (own || root.column(name)) continue;
      if (whyText)
        logger.warn({}, `The column ${name} is text, as ${whyText}. Declare it in the schema to get numbers.`);
      // Only a declared column reads text as a time.
      if (type === "date" || type === "timestamp") root.declare(jsonName, slotOf(type, false), {});
      else root.infer(jsonName, slotOf(type, true));
    }
    this.#byName = new Map(root.members.map((member) => [folded(member.field.name), member]));
    this.#partitionNames = partitionNames;
    this.gatherer = recordRows<TextRecord>(
      { format: "json", schema, mergeKeys },
      {
        columns: [
          ...partitionNames.map((name) => ({
            name,
            type: "string" as const,
            read: (record: TextRecord) => record.partitionValues.get(name) ?? null,
          })),
          { name: FILE_COLUMN, type: "string", read: (record) => record.key },
        ],
        value: (record) => record.json,
        place: (record) => `record ${record.number} of ${record.key}`,
      },
      { duck, target: asPlanned(target, root.type()) },
    );
  }

  suits(partitionNames: readonly string[], wanted: readonly WantedColumn[]): boolean {
    return partitionNames.join() === this.#partitionNames.join() && wanted.every(({ name }) => this.column(name));
  }

  column(name: string): Member | undefined {
    return this.#byName.get(folded(name));
  }
}

/** The table as it will be once the first batch is in it. */
function asPlanned(target: Target, planned: StructType): Target {
  return {
    location: target.location,
    schema() {
      const stored = target.schema() ?? { ...planned, fields: [] };
      return {
        ...stored,
        fields: [...stored.fields, ...planned.fields.filter(({ name }) => !fieldNamed(stored, name))],
      };
    },
    async rows(columns) {
      const stored = target.schema();
      return stored && columns?.every((name) => fieldNamed(stored, name)) ? target.rows(columns) : undefined;
    },
    partitionColumns: () => target.partitionColumns(),
    isAppendOnly: () => target.isAppendOnly?.() ?? false,
    hasCommitBy: (appId) => target.hasCommitBy(appId),
  };
}
