import { describe, expect, test } from "vitest";
import { dataFile, definitionWith, LogRig } from "../../../test/support/delta-log-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { HOUR_MS } from "../../base/units.ts";
import { createTableSql, registerTableSql } from "../create-table.ts";
import { arrayOf, field, struct } from "../schema.ts";
import { checkReadable, checkWritable } from "./features.ts";
import { fileRetentionMs } from "./properties.ts";
import { DEFAULT_PROTOCOL, protocolFor } from "./protocol.ts";

const duck = await testDuck();
const legacy = (minReaderVersion, minWriterVersion) => ({ minReaderVersion, minWriterVersion });
const listing = (readerFeatures, writerFeatures) => ({ ...legacy(3, 7), readerFeatures, writerFeatures });
const nestedWith = (key) => definitionWith({}, [field("a", arrayOf(struct([field("b", "long", { [key]: "1" })])))]);
const feed = definitionWith({ "delta.enableChangeDataFeed": "TRUE" });
const vectors = definitionWith({ "delta.enableDeletionVectors": "true" });

test.each([
  [definitionWith(), DEFAULT_PROTOCOL, legacy(1, 2)],
  [feed, DEFAULT_PROTOCOL, legacy(1, 4)],
  [feed, legacy(2, 5), legacy(2, 5)],
  [feed, listing([], ["domainMetadata"]), listing([], ["domainMetadata", "changeDataFeed"])],
  [
    definitionWith({}, [field("a", arrayOf("timestamp_ntz"))]),
    DEFAULT_PROTOCOL,
    listing(["timestampNtz"], ["appendOnly", "invariants", "timestampNtz"]),
  ],
  [
    vectors,
    legacy(2, 5),
    listing(
      ["columnMapping", "deletionVectors"],
      "appendOnly invariants checkConstraints changeDataFeed generatedColumns columnMapping deletionVectors".split(" "),
    ),
  ],
])("the protocol rises only as far as needed (%#)", (definition, current, raised) => {
  expect(protocolFor(definition, current)).toEqual(raised);
});

describe("features", () => {
  test.each([
    legacy(2, 6),
    listing(["columnMapping", "variantType-preview", "typeWidening"], ["identityColumns", "inCommitTimestamp"]),
  ])("that are not in use do no harm (%#)", (protocol) => {
    const definition = definitionWith({ "delta.columnMapping.mode": "none" });
    expect(() => checkWritable({ protocol, definition }, "/t")).not.toThrow();
  });

  test.each([
    ["invariants", DEFAULT_PROTOCOL, nestedWith("delta.invariants"), true],
    ["generatedColumns", legacy(1, 4), nestedWith("delta.generationExpression"), true],
    ["identityColumns", legacy(1, 6), nestedWith("delta.identity.start"), true],
    ["checkConstraints", legacy(1, 3), definitionWith({ "delta.constraints.x": "id > 0" }), true],
    ["rowTracking", listing([], ["rowTracking"]), definitionWith(), true],
    ["constructor", listing([], ["constructor"]), definitionWith(), true],
    ["writer version 8", legacy(1, 8), definitionWith(), true],
    [
      "setTransactionRetention",
      DEFAULT_PROTOCOL,
      definitionWith({ "delta.setTransactionRetentionDuration": "" }),
      true,
    ],
    ["reader version 4", legacy(4, 7), definitionWith(), false],
    ["catalogManaged", listing(["catalogManaged"], ["catalogManaged"]), definitionWith(), false],
    ["columnMapping", legacy(2, 5), definitionWith({ "delta.columnMapping.mode": "name" }), false],
    ["variant (column v)", DEFAULT_PROTOCOL, definitionWith({}, [field("v", arrayOf("variant" as never))]), false],
  ])("are refused by name: %s", (name, protocol, definition, isReadable) => {
    const read = () => checkReadable({ protocol, definition }, "/t");
    if (isReadable) expect(read).not.toThrow();
    else expect(read).toThrow(name);
    expect(() => checkWritable({ protocol, definition }, "/t")).toThrow(name);
  });

  test.each([
    [{ "delta.enableRowTracking": "true" }, "rowTracking"],
    [{ "delta.enableIcebergCompatV2": "true" }, "icebergCompat"],
    [{ "delta.logRetentionDuration": "1 month" }, "'1 month'"],
    [{ "delta.checkpointInterval": "0" }, "delta.checkpointInterval"],
    [{ "delta.enableChangeDataFeed": "yes" }, "'yes'"],
  ])("that a draft asks for are judged before anything is written: %j", async (configuration, cause) => {
    const rig = new LogRig(duck);
    await expect(rig.commit({ definition: definitionWith(configuration) })).rejects.toThrow(cause);
    expect(rig.faulty.count("putIfAbsent")).toBe(0);
  });

  test("a change data feed refuses columns with its own names", () => {
    const definition = definitionWith(feed.configuration, [field("_Change_Type", "string")]);
    expect(() => checkWritable({ protocol: DEFAULT_PROTOCOL, definition }, "/t")).toThrow("named _change_type");
  });

  test("an append-only table may be compacted, but not changed", async () => {
    const rig = new LogRig(duck);
    const { files } = await rig.commit({
      definition: definitionWith({ "delta.appendOnly": "true" }),
      added: [dataFile()],
    });
    await expect(rig.commit({ removed: files, definition: definitionWith() })).rejects.toThrow("append-only");
    await rig.commit({ operation: "OPTIMIZE", removed: files, added: [dataFile()] });
  });
});

test.each([
  ["interval 1 week", 168],
  ["INTERVAL 2 Days 3 hours", 51],
  [" 90 minutes", 1.5],
  ["interval -1 days", Infinity],
  ["7", Infinity],
])("the retention %j is %d hours", (text, hours) => {
  expect(fileRetentionMs(definitionWith({ "delta.deletedFileRetentionDuration": text }))).toBe(hours * HOUR_MS);
});

test("statements for Spark quote names and text", () => {
  const fields = [{ ...field("id", "long", { comment: "it's" }), nullable: false }, field("a-b", arrayOf("integer"))];
  const sql = createTableSql("main.my-schema.t", { ...definitionWith({}, fields), partitionColumns: ["id"] }, "/a\\b");
  expect(sql.split("TBLPROPERTIES")[0].replace(/\s+/g, " ")).toBe(
    "CREATE TABLE main.`my-schema`.t ( id BIGINT NOT NULL COMMENT 'it\\'s', `a-b` ARRAY<INT> ) USING DELTA PARTITIONED BY (id) LOCATION '/a\\\\b' ",
  );
  expect(registerTableSql("t", "s3://lake/t")).toBe("CREATE TABLE t USING DELTA LOCATION 's3://lake/t'");
});
