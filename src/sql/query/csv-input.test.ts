import { existsSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { sqlOver, writeAll } from "../../../test/support/sql-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { tidyFolder } from "./file-reader.ts";

const duck = await testDuck();
const { rows, failure } = sqlOver(duck);

function folderOf(files) {
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  writeAll(path, files);
  return path;
}
const from = (content, options = "") => `FROM read_csv('${folderOf({ "a.csv": content })}/a.csv'${options})`;
const typesOf = async (query) =>
  (await rows(`DESCRIBE ${query}`)).map((row: string[]) => row.slice(0, 2).join(" ")).join();

const HEADER = "id,name,zip,amount,day,at\n";
const BODY = `1,canoë,01234,1234.50,2026-01-31,2026-01-31 14:30:00
2,"say ""hi"", twice",98101,-7.25,2026-02-01,2026-02-01 08:05:09
`;
const CLEAN = HEADER + BODY;
const TYPES = "id BIGINT,name VARCHAR,zip VARCHAR,amount DOUBLE,day DATE,at TIMESTAMP";
const ROWS = [
  ["1", "canoë", "01234", "1234.5", "2026-01-31", "2026-01-31T14:30:00.000000"],
  ["2", 'say "hi", twice', "98101", "-7.25", "2026-02-01", "2026-02-01T08:05:09.000000"],
];
const separated = (separator) => CLEAN.replace(/,(?! )/g, separator);
const dated = (form, text = CLEAN) => text.replace(/(\d{4})-(\d\d)-(\d\d)/g, form);

const SAME = {
  clean: CLEAN,
  "empty rows": `${CLEAN},,,,,\n\n,,,,,\n`,
  "empty line first": `\n${CLEAN}`,
  "line of spaces": CLEAN.replace("\n2", "\n  \n2"),
  "sep line": `\ufeffsep=;\r\n${separated(";")}`,
  title: `Sales\n${CLEAN}`,
  "padded title": `Sales,,,,,\n,,,,,\n${CLEAN}`,
  "CRLF first": CLEAN.replace("\n", "\r\n"),
  "CRLF last": CLEAN.replace(/\n$/, "\r\n"),
  "header again": CLEAN.replace("\n2", `\n${HEADER}2`),
  "empty last column": CLEAN.replaceAll("\n", ",\n"),
  "spaces after separators": separated(", "),
  utf16: Buffer.from(`\ufeff${separated("\t")}`, "utf16le"),
  "Spark's escapes": CLEAN.replace('""hi""', '\\"hi\\"'),
  "T before the time": CLEAN.replace(/ (?=\d\d:)/g, "T"),
  "no seconds": CLEAN.replace("14:30:00", "14:30"),
  "year first": dated("$1/$2/$3"),
  "day first": dated("$3/$2/$1"),
  "month first": dated("$2/$3/$1"),
  dots: dated("$3.$2.$1"),
  "decimal commas": separated(";").replace("1234.50", "1.234,50").replace("7.25", "7,25"),
  "thousands commas": CLEAN.replace("1234.50", '"1,234.50"'),
};

test.each(Object.keys(SAME))("as people save it: %s", async (name) => {
  const query = from(SAME[name]);
  expect(await rows(query)).toEqual(ROWS);
  expect(await typesOf(query)).toBe(TYPES);
  expect(existsSync(tidyFolder(duck))).toBe(false);
});

test.each([
  ["an empty row", `,,,,,\n${BODY}`],
  ["a row of spaces", ` , , , , , \n${BODY}`],
  ["a line of spaces", ` \n${BODY}`],
  ["the header", CLEAN],
  ["CRLF", BODY.replaceAll("\n", "\r\n")],
  ["dates", dated("$3/$2/$1", BODY)],
  ["slashes", dated("$1/$2/$3", BODY)],
  ["thousands", BODY.replace("1234.50", '"1,234.50"')],
])("far below the first rows: %s", async (_, end) => {
  const counted = `SELECT *, count(*) ${from(HEADER + BODY.repeat(2000) + end)} GROUP BY ALL ORDER BY 1`;
  expect(await rows(counted)).toEqual(ROWS.map((row) => [...row, "2001"]));
});

test("what can be read in two ways is settled by the file, stays as written, or is named", async () => {
  expect(await rows(from('a,b\n01/02/2026,"1,234"\n,\n'))).toEqual([["01/02/2026", "1,234"]]);
  expect(await rows(from("a;b;c;d\n01/02/2026;13/02/2026;1.234;0,5\n"))).toEqual([
    ["2026-02-01", "2026-02-13", "1234", "0.5"],
  ]);
  expect(await rows(from("a;b\n1,5;31.01.2026\nn/a;soon\n"))).toEqual([
    ["1,5", "31.01.2026"],
    ["n/a", "soon"],
  ]);
  expect(await rows(`SELECT a ${from("a;b\n1.234;0,5\nNaN;1\n")}`)).toEqual([["1234.0"], ["NaN"]]);
  expect(await failure(from("a;b\n1;1.234\n"))).toMatch(/1.234 in row 2 of .*a.csv, column b, may have decimals/);
  expect(await failure(from(`a;b\n${"1;2\n".repeat(500)}1;1.234\n`))).toContain("1.234 in row 502");
  expect(await rows(from("a;b\n1;12.345.678.901.234.567.890,25\n"))).toEqual([["1", "12345678901234567890.25"]]);
});

const SALES = (count) => `item,kg,price\n${"tea,2,1.5\n".repeat(count)}`;
const summed = (query) => rows(`SELECT count(*), sum(kg), max(price) ${query}`);

test.each([
  ["totals", 3, `${SALES(3)}Total,6,4.5\n`, 5],
  ["totals far down, after an empty line", 500, `${SALES(500)}\nGrand total:,1000,\n`, 503],
  ["totals with semicolons", 500, `${SALES(500)}SUMME,1000,750\n`.replaceAll(",", ";").replaceAll(".", ","), 502],
  ["units", 500, SALES(500).replace("\n", "\n,kg,EUR\n"), 2],
  ["both", 3, `${SALES(3).replace("\n", "\n,kg,EUR\n")}Total,6,4.5\n`, 2],
])("a row that is not data is named, or left out on request: %s", async (_, count, text, row) => {
  expect(await failure(from(text))).toMatch(new RegExp(`Row ${row} of .*a.csv seems to hold units or totals`));
  expect(await summed(from(text, ", units_and_totals => 'skip'"))).toEqual([[`${count}`, `${2 * count}`, "1.5"]]);
});

test("totals are found below a column of numbers, and in any of the files", async () => {
  const path = folderOf({ "a.csv": `id,kg,price\n${"7,2,1.5\n".repeat(500)}Total,1000,\n`, "b.csv": "id,kg\n1,3\n" });
  expect(await failure(`FROM csv.'${path}'`)).toContain(`Row 502 of ${path}/a.csv`);
  const query = `FROM read_files('${path}', units_and_totals => 'SKIP')`;
  expect(await rows(`SELECT sum(id), sum(kg) ${query}`)).toEqual([["3501", "1003"]]);
});

test("rows that only look like units or totals are data", async () => {
  const last = `${SALES(500)}Total,6,4.5\n`;
  expect(await summed(from(last, ", units_and_totals => 'keep'"))).toEqual([["501", "1006", "4.5"]]);
  expect(await summed(from(`${last}tea,2,1.5\n`))).toEqual([["502", "1008", "4.5"]]);
  expect(await summed(from(`${SALES(98)}Total,6,4.5\ntea,2,1.5\n`))).toEqual([["100", "204", "4.5"]]);
  expect(await rows(`SELECT count(*) ${from("a,b\nNaN,n/a\n1,2\n3,4\n")}`)).toEqual([["3"]]);
});

test("units_and_totals is refused where it would do nothing", async () => {
  expect(await failure(from(SALES(3), ", units_and_totals => true"))).toContain('units_and_totals cannot be "true"');
  expect(await failure(from(SALES(3), ", units_and_totals => 'skip', sample_size => 9"))).toContain("units_and_totals");
});

test("a time keeps its zone", async () => {
  expect(await rows(from("a,b\n2026-01-31T14:30:00+02:00,31.01.2026 14:30:00.25 GMT\n"))).toEqual([
    ["2026-01-31T12:30:00.000000Z", "2026-01-31T14:30:00.250000Z"],
  ]);
});

test("options that leave a file to DuckDB lose nothing without a word", async () => {
  expect(await failure(from("a,b\n1,2\n3,4,5\n6\n", ", sample_size => 10"))).toContain("number of fields");
  expect(await rows(from('a,b,c\n"",,1\n', ", allow_quoted_nulls => false"))).toEqual([["", null, "1"]]);
  expect(await failure(from('T,\n,\na,b\n"",1\n', ", allow_quoted_nulls => false"))).toContain("no title");
});

test("options win", async () => {
  for (const [content, options, expected] of [
    ["a;b\n1;1.234\n;\n", "decimal_separator => '.'", [["1", "1.234"]]],
    ["a;b\n1;1.234,5\n;\n", "decimal_separator => ',', thousands => '.'", [["1", "1234.5"]]],
    ["a;b\n1;1.234\n", "decimal_separator => ',', thousands => '.'", [["1", "1234"]]],
    ["a;b\n01.02.2026;1,5\n", "dateformat => '%m.%d.%Y'", [["2026-01-02", "1.5"]]],
    ["T\na;b\n01.02.2026;1,5\n;\n", "all_varchar => true", [["01.02.2026", "1,5"]]],
    ["a;b\n01.02.2026;x\n", "types => {a: 'VARCHAR'}", [["01.02.2026", "x"]]],
    ["T,\na,b\n,\n", "skip => 0", [["a", "b"]]],
    ["x y\n\na:b\n'1:2':NA\n:\n", "skip => 2, sep => chr(58), quote => '''', nullstr => 'NA'", [["1:2", null]]],
    ["a,b\n1,x\n \n", "sep => ''", [["1,x"]]],
    ["a,b\nNA,NA\n", "nullstr => 'NA'", [[null, null]]],
    ["\n1\t2\n\t\n", "header => false, sep => '\\t'", [["1", "2"]]],
    [Buffer.from("a,b\n\xe9,1\n", "latin1"), "encoding => 'latin-1'", [["é", "1"]]],
    [Buffer.from("a,b\n\x80,1\n", "latin1"), "encoding => 'windows-1252'", [["€", "1"]]],
  ]) {
    expect(await rows(from(content, `, ${String(options)}`)), options).toEqual(expected);
  }
});

test("each file is read in its own way, and keeps its name and its folder's columns", async () => {
  const path = folderOf({
    "k=1/a[1].csv": "n,day,due\n1.5,2026-01-30,01/02/2026\n",
    "k=2/b.csv.gz": gzipSync("Sales\nday;n;due\n31.01.2026;2,5;03.02.2026\n;;\n"),
  });
  await duck.run(`COPY (VALUES ('T'), (NULL), ('n|day|due'), ('||'), ('3|2026/02/01|')) TO '${path}/k=2/c.csv.zst'
    (HEADER false, QUOTE '')`);
  expect(await rows(`SELECT n, day + 1, due, k, filename FROM read_files('${path}', filename => true)`)).toEqual([
    ["1.5", "2026-01-31", "01/02/2026", "1", `${path}/k=1/a[1].csv`],
    ["2.5", "2026-02-01", "03.02.2026", "2", `${path}/k=2/b.csv.gz`],
    ["3.0", "2026-02-02", null, "2", `${path}/k=2/c.csv.zst`],
  ]);
  const late = folderOf({ "k=1/a.csv": `a,b\n${"1,2\n".repeat(500)},\n`, "k=1/b.csv": "b,a\n1,2\n" });
  expect(await rows(`SELECT count(*) FROM read_files('${late}', filename => true)`)).toEqual([["501"]]);
});

test("a line break in a value is kept as it is or, where zstd hides its kind, refused", async () => {
  const [clean, untidy] = ['a,b\n1,"x\r\ny"', 'a,b\n,\n1,"x\r\ny"'];
  const path = folderOf({ "untidy.csv.gz": gzipSync(untidy) });
  for (const [name, text] of Object.entries({ clean, untidy })) {
    await duck.run(`COPY (VALUES ('${text}')) TO '${path}/${name}.csv.zst' (HEADER false, QUOTE '', SEP '|')`);
  }
  expect(await rows(`FROM '${path}/untidy.csv.gz'`)).toEqual([["1", "x\r\ny"]]);
  expect(await rows(`FROM '${path}/clean.csv.zst'`)).toEqual([["1", "x\r\ny"]]);
  expect(await failure(`FROM '${path}/untidy.csv.zst'`)).toContain(`Row 3 of ${path}/untidy.csv.zst has a line break`);
});

test("a row of another length is named, however late and in whichever file", async () => {
  for (const row of ["1", "1,2,3"]) {
    const text = `a,b\n${"1,2\n".repeat(5000)}${row}\n`;
    expect(await failure(from(text))).toContain("Row 5002 of");
    const path = folderOf({ "a.csv": "a,b\n1,2\n", "b.csv": text });
    expect(await failure(`FROM csv.'${path}'`)).toContain(`Row 5002 of ${path}/b.csv`);
  }
});
