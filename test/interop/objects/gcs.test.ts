import { afterAll, describe, test } from "vitest";
import { objectOpener } from "../../../src/objects/open.ts";
import { objectsContract } from "../../support/objects-contract.ts";
import { startGcs } from "../tools/gcs-server.ts";
import { FULL } from "../tools/tier.ts";
import { expectRefusals, networkFaults } from "./network-faults.ts";

const gcs = await startGcs();
const open = objectOpener(gcs.env);
afterAll(gcs.stop);

describe("the contract", () => objectsContract(() => open(gcs.url), FULL ? { manyKeys: 1100, races: 50 } : {}));
describe("network faults", () => networkFaults(() => gcs));

test("a missing bucket is not taken for an empty one", async () => {
  await expectRefusals(await open("gs://no-lake/t"), /gs:\/\/no-lake\/t.*create it/);
});
