import { expect, test } from "vitest";
import { FilesRig } from "../../../../../test/support/files-rig.ts";
import { testDuck } from "../../../../../test/support/workshop.ts";

const duck = await testDuck();
const load = (content, options = {}) => new FilesRig(duck).write({ "a.csv": content }).ingest(options);

const CLEAN = `id,Full Name,zip,amount,day,at,paid,note
1,canoë,01234,1234.50,2024-03-25,2024-03-25 14:30:00,true,"say ""hi"", twice"
2,bolt,98101,-7.25,2024-01-02,2024-01-02 08:05:09,false,"two
lines"
3,cog,10001,0.10,2024-12-31,2024-12-31 23:59:59,true,
`;
const TYPES =
  "id BIGINT, Full_Name STRING, zip STRING, amount DOUBLE, day DATE, at TIMESTAMP, paid BOOLEAN, note STRING";
const COLUMNS = 'id, full_name, zip, amount, day, epoch("at"), paid, note, _rescued_data';
const ROWS = [
  ["1", "canoë", "01234", 1234.5, "2024-03-25", 1711377000, true, 'say "hi", twice', null],
  ["2", "bolt", "98101", -7.25, "2024-01-02", 1704182709, false, "two\nlines", null],
  ["3", "cog", "10001", 0.1, "2024-12-31", 1735689599, true, null, null],
];

const separated = (separator) => CLEAN.replace(/,(?! )/g, separator);
const endedBy = (end) => CLEAN.replace(/(?<!two)\n/g, end);
const dated = (form) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)/g, form);
const withCommas = separated(";").replace(/(\d)\.(\d)/g, "$1,$2");
const MONTHS = { "01": "Jan", "03": "March", 12: "DEC" };

const SAME = {
  clean: CLEAN,
  bom: `\ufeff${CLEAN}`,
  utf16: Buffer.from(`\ufeff${separated("\t")}`, "utf16le"),
  crlf: endedBy("\r\n"),
  cr: endedBy("\r"),
  "mixed line ends": CLEAN.replace("\n", "\r\n").trimEnd(),
  semicolons: separated(";"),
  pipes: separated("|"),
  "sep line": `sep=~\r\n${separated("~")}`,
  "spaces around": separated(" , "),
  "empty rows": `\n${endedBy("\n\n  \n,,,,,,,\n")}`,
  "empty last column": endedBy(",\n"),
  title: `Sales report\n\n${CLEAN}`,
  "padded title and details": `Sales,,,,,,,\nExported,2024-01-01,,,,,,\n,,,,,,,\n${CLEAN}`,
  "group names": `Who,,,What,,,,\n${CLEAN}`,
  "code fence": `\`\`\`csv\n${CLEAN}\`\`\`\n`,
  "header again": CLEAN.replace("3,cog", `${CLEAN.split("\n")[0]}\n3,cog`),
  "header case": CLEAN.replace(/.*/, (header) => header.toUpperCase().replaceAll(",", " ,")),
  "boolean case": CLEAN.replaceAll("true", "TRUE").replace("false", "False"),
  "Spark's escapes": CLEAN.replace('""hi""', '\\"hi\\"'),
  "day first": dated("$3/$2/$1"),
  "month first": dated("$2/$3/$1").replace("14:30:00", "2:30 PM"),
  dots: dated("$3.$2.$1"),
  "year first": dated("$1/$2/$3").replace(" 14:30:00", "T16:30:00+02:00"),
  "month names": dated((_, year, month, day) => `${day} ${MONTHS[month]} ${year}`),
  "decimal commas": withCommas,
  "thousands points": withCommas.replace("1234,50", "1.234,50"),
  "thousands spaces": withCommas.replace("1234,50", "1\u00a0234,50"),
  "thousands commas": CLEAN.replace("1234.50", '"1,234.50"'),
  brackets: CLEAN.replace("-7.25", "(7.25)").replace("0.10", ".1"),
  "minus after": CLEAN.replace("-7.25", "7.25-").replace("0.10", "1E-1"),
  typography: CLEAN.replace("-7.25", "−７.２５"),
};

test.each(Object.keys(SAME))("as people save it: %s", async (name) => {
  const rig = await load(SAME[name]);
  expect(rig.types.toLowerCase()).toBe(TYPES.toLowerCase());
  expect(await rig.select(COLUMNS)).toEqual(ROWS);
});

test("files join by name, numbers widen exactly, and what does not fit is rescued", async () => {
  const rig = await load("id,Unit Price,code\n9007199254740993,10,7\n");
  await rig
    .write({ "b.csv": "CODE;unit_price;new;id\n007;9,99;x;12345678901234567890123\nn/a;0,1234567890123456789;;\n" })
    .ingest();
  expect(rig.types).toMatch(/^id DECIMAL\(38,0\), Unit_Price DECIMAL\(38,\d+\), code BIGINT, new STRING$/);
  expect(await rig.select("id, rtrim(unit_price::VARCHAR, '0'), code, new, _rescued_data")).toEqual([
    ["9007199254740993", "10.", "7", null, null],
    ["12345678901234567890123", "9.99", null, "x", '{"code":"007"}'],
    [null, "0.1234567890123456789", null, null, '{"code":"n/a"}'],
  ]);
});

