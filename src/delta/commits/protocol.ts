// Protocol versions and the features that they stand for.
import type { Protocol, TableDefinition } from "../table.ts";
import { fieldsWithin, typesWithin } from "./columns.ts";
import { isOn } from "./properties.ts";

/** From these versions on, a protocol lists its features. */
export const LISTING_READER = 3;
export const LISTING_WRITER = 7;

export const DEFAULT_PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };

/** The writer version that brought each of the older features. */
const LEGACY_VERSIONS: Readonly<Record<string, number>> = {
  appendOnly: 2,
  invariants: 2,
  checkConstraints: 3,
  changeDataFeed: 4,
  generatedColumns: 4,
  columnMapping: 5,
  identityColumns: 6,
};

export function readerFeaturesOf({ minReaderVersion, readerFeatures = [] }: Protocol): readonly string[] {
  return minReaderVersion === 2 ? ["columnMapping"] : readerFeatures;
}

export function writerFeaturesOf({ minWriterVersion, writerFeatures = [] }: Protocol): readonly string[] {
  if (minWriterVersion >= LISTING_WRITER) return writerFeatures;
  return Object.entries(LEGACY_VERSIONS).flatMap(([feature, version]) => (version <= minWriterVersion ? feature : []));
}

function featuresNeededBy(table: TableDefinition): string[] {
  const needs = {
    appendOnly: isOn(table, "delta.appendOnly"),
    // Spark counts NOT NULL as an invariant.
    invariants: fieldsWithin(table.schema).some(({ nullable }) => !nullable),
    changeDataFeed: isOn(table, "delta.enableChangeDataFeed"),
    deletionVectors: isOn(table, "delta.enableDeletionVectors"),
    timestampNtz: typesWithin(table.schema).includes("timestamp_ntz"),
  };
  return Object.entries(needs).flatMap(([feature, isNeeded]) => (isNeeded ? feature : []));
}

/** The lowest protocol that has all of `current` and all that the table needs: `current` itself, if that will do. */
export function protocolFor(table: TableDefinition, current: Protocol): Protocol {
  const present = writerFeaturesOf(current);
  const missing = featuresNeededBy(table).filter((feature) => !present.includes(feature));
  if (missing.length === 0) return current;

  const versions = missing.map((feature) => LEGACY_VERSIONS[feature] ?? LISTING_WRITER);
  const minWriterVersion = Math.max(current.minWriterVersion, ...versions);
  if (minWriterVersion < LISTING_WRITER) return { ...current, minWriterVersion };

  const writerFeatures = [...present, ...missing];
  const forReaders = missing.filter((feature) => !(feature in LEGACY_VERSIONS));
  if (forReaders.length === 0) return { ...current, writerFeatures };
  const readerFeatures = [...readerFeaturesOf(current), ...forReaders];
  return { minReaderVersion: LISTING_READER, minWriterVersion, readerFeatures, writerFeatures };
}
