import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { withoutLocalPaths } from "../../../test/support/faulty-objects.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { sqlOver, writeAll } from "../../../test/support/sql-rig.ts";
import { testDuck } from "../../../test/support/workshop.ts";
import { fileStore } from "../../objects/file-store.ts";

const duck = await testDuck();

/** The same files, in a folder or in what passes for a bucket. */
async function landing(isBucket) {
  const { path, remove } = scratchFolder();
  onTestFinished(remove);
  writeAll(path, {
    "in/day=1/a (1).csv": "\ufeffid;name\r\n1;x\r\n",
    "in/day=2/b.csv.gz": gzipSync("name,id,extra\ny,2,e\n"),
    "in/day=2/_SUCCESS": "done",
    "in/day=2/empty.csv": "",
    "in/c.json": '{"id":4}\n{"id":8}\n',
    "bad.csv": "id\n1\nx\n",
    "cut.csv.gz": gzipSync(`id\n${"1\n".repeat(9999)}`).subarray(0, 40),
    "utf16.csv": Buffer.from("a,b\r\n1,2\r\n", "utf16le"),
    "t/_delta_log/0.json": "{}",
    "t/old.parquet": "x",
  });
  await duck.run(`COPY (SELECT 16 AS id) TO '${path}/p[1].parquet'`);
  const sql = sqlOver(duck);
  const root = isBucket ? "s3://lake" : path;
  if (isBucket) {
    sql.session.openPassage = async (_, { location }) =>
      Object.assign(withoutLocalPaths(fileStore(join(path, location.slice(root.length)))), { url: location });
  }
  return { ...sql, root };
}

test.each([false, true])("files are read singly, by folder and by pattern (bucket: %s)", async (isBucket) => {
  const { rows, root } = await landing(isBucket);
  for (const [source, sum] of [
    [`csv.\`${root}/in\``, "3"],
    [`CSV.'${root}/in/day=1/a (1).csv' AS a`, "1"],
    [`'${root}/in/*/a (1)*.csv'`, "1"],
    [`json."${root}/in/"`, "12"],
    [`'${root}/in/c.json'`, "12"],
    [`read_files('${root}/in/day=?')`, "3"],
    [`read_files("${root}/in", format => 'CSV', header => true)`, "3"],
    [`read_csv(['${root}/in/day=1', '${root}/in/day=2'], union_by_name = true) t`, "3"],
    [`main.read_json_auto('${root}/in/*.json', columns := {id: 'INT'})`, "12"],
    [`read_parquet('${root}/p[1].parquet') JOIN parquet.'${root}/p*' USING (id)`, "16"],
  ]) {
    expect(await rows(`SELECT sum(id) FROM ${source}`), source).toEqual([[sum]]);
  }
  expect(await rows(`SELECT day, extra, filename FROM read_files('${root}/in/day*', filename = true)`)).toEqual([
    ["1", null, `${root}/in/day=1/a (1).csv`],
    ["2", "e", `${root}/in/day=2/b.csv.gz`],
  ]);
  expect((await rows(`LIST '${root}/in'`)).map((row) => row.slice(0, 3))).toEqual([
    [`${root}/in/c.json`, "c.json", "18"],
    [`${root}/in/day=1/`, "day=1/", null],
    [`${root}/in/day=2/`, "day=2/", null],
  ]);
});

test.each([false, true])("a mistake with files names its cause (bucket: %s)", async (isBucket) => {
  const { failure, root } = await landing(isBucket);
  for (const [source, problem] of [
    [`csv.'${root}/none.csv'`, `no such file or folder as ${root}/none.csv`],
    [`csv.'${root}/t/old.parquet/a.csv'`, "no such file or folder"],
    [`'${root}/cut.csv.gz'`, `${root}/cut.csv.gz is not a whole gzip file`],
    [`'${root}/utf16.csv'`, "is not text in the encoding UTF-8"],
    [`parquet.'${root}/in'`, "no file of that format"],
    [`csv.'${root}/in/*.tsv'`, "matches the pattern"],
    [`parquet.'${root}/t'`, "is a Delta table"],
    [`read_files('${root}/in')`, "do not show one format"],
    [`read_files('${root}/in', format => 'avro')`, "only the formats"],
    [`read_csv('${root}/' || 'bad.csv')`, "needs its path in quotes"],
    [`read_csv('${root}/bad.csv', sep = (SELECT ','))`, "only named constants"],
    [`csv.'${root}/bad.csv' VERSION AS OF 1`, "not a table with versions"],
    [`read_parquet('${root}/bad.csv')`, `${root}/bad.csv`],
  ]) {
    expect(await failure(`FROM ${source}`), source).toContain(problem);
  }
});

