// The options of Spark's file sources and of Auto Loader that have no effect here, or that cannot be honoured.
import type { Options } from "../../options.ts";

const IGNORED: Readonly<Record<string, string>> = {
  "a commit has a size bound of its own": "maxBytesPerTrigger cloudFiles.maxBytesPerTrigger",
  "every file is taken once, whatever its age": "maxFileAge cloudFiles.maxFileAge",
  "the folder is listed whole each time": `maxCachedFiles discardCachedInputRatio cloudFiles.useNotifications
    cloudFiles.useIncrementalListing cloudFiles.useManagedFileEvents cloudFiles.backfillInterval`,
  "the table holds the schema, and new columns are added to it": `mergeSchema cloudFiles.schemaLocation
    cloudFiles.schemaEvolutionMode`,
  "types are inferred from every value, unless the schema declares them": `samplingRatio preferDate prefersDecimal
    cloudFiles.inferColumnTypes inferTimestamp dropFieldIfAllNull enableDateTimeParsingFallback`,
  "what does not fit is kept in _rescued_data and _raw_value": `columnNameOfCorruptRecord rescuedDataColumn
    badRecordsPath maxMalformedLogPerPartition unescapedQuoteHandling`,
  "Korvet's own limits apply": "maxColumns maxCharsPerColumn",
  "a header's names are matched to the columns, in any letter case": "enforceSchema readerCaseSensitive",
  "it is for writing": "compression quoteAll escapeQuotes ignoreNullFields",
  "folders named key=value below the path become columns": "basePath cloudFiles.partitionColumns",
  "every option is checked": "cloudFiles.validateOptions",
};

/** An option, the values of it that say what Korvet does anyway, and why there is no other. */
const FIXED: readonly (readonly [names: string, values: RegExp, reason: string])[] = [
  ["mode", /^permissive$/i, "a record that does not fit is kept in _rescued_data, and the table goes on"],
  ["ignoreCorruptFiles", /^false$/i, "a file that cannot be read stops the pipeline, so that it is not lost"],
  ["latestFirst", /^false$/i, "files are taken oldest first"],
  ["fileNameOnly", /^false$/i, "a file is known by its path"],
  ["cleanSource cloudFiles.cleanSource", /^off$/i, "Korvet never moves or deletes a source's files"],
  ["sourceArchiveDir", /^$/, "Korvet never moves or deletes a source's files"],
  ["cloudFiles.includeExistingFiles", /^true$/i, "use modifiedAfter to leave out older files"],
  ["timeZone", /^(utc|gmt|z|etc\/utc|\+00:00)$/i, "a time without an offset is read as UTC"],
  ["lineSep", /^(\r\n|\r|\n|\\r\\n|\\r|\\n)$/, "a line ends with LF, CRLF or CR"],
  ["primitivesAsString", /^false$/i, "declare the fields as STRING in the schema"],
  ["singleVariantColumn", /^$/, "there is no VARIANT type"],
  ["datetimeRebaseMode int96RebaseMode", /^(corrected|exception)$/i, "dates are read in the Gregorian calendar"],
  ["emptyValue charToEscapeQuoteEscaping", /^$/, "an empty value is NULL, and the escape escapes itself"],
  ["nanValue", /^NaN$/, "only NaN is read as such"],
  ["positiveInf negativeInf", /^-?Inf(inity)?$/, "only Inf and Infinity are read as such"],
  [
    `allowComments allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros allowNonNumericNumbers
      allowBackslashEscapingAnyCharacter allowUnquotedControlChars`,
    /^false$/i,
    "only standard JSON is parsed, and the rest is kept in _raw_value",
  ],
];

export function settleSparkOptions(options: Options): void {
  for (const [reason, names] of Object.entries(IGNORED)) {
    for (const name of names.split(/\s+/)) options.ignore(name, reason);
  }
  for (const [names, values, reason] of FIXED) {
    for (const name of names.split(/\s+/)) if (!values.test(options.text(name) ?? "")) options.refuse(name, reason);
  }
}
