import { expect, test } from "vitest";
import { compatibilityPage } from "./compatibility/page.ts";

// After a change, `npx vitest run test/docs/compatibility.test.ts --update` rewrites the page.
test("docs/compatibility.md says what the source and the interop suites say", async () => {
  await expect(compatibilityPage()).toMatchFileSnapshot("../../docs/compatibility.md");
});
