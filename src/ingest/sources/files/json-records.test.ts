import fc from "fast-check";
import { expect, test } from "vitest";
import { FilesRig } from "../../../../test/support/files-rig.ts";
import { testDuck } from "../../../../test/support/workshop.ts";
import { jsonRecords } from "./json-records.ts";

const duck = await testDuck();

async function cut(...chunks) {
  const records = [];
  for await (const batch of jsonRecords(
    chunks.map((chunk) => Buffer.from(chunk)),
    "a.json",
    false,
  )) {
    records.push(...batch.map(String));
  }
  return records;
}

const LAYOUTS = [
  (objects) => objects.map((each) => JSON.stringify(each)).join("\n"),
  (objects) => objects.map((each) => `  ${JSON.stringify(each)},\r\n\r\n`).join(""),
  (objects) => objects.map((each) => JSON.stringify(each)).join("\r"),
  (objects) => objects.map((each) => JSON.stringify(each)).join(""),
  (objects) => objects.map((each) => JSON.stringify(each, null, 2)).join("\n"),
  (objects) => objects.map((each) => `[${JSON.stringify(each)}]\n`).join(""),
  (objects) => `[\n${objects.map((each) => `${JSON.stringify(each)},\n`).join("")}]`,
  (objects) => JSON.stringify(objects),
  (objects) => `\`\`\`json\n${JSON.stringify(objects, null, 2)}\n\`\`\`\n`,
  (objects) => JSON.stringify(objects, null, "\t"),
];

test("every layout gives the same records, wherever a chunk ends", async () => {
  const tricky = fc.string({ unit: fc.constantFrom("{", "}", "[", "]", '"', ",", "\\", "\n", "é") });
  const objects = fc.array(fc.dictionary(tricky, fc.oneof(tricky, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 3 }), {
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(objects, fc.constantFrom(...LAYOUTS), fc.nat(), async (values, layout, place) => {
      const bytes = Buffer.from(layout(values));
      const at = 4 + (place % (bytes.length + 1));
      const records = await cut(bytes.subarray(0, at), bytes.subarray(at));
      expect(JSON.stringify(records.map((record) => JSON.parse(record)))).toBe(JSON.stringify(values));
    }),
    { numRuns: 200 },
  );
});

test("what is not a record comes on its own, and takes no other with it", async () => {
  const lines = ['{"a":"cut', '{"a":1}', '{"a":', '{"a":2}', "[INFO] done, bye", '{"a":3'];
  expect(await cut(lines.join("\n"))).toEqual(lines);
  expect(await cut('{"a": 1,\n "b": 2}\n{"a": 3,\n "b": 4}')).toEqual(['{"a": 1,\n "b": 2}', '{"a": 3,\n "b": 4}']);
  expect(await cut('// note\n[7,"a,]",[1],{"a":1}]')).toEqual(["// note", "7", '"a,]"', "[1]", '{"a":1}']);
});

test("a byte order mark and UTF-16 give the same rows, and bytes that are not text are kept", async () => {
  const text = '\ufeff[{"name":"canoë"}]';
  const rig = new FilesRig(duck).write({
    "a.json": text,
    "b.json": Buffer.from(text, "utf16le"),
    "c.json": Buffer.from(text, "utf16le").swap16(),
    "d.json": Buffer.from('{"name":"ë"}', "latin1"),
  });
  const names = await (await rig.ingest()).column("coalesce(name, hex(_raw_value))");
  expect(names).toEqual(["canoë", "canoë", "canoë", "7B226E616D65223A22EB227D"]);
  await expect(rig.write({ "e.json": Buffer.from("{}", "utf16le") }).ingest()).rejects.toThrow(/e.json is not text/);
});
