import { afterEach, beforeEach, describe } from "vitest";
import { type Backend, Bench } from "./store-contract/bench.ts";
import { logCases } from "./store-contract/logs.ts";
import { ownershipCases } from "./store-contract/ownership.ts";
import { rewriteCases } from "./store-contract/rewrites.ts";
import { tableCases } from "./store-contract/tables.ts";

/** The guarantees of src/store/*.ts that every store must keep. Each case gets an empty backend of its own. */
export function storeContract(name: string, makeBackend: () => Backend | Promise<Backend>) {
  describe(`the store contract on ${name}`, () => {
    const bench = new Bench();
    beforeEach(async () => bench.setUp(await makeBackend()));
    afterEach(() => bench.tearDown());

    describe("tables", () => tableCases(bench));
    describe("logs", () => logCases(bench));
    describe("rewrites", () => rewriteCases(bench));
    describe("ownership", () => ownershipCases(bench));
  });
}
