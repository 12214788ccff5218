import { expect, test } from "vitest";
import { isMarked, lsnText, marked, parseLsn } from "./lsn.ts";
import { decodeWalMessage } from "./pgoutput.ts";

const relation = 16387;
const upsert = { kind: "upsert", relation };

// As PostgreSQL 18 sent them, for a table (id int PRIMARY KEY, name varchar(9), m mood, big text).
test.each([
  ["a keepalive", "awAAAAABehCQAAMG76M76soA", { kind: "keepalive", sentLsn: 0x17a1090n, wantsReply: false }],
  [
    "a begin",
    "dwAAAAABef8oAAAAAAF5/ygAAwbvozvo+UIAAAAAAXoO8AADBu+jOabZAAAC8g==",
    { kind: "begin", commitLsn: 0x17a0ef0n, xid: 754 },
  ],
  ["a type's name", "dwAAAAAAAAAAAAAAAAAAAAAAAwbvozvpU1kAAEABcHVibGljAG1vb2QA", undefined],
  [
    "a relation",
    "dwAAAAAAAAAAAAAAAAAAAAAAAwbvozvpqFIAAEADcHVibGljAHQAZAAEAWlkAAAAABf/////AG5hbWUAAAAEEwAAAA0AbQAAAEAB/////wBiaWcAAAAAGf////8=",
    {
      kind: "relation",
      relation,
      columns: [
        { name: "id", typeOid: 23, typeModifier: -1, isIdentity: true },
        { name: "name", typeOid: 1043, typeModifier: 13, isIdentity: false },
        { name: "m", typeOid: 16385, typeModifier: -1, isIdentity: false },
        { name: "big", typeOid: 25, typeModifier: -1, isIdentity: false },
      ],
    },
  ],
  [
    "an insert",
    "dwAAAAABef8oAAAAAAF5/ygAAwbvozvp7kkAAEADTgAEdAAAAAEydAAAAAbDqfCfmYJ0AAAAA3NhZHQAAAAA",
    { ...upsert, after: ["2", "é🙂", "sad", ""] },
  ],
  [
    "an update that leaves a large value out",
    "dwAAAAABef/oAAAAAAF5/+gAAwbvozvqAVUAAEADTgAEdAAAAAExbm51",
    { ...upsert, after: ["1", null, null, undefined] },
  ],
  [
    "a change of key",
    "dwAAAAABegCQAAAAAAF6AJAAAwbvozvqCVUAAEADSwAEdAAAAAExbm5uTgAEdAAAAAEzbm51",
    { ...upsert, before: ["1", null, null, null], after: ["3", null, null, undefined] },
  ],
  [
    "an update under REPLICA IDENTITY FULL",
    "dwAAAAABegM4AAAAAAF6AzgAAwbvozvqWlUAAEADTwAEdAAAAAEydAAAAAbDqfCfmYJ0AAAAA3NhZHQAAAAATgAEdAAAAAEydAAAAAbDqfCfmYJudAAAAAA=",
    { ...upsert, before: ["2", "é🙂", "sad", ""], after: ["2", "é🙂", null, ""] },
  ],
  [
    "a delete",
    "dwAAAAABegE4AAAAAAF6ATgAAwbvozvqEEQAAEADSwAEdAAAAAEzbm5u",
    { kind: "delete", relation, before: ["3", null, null, null] },
  ],
  ["a truncate", "dwAAAAABeg7AAAAAAAF6DsAAAwbvozvqkVQAAAABAAAAQAM=", { kind: "truncate", relations: [relation] }],
  [
    "a commit",
    "dwAAAAABehCQAAAAAAF6EJAAAwbvozvqmUMAAAAAAAF6DvAAAAAAAXoQkAADBu+jOabZ",
    { kind: "commit", endLsn: parseLsn("0/17A1090") },
  ],
])("decodes %s", (_, base64, message) => {
  expect(decodeWalMessage(Buffer.from(base64, "base64"))).toEqual(message);
});

test("a confirmed position is just before a record, where the server never puts a slot", () => {
  const lsn = parseLsn("FFFFFFF0/B374D848");
  expect(lsnText(marked(lsn))).toBe("FFFFFFF0/B374D847");
  expect([isMarked(lsn), isMarked(marked(lsn))]).toEqual([false, true]);
});
