import { expect, test } from "vitest";
import { compilePattern } from "./pattern.ts";

test.each([
  ["orders-.*", "orders-eu", "my-orders-eu"],
  ["(?i)[à-ÿ]+", "Éé", "e"],
  ["app-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "app-01234567-89ab-cdef-0123-456789abcdef", "app-01234567"],
])("%s matches whole names", (pattern, matching, other) => {
  const matches = compilePattern(pattern) as (name: string) => boolean;
  expect([matches(matching), matches(other)]).toEqual([true, false]);
});

// Each also has a syntax error at its end, which compiling would have reported instead.
test.each([
  ["many repeated atoms", "a{1000}".repeat(580), "repetitions"],
  ["a repeated group", `(${"a.".repeat(500)}){1,1000}`, "repetitions"],
  ["a group repeated past an empty quote", `(${"a.".repeat(500)})\\Q\\E{1000}`, "repetitions"],
  ["wide ranges without case", `(?i)${"[\\x{100}-\\x{1e900}][Ā-𞤀]".repeat(5)}`, "ignores case"],
  ["length", "a".repeat(5000), "longer"],
])("what is slow to compile is refused beforehand: %s", (_, pattern, reason) => {
  expect(compilePattern(`${pattern}(`)).toContain(reason);
});
