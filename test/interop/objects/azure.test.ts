import { inspect } from "node:util";
import { ContainerSASPermissions } from "@azure/storage-blob";
import { afterAll, describe, expect, test } from "vitest";
import { objectOpener } from "../../../src/objects/open.ts";
import { objectsContract } from "../../support/objects-contract.ts";
import { startAzurite } from "../tools/azurite-server.ts";
import { FULL } from "../tools/tier.ts";
import { expectRefusals, networkFaults } from "./network-faults.ts";

const azurite = await startAzurite();
const open = objectOpener(azurite.env);
const openWith = (env) => objectOpener({ AZURE_STORAGE_ENDPOINT: azurite.endpoint, ...env })(azurite.url);
afterAll(() => azurite.stop());

async function sasFor(permissions: string) {
  const rights = { permissions: ContainerSASPermissions.parse(permissions), expiresOn: new Date(Date.now() + 3.6e6) };
  return new URL(await azurite.client.generateSasUrl(rights)).search;
}

describe("the contract", () => objectsContract(() => open(azurite.url), FULL ? { manyKeys: 5100, races: 50 } : {}));
describe("network faults", () => networkFaults(() => azurite));

test("an account key, a SAS and a SAS connection string all reach the container", async () => {
  const sas = await sasFor("rwld");
  const connection = `BlobEndpoint=${azurite.endpoint};SharedAccessSignature=${sas.slice(1)}`;
  await (await openWith({ AZURE_STORAGE_ACCOUNT_KEY: azurite.accountKey })).put("by-key", Buffer.from("1"));
  await (await openWith({ AZURE_STORAGE_SAS_TOKEN: sas })).put("by-sas", Buffer.from("2"));
  const store = await openWith({ AZURE_STORAGE_CONNECTION_STRING: connection });
  expect([await store.get("by-key"), await store.get("by-sas")].map(String)).toEqual(["1", "2"]);
});

test("a wrong key is refused, naming what to set", async () => {
  await expectRefusals(await openWith({ AZURE_STORAGE_KEY: "d3Jvbmc=" }), /abfss:.*403.*AZURE_STORAGE_ACCOUNT_KEY/);
});

test("a SAS without the rights is refused, and not shown", async () => {
  const sas = await sasFor("t");
  const errors = await expectRefusals(await openWith({ AZURE_STORAGE_SAS_TOKEN: sas }), /403/);
  expect(inspect(errors, { depth: 9 })).not.toContain("sig=");
});

test("a missing container is not taken for an empty one", async () => {
  await expectRefusals(await open(azurite.url.replace("lake@", "no-lake@")), /no-lake@.*ContainerNotFound.*create it/);
});
