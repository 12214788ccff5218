import { expect, test } from "vitest";
import { ManualClock } from "../../../../../test/support/manual-clock.ts";
import { recordingLogger } from "../../../../../test/support/recording-logger.ts";
import { testDuck } from "../../../../../test/support/workshop.ts";
import { field } from "../../../../delta/schema.ts";
import { knownColumns } from "./alteration.ts";
import { RowDecoder } from "./row-decoder.ts";
import { TopicTable } from "./topic-table.ts";
import { placeholderTest } from "./values.ts";

const duck = await testDuck();
const columns = [
  { name: "ID", field: field("ID", "integer"), sourceType: "int" },
  { name: "Big Text", field: field("Big_Text", "string"), sourceType: "text" },
];

const START = { offsets: [], columns: knownColumns(columns), defaulted: [] };

/** A table whose source has no rows left, and the conditions by which they were looked up. */
function tableAt(position = START, replacesNulls = true) {
  const asked = [];
  const readWhere = (_, predicate) => {
    asked.push(predicate);
    return [];
  };
  const origin = {
    context: { duck, clock: new ManualClock(), logger: recordingLogger() },
    database: { quoteName: String, literal: (_, text) => text, readWhere },
    isPlaceholder: placeholderTest("?"),
    replacesNulls,
  };
  const table = new TopicTable(origin, { name: "t", columns, changeKeys: ["ID"] }, position);
  const apply = (op, lsn, id?, text?) => {
    const row = id === undefined ? undefined : { id, big_text: text };
    table.apply({ op, source: { lsn, ts_ms: lsn }, [op === "d" ? "before" : "after"]: row }, false);
  };
  const take = async () => {
    const { rows, truncates, position } = await table.take();
    const last = `FROM (${rows.sql}) QUALIFY _korvet_order = max(_korvet_order) OVER (PARTITION BY ID) ORDER BY ID`;
    const changes = (await duck.all(last)).map((row) => [row._korvet_action, row.ID, row._korvet_kept ?? row.Big_Text]);
    await rows.release();
    return { changes, truncates, position, asked };
  };
  return { apply, take };
}

test("an update keeps the stored value, but the create of a changed key is looked up, whichever comes first", async () => {
  const { apply, take } = tableAt();
  apply("c", 2, 2, "?");
  apply("d", 2, 1);
  apply("u", 3, 3, "?");
  const changes = [
    ["delete", 1, null],
    ["upsert", 2, null],
    ["upsert", 3, ["Big_Text"]],
  ];
  expect(await take()).toMatchObject({ changes, asked: ["ID IN (2)"] });
});

test("an update that is repeated after its row's delete asks for no stored value, in a later run too", async () => {
  const first = tableAt();
  first.apply("u", 1, 1, "?");
  first.apply("d", 2, 1);
  const second = tableAt((await first.take()).position);
  second.apply("u", 1, 1, "?");
  expect(await second.take()).toMatchObject({ changes: [["upsert", 1, null]], asked: ["ID IN (1)"] });
});

test("a change that a truncate has overtaken is left out, and so is a repeat of the truncate", async () => {
  const first = tableAt();
  first.apply("t", 5);
  const { truncates, position } = await first.take();
  const second = tableAt(position);
  second.apply("c", 6, 2, "after");
  second.apply("c", 4, 1, "before");
  second.apply("t", 5);
  expect([truncates, await second.take()]).toMatchObject([
    true,
    { changes: [["upsert", 2, "after"]], truncates: false },
  ]);
});

test.each([
  [true, ["ID IN (2)"]],
  [false, []],
])(
  "without schemas and with replaceNullWithDefault %s, a value that may stand for NULL asks %j",
  async (replaces, asked) => {
    const { apply, take } = tableAt({ ...START, defaulted: ["Big Text"] }, replaces);
    apply("c", 1, 1, null);
    apply("c", 2, 2, "new");
    expect((await take()).asked).toEqual(asked);
  },
);

test("a default past 2^53 may stand for NULL, although its schema was read with rounding", () => {
  const fields = [{ field: "n", type: "int64", optional: true, default: 2 ** 63 }];
  const decoder = new RowDecoder([{ name: "n", type: "long", sourceType: "int8" }], fields, () => false, []);
  expect([2n ** 63n - 1n, 2n ** 62n].map((n) => decoder.decode({ n }).unsure)).toEqual(["n", undefined]);
});

test("a key that the event does not tell exactly stops the pipeline", () => {
  expect(() => tableAt().apply("c", 1, "AQ==", "a")).toThrow("exact value of ID, which is a key of t");
});