test("codes stay text, however late they show, and placeholders do not make a column text", async () => {
  const body = "1,+4930123,192.168.100.200,555 123 456,5\n".repeat(2000);
  const rig = await load(`zip,phone,ip,digits,n\n${body}007,,,,#N/A\n`);
  expect(rig.types).toBe("zip STRING, phone STRING, ip STRING, digits STRING, n BIGINT");
  expect(await rig.select("count(*), max(_rescued_data)")).toEqual([["2001", '{"n":"#N/A"}']]);
});

test("a column of amounts that has to stay text says why", async () => {
  const rig = await load("price,n,zip\n$5.00,1,1\n$7.25,about 2,2\n$1,3,03\n");
  expect(rig.types).toBe("price STRING, n STRING, zip STRING");
  expect(rig.messages).toMatch(/^The column price is text, as it has "\$5.00" in row 2.*\n.*"about 2" in row 3[^\n]*$/);
});

test("a quote that is left open does not swallow the rows up to the next one", async () => {
  await expect(load('id,name\n1,"jar\n2,bolt\n3,"cog"\n')).rejects.toThrow(/quote that is not closed, in row 2/);
});

test("units, totals and a row with a value too many are kept whole, outside the columns", async () => {
  const rig = await load('id,name,kg\n,,kg\n1,5" nail,2\n2,nut, hex,3\n3,cog\n4,dye,4\nTotal,,9\n');
  expect(await rig.select("id, name, kg, decode(_raw_value)")).toEqual([
    [null, null, null, '["","","kg"]'],
    ["1", '5" nail', "2", null],
    [null, null, null, '["2","nut","hex","3"]'],
    ["3", "cog", null, null],
    ["4", "dye", "4", null],
    [null, null, null, '["Total","","9"]'],
  ]);
});

test("names that are empty, come twice or are Korvet's own get columns", async () => {
  expect((await load(",a,A,_file\n0,1,2,x\n")).types).toBe("_c0 BIGINT, a BIGINT, A_2 BIGINT, _file_2 STRING");
});

test.each([
  [
    "id,day\n1,01/02/2024\n",
    /01\/02\/2024 in row 2 of a.csv, column day, may have the day/,
    { dateFormat: "dd/MM/yyyy" },
    ["1", "2024-02-01"],
  ],
  ["id;n\n1;1.234\n", /1.234 in row 2 of a.csv, column n, may have decimals/, { locale: "de-DE" }, ["1", "1234"]],
  ['id,n\n1,"1,234"\n', /1,234 in row 2/, { locale: "en_US" }, ["1", "1234"]],
  ["1,x\n", /has the value 1, so it may not be a header/, { header: false }, ["1", "x"]],
  ["name\nnut, hex\nbolt, long\n", /not clear which of them is the header/, { sep: "\\t" }, ["nut, hex"]],
  ['id,name\n1,"jar\n', /quote that is not closed, in row 2/, { quote: "" }, ["1", '"jar']],
  [Buffer.from("id,sign\n1,\x80\n", "latin1"), /not text in the encoding UTF-8/, { encoding: "cp1252" }, ["1", "€"]],
])("what is ambiguous is named, and an option settles it: %#", async (content, message, options, row) => {
  const rig = new FilesRig(duck).write({ "a.csv": content });
  await expect(rig.ingest()).rejects.toThrow(message);
  expect(rig.commits).toEqual([]);
  await rig.ingest(options);
  expect((await rig.select("* EXCLUDE (_file, _rescued_data, _raw_value)"))[0]).toEqual(row);
});

test("options and a schema", async () => {
  const content = "junk\n# note\n007|'a|\\'b'|25MAR24 2:05PM|\\N|[1,2]|45376| x \n";
  const rig = await load(content, {
    header: false,
    skipRows: 1,
    comment: "#",
    quote: "'",
    escape: "\\",
    delimiter: "|",
    nullValue: "\\N",
    timestampFormat: "ddMMMyy h:mma",
    ignoreLeadingWhiteSpace: false,
    schema: "id INT, `a b` STRING, t TIMESTAMP_NTZ, gap DOUBLE, list ARRAY<INT>, day DATE, pad STRING",
  });
  expect(await rig.select("id, a_b, t, gap, list, day, pad, _rescued_data")).toEqual([
    [7, "a|'b", "2024-03-25 14:05:00", null, [1, 2], null, " x", '{"day":"45376"}'],
  ]);
  expect((await load("a,b\n1,true\n", { inferSchema: false })).types).toBe("a STRING, b STRING");
  await expect(load("jar,Oslo\n", { schema: "name STRING, city STRING" })).rejects.toThrow(
    /none of the schema's names/,
  );
});
