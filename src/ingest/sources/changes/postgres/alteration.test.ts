import { expect, test } from "vitest";
import { alterationOf } from "./alteration.ts";

const numeric = (precision: number, scale: number) => [1700, ((precision << 16) | (scale & 0x7ff)) + 4];
const TYPES = {
  int2: [21, -1],
  int4: [23, -1],
  int8: [20, -1],
  float4: [700, -1],
  float8: [701, -1],
  text: [25, -1],
  jsonb: [3802, -1],
  "char(5)": [1042, 9],
  "varchar(5)": [1043, 9],
  "varchar(9)": [1043, 13],
  "timestamp(0)": [1114, 0],
  timestamp: [1114, -1],
  timestamptz: [1184, -1],
  numeric: [1700, -1],
  "numeric(10,0)": numeric(10, 0),
  "numeric(10,2)": numeric(10, 2),
  "numeric(12,4)": numeric(12, 4),
  "numeric(8,-2)": numeric(8, -2),
};
const column = (name: string, number: number, type = "int4") => ({
  name,
  number,
  typeOid: TYPES[type][0],
  typeModifier: TYPES[type][1],
});
const alter = (known, seen, now = seen) => alterationOf(known, seen, { sqlName: "t", columns: now });

test("of all changes of type, just those that keep every value pass", () => {
  const passing = Object.keys(TYPES).map((from) => {
    const others = Object.keys(TYPES).filter((to) => {
      try {
        return to !== from && alter([column("a", 1, from)], [column("a", 1, to)]);
      } catch (error) {
        expect(error.message).toContain("has a new type");
        return false;
      }
    });
    return [from, others.join(" ")];
  });
  expect(Object.fromEntries(passing.filter(([, others]) => others))).toEqual({
    int2: "int4 int8 numeric numeric(10,0) numeric(10,2) numeric(12,4)",
    int4: "int8 numeric numeric(10,0)",
    int8: "numeric",
    float4: "float8",
    "varchar(5)": "text varchar(9)",
    "varchar(9)": "text",
    "timestamp(0)": "timestamp",
    "numeric(10,0)": "numeric",
    "numeric(10,2)": "numeric numeric(12,4)",
    "numeric(12,4)": "numeric",
    "numeric(8,-2)": "numeric numeric(10,0)",
  });
});

test("the catalog tells a rename from a drop and an add, even when it is further on than the log", () => {
  const [id, a, b] = [column("id", 1), column("a", 2), column("b", 3)];
  expect(alter([id, a], [id, b])).toMatchObject({ added: [b], dropped: [a] });
  expect(alter([id, a], [id, b], [id])).toMatchObject({ added: [column("b", 0)], dropped: [a] });
  expect(alter([id, a], [id, a], [id, column("b", 2)])).toMatchObject({ added: [], dropped: [] });
  expect(() => alter([id, a], [id, column("b", 2)])).toThrow("a of t was renamed to b");
  expect(() => alter([id, column("a", 0)], [id, b])).toThrow("a of t was renamed to b");
  expect(() => alter([id, a], [id], [id, a])).toThrow("no longer published");
});
