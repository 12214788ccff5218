import { expect, test } from "vitest";
import { formatted } from "./result-formats.ts";

async function print(format, columns, ...batches) {
  const result = { columns: columns.map(([name, kind = "text"]) => ({ name, kind })), batches };
  let text = "";
  for await (const piece of formatted(result, format)) text += piece;
  return text;
}

test("a table keeps names as they are, and tells NULL from text", async () => {
  const rows = [
    [null, "1"],
    ["NULL", "22"],
    ["\u001b[2J\n", null],
  ];
  expect((await print("table", [["userId"], ["n", "number"]], rows.slice(0, 1), rows.slice(1))).split("\n")).toEqual([
    "userId           n",
    "NULL             1",
    '"NULL"           22',
    "\\u001b[2J\\u000a  NULL",
    "",
  ]);
});

test("CSV tells NULL from empty, and keeps formulas as text", async () => {
  const rows = [
    [null, "-1", '{"a":1}'],
    ["", "-Infinity", null],
    ['say "hi",\r\n', null, "[1]"],
    ...["=1+1", "+1", "-1", "@A1", "\tx", "\rx", "a;=1"].map((text) => [text, "0", "true"]),
  ];
  expect(await print("csv", [["=t"], ["n", "number"], ["j", "json"]], rows)).toBe(
    `'=t,n,j\r\n,-1,"{""a"":1}"\r\n"",-Infinity,\r\n"say ""hi"",\r\n",,[1]\r\n` +
      ["'=1+1", "'+1", "'-1", "'@A1", `"'\tx"`, `"'\rx"`, '"a;=1"'].map((text) => `${text},0,true\r\n`).join(""),
  );
});

test("JSON has exact numbers and a key for every column", async () => {
  const columns = [["id", "number"], ["id", "number"], ["id_2"], ["id", "json"], ["__proto__"]];
  expect(await print("json", columns, [["9007199254740993", "NaN", "12\u009b", "[0.10]", null]])).toBe(
    '[{"id":9007199254740993,"id_3":"NaN","id_2":"12\\u009b","id_4":[0.10],"__proto__":null}]\n',
  );
});

test("no rows still give a header, and many batches give one array", async () => {
  const columns = [["a"]];
  expect(await Promise.all(["table", "csv", "json"].map((format) => print(format, columns)))).toEqual([
    "a\n",
    "a\r\n",
    "[]\n",
  ]);
  const batch = Array.from({ length: 700 }, () => ["x"]);
  expect(JSON.parse(await print("json", columns, batch, batch, batch))).toHaveLength(2100);
});

test("rows are fetched only as the text is taken", async () => {
  let fetched = 0;
  function* batches() {
    for (;;) yield Array.from({ length: 2048 }, () => [String(fetched++)]);
  }
  const pieces = formatted({ columns: [{ name: "a", kind: "text" }], batches: batches() }, "table");
  await pieces.next();
  await pieces.next();
  expect(fetched).toBe(4096);
});
