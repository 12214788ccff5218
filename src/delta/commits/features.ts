// Which tables Korvet can read and write. Whatever is not named here is refused.
import { posix } from "node:path";
import { UserError } from "../../base/user-error.ts";
import { createTableSql } from "../create-table.ts";
import { type DataType, fieldNamed, legalName, type StructType, struct } from "../schema.ts";
import type { Draft, Snapshot, TableDefinition } from "../table.ts";
import { fieldsWithin, isUnknownType, typesWithin } from "./columns.ts";
import { checkProperties, isOn } from "./properties.ts";
import { DEFAULT_PROTOCOL, LISTING_READER, LISTING_WRITER, readerFeaturesOf, writerFeaturesOf } from "./protocol.ts";

type Table = Pick<Snapshot, "protocol" | "definition">;

const KEPT = [
  "appendOnly",
  "changeDataFeed",
  "deletionVectors",
  "domainMetadata",
  "timestampNtz",
  "vacuumProtocolCheck",
];

interface Feature {
  /** What shows that it is in use: a `key=value` of the table's properties, or a key of a column's metadata. */
  readonly property?: RegExp;
  readonly columnKey?: RegExp;
  readonly bindsReaders?: true;
  /** Whether writers have duties as soon as the protocol lists it. */
  readonly bindsUnused?: true;
}

/** Features that Korvet does not implement, but can tell the use of. */
const KNOWN = new Map<string, Feature>([
  ["invariants", { columnKey: /^delta\.invariants$/ }],
  ["checkConstraints", { property: /^delta\.constraints\./i }],
  ["generatedColumns", { columnKey: /^delta\.generationExpression$/ }],
  ["identityColumns", { columnKey: /^delta\.identity\./ }],
  ["allowColumnDefaults", { columnKey: /^CURRENT_DEFAULT$/ }],
  ["inCommitTimestamp", { property: /^delta\.enableInCommitTimestamps=true$/i }],
  ["columnMapping", { property: /^delta\.columnMapping\.mode=(?!none$)/i, bindsReaders: true }],
  ["typeWidening", { columnKey: /^delta\.typeChanges$/, bindsReaders: true }],
  // Only a variant column uses these, and that is refused for its type.
  ["variantType", {}],
  ["variantShredding", {}],
  ["icebergCompat", { property: /^delta\.enableIceberg\w*CompatV\d=true$/i }],
  ["v2Checkpoint", { property: /^delta\.checkpointPolicy=v2$/i, bindsUnused: true }],
  ["rowTracking", { property: /^delta\.enableRowTracking=true$/i, bindsUnused: true }],
]);

const known = (feature: string): Feature | undefined => KNOWN.get(feature.replace(/-preview$/, ""));

/** Other engines drop a `txn` of that age, after which a pipeline would start over and repeat its rows. */
const TXN_RETENTION = "delta.setTransactionRetentionDuration";
const CHANGE_FEED_COLUMNS = ["_change_type", "_commit_version", "_commit_timestamp"];

export function checkReadable(table: Table, url: string): void {
  refuse(obstaclesToReading(table), "read", table, url);
}

export function checkWritable(table: Table, url: string): void {
  refuse([...obstaclesToReading(table), ...obstaclesToWriting(table)], "write to", table, url);
  const { definition } = table;
  checkProperties(definition, url);
  const clash = CHANGE_FEED_COLUMNS.find((name) => fieldNamed(definition.schema, name));
  if (clash && isOn(definition, "delta.enableChangeDataFeed")) {
    const problem = `The table at ${url} cannot have both a change data feed and a column named ${clash}.`;
    throw new UserError(problem, "Rename the column, or turn delta.enableChangeDataFeed off.");
  }
}