test("no row is dropped, no number rounded and no date guessed", async () => {
  const { rows, failure, root } = await landing(false);
  const late = `${"1\n".repeat(21_000)}1.5\n`;
  writeAll(root, {
    "late.csv": `a\n${late}`,
    "late.json": late.replace(/.+/g, '{"a":$&}'),
    "dates.csv": "a,b,c\n01/02/2026,2026-02-01,'x'\n",
    "dates.json": '{"a":"01-02-2026"}',
    "ragged.csv": "a,b\n1,2\n3,4,5\n6,7,8\n9,10,11\n",
    "hash.csv": "a,b\n#1,2\n3,4\n#5\n6,7\n",
    "title.csv": "Sales, by day\na,b,c\n1,2,3\n",
  });
  expect(await rows(`SELECT max(a) FROM '${root}/late.csv' UNION SELECT max(a) FROM '${root}/late.json'`)).toEqual([
    ["1.5"],
  ]);
  expect(await rows(`SELECT a, b + 1, c FROM '${root}/dates.csv'`)).toEqual([["01/02/2026", "2026-02-02", "'x'"]]);
  expect(await rows(`FROM '${root}/dates.json'`)).toEqual([["01-02-2026"]]);
  expect(await rows(`FROM read_json('${root}/dates.json', date_format = '%m-%d-%Y')`)).toEqual([["2026-01-02"]]);
  for (const name of ["ragged", "hash", "title"]) {
    expect(await failure(`FROM '${root}/${name}.csv'`)).toContain("number of fields");
  }
  expect(await failure(`FROM read_files('${root}/ragged.csv', sep => ',')`)).toContain(`Row 3 of ${root}/ragged.csv`);
  expect(await rows(`SELECT c FROM read_files('${root}/title.csv', sep => ',', skip => 1)`)).toEqual([["3"]]);
  expect(await rows(`FROM read_files('${root}/hash.csv', sep => ',', null_padding => true)`)).toHaveLength(4);
});

test("a first line that may not be the header is refused, in whichever file it is", async () => {
  const { rows, failure, root } = await landing(false);
  for (const [text, problem] of [
    ["Sales,,\n,,\n1,b,c\n2,x,y\n", "skip => 2"],
    ["name\nnut, hex\nbolt, long\n", "skip => 1"],
    ["note\nhello\na;b\n5\n", "skip => 2"],
    ['"1","x"\n"2","y"\n', `${root}/in/z.csv has the value 1`],
  ]) {
    writeAll(root, { "in/z.csv": text });
    expect(await failure(`FROM csv.'${root}/in'`), text).toContain(problem);
  }
  for (const text of ['"a","b"\r\n"1","x"\r\n', '"a\n(kg)",b\n1,x\n']) {
    writeAll(root, { "quoted.csv": text });
    expect(await rows(`FROM '${root}/quoted.csv'`)).toEqual([["1", "x"]]);
  }
  writeAll(root, { "pandas.csv": ",a\n0,x\n", "bare.csv": "1,,\n2,x,y\n" });
  expect(await rows(`FROM '${root}/pandas.csv'`)).toEqual([["0", "x"]]);
  const options = "header => false, delimiter => ',', inferSchema => true";
  expect(await rows(`FROM read_files('${root}/bare.csv', ${options})`)).toHaveLength(2);
});

test("a date without a whole year stays text, as do nanoseconds", async () => {
  const { rows, root } = await landing(false);
  const row = ["25/03/24", "25-03-24", "01/02/24 10:00", "1-2-3", "epoch", "2024-03-25 10:00:00.123456789"];
  writeAll(root, {
    "a.csv": `a;b;c;d;e;f;g\n${row.join(";")};2024-03-25\n`,
    "a.json": '{"a":{"b":"25-03-24"}}',
    "iso.json": '{"a":"2024-03-25"}',
  });
  for (const options of ["", ", decimal_separator => ','"]) {
    expect(await rows(`SELECT * REPLACE (g + 1 AS g) FROM read_files('${root}/a.csv'${options})`)).toEqual([
      [...row, "2024-03-26"],
    ]);
  }
  expect(await rows(`SELECT a, c FROM read_files('${root}/a.csv', dateformat => '%d/%m/%y')`)).toEqual([
    ["2024-03-25", "01/02/24 10:00"],
  ]);
  expect(await rows(`SELECT a.b FROM '${root}/a.json'`)).toEqual([["25-03-24"]]);
  expect(await rows(`SELECT a + 1 FROM '${root}/iso.json'`)).toEqual([["2024-03-26"]]);
});

test("a long number keeps its digits, and a code its letters", async () => {
  const { rows, failure, root } = await landing(false);
  const row = ["12345678901234567890123", "1234567890123456.78", "NO", "0x1F", "9".repeat(39), "0.30000000000000004"];
  writeAll(root, { "a.csv": `a,b,c,d,e,f\n${row.join()}\n`, "a.json": `{"a":"${row[4]}","b":[${row[0]}]}` });
  expect(await rows(`SELECT *, typeof(f) FROM '${root}/a.csv'`)).toEqual([[...row, "DOUBLE"]]);
  expect(await failure(`FROM '${root}/a.json'`)).toContain(`integer ${row[0]},`);
});