/** Judges the table both as it is and as the draft would leave it. */
export function checkDraft(base: Table | undefined, { operation, definition, removed }: Draft, url: string): void {
  if (base) checkWritable(base, url);
  if (definition !== base?.definition) checkWritable({ protocol: DEFAULT_PROTOCOL, definition }, url);
  if (base && isOn(base.definition, "delta.appendOnly") && removed.length > 0 && operation !== "OPTIMIZE") {
    throw new UserError(
      `The table at ${url} is append-only, so its rows cannot be changed or deleted.`,
      "Only append to it, or lift that in Spark: ALTER TABLE ... SET TBLPROPERTIES ('delta.appendOnly' = 'false').",
    );
  }
}

function obstaclesToReading({ protocol, definition }: Table): string[] {
  const unknown = readerFeaturesOf(protocol).filter((name) => !KEPT.includes(name) && !known(name));
  const used = featuresInUse(definition).filter((name) => known(name)?.bindsReaders);
  return [
    ...(protocol.minReaderVersion > LISTING_READER ? [`reader version ${protocol.minReaderVersion}`] : []),
    ...[...unknown, ...used].map((name) => `the feature ${name}`),
    ...definition.schema.fields.flatMap(({ name, type }) =>
      typesWithin(type).flatMap((inner) =>
        isUnknownType(inner) ? `the type ${inner as string} (column ${name})` : [],
      ),
    ),
  ];
}

function obstaclesToWriting({ protocol, definition }: Table): string[] {
  const binding = writerFeaturesOf(protocol).filter(
    (name) => !KEPT.includes(name) && (!known(name) || known(name)?.bindsUnused),
  );
  return [
    ...(protocol.minWriterVersion > LISTING_WRITER ? [`writer version ${protocol.minWriterVersion}`] : []),
    ...[...binding, ...featuresInUse(definition)].map((name) => `the feature ${name}`),
    ...(TXN_RETENTION in definition.configuration
      ? [`${TXN_RETENTION}, which would expire a pipeline's position`]
      : []),
  ];
}

function featuresInUse({ schema, configuration }: TableDefinition): string[] {
  const properties = Object.entries(configuration).map(([key, value]) => `${key}=${value}`);
  const columnKeys = [...new Set(fieldsWithin(schema).flatMap(({ metadata }) => Object.keys(metadata)))];
  return [...KNOWN].flatMap(([name, { property, columnKey }]) =>
    properties.some((text) => property?.test(text)) || columnKeys.some((key) => columnKey?.test(key)) ? name : [],
  );
}

function refuse(obstacles: readonly string[], verb: string, { definition }: Table, url: string): void {
  if (obstacles.length === 0) return;
  const name = `${posix.basename(url).replace(/\W/g, "_")}_plain`;
  throw new UserError(
    `Korvet cannot ${verb} the Delta table at ${url}: it has ${[...new Set(obstacles)].join(", and ")}.`,
    `Use a table without that. In Spark or Databricks, this makes one:\n\n${createTableSql(name, plain(definition), `${url}_plain`)}`,
  );
}

const HARMLESS_PROPERTY =
  /^delta\.(appendOnly|checkpointInterval|enableChangeDataFeed|enableDeletionVectors|(log|deletedFile)RetentionDuration)$/i;

/** The nearest table that Korvet can write to. */
function plain({ schema, partitionColumns, configuration }: TableDefinition): TableDefinition {
  return {
    schema: plainStruct(schema),
    partitionColumns: partitionColumns.map(legalName),
    configuration: Object.fromEntries(Object.entries(configuration).filter(([key]) => HARMLESS_PROPERTY.test(key))),
  };
}

function plainStruct({ fields }: StructType): StructType {
  return struct(fields.map((field) => ({ ...field, name: legalName(field.name), type: plainType(field.type) })));
}

function plainType(type: DataType): DataType {
  if (typeof type === "string") return isUnknownType(type) ? "string" : type;
  switch (type.type) {
    case "struct":
      return plainStruct(type);
    case "array":
      return { ...type, elementType: plainType(type.elementType) };
    case "map":
      return { ...type, keyType: plainType(type.keyType), valueType: plainType(type.valueType) };
  }
}
