import { join } from "node:path";
import { BlobServiceClient } from "@azure/storage-blob";
import { freePort, isListening } from "../../support/ports.ts";
import { Program } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { npmPackage } from "./install.ts";

/** Microsoft's emulator of Blob Storage, with one empty container. `env` is what Korvet needs to reach it. */
export async function startAzurite() {
  const home = await npmPackage("azurite", "3.35.0");
  const [account, container] = ["korvettest", "lake"];
  const accountKey = Buffer.from("the account key of Korvet's tests").toString("base64");
  const folder = scratchFolder();
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}/${account}`;
  const main = join(home, "node_modules/azurite/dist/src/blob/main.js");
  const flags = ["--silent", "--disableTelemetry", "--skipApiVersionCheck", "--location", folder.path];
  const program = new Program(process.execPath, [main, "--blobHost", "127.0.0.1", "--blobPort", `${port}`, ...flags], {
    env: { AZURITE_ACCOUNTS: `${account}:${accountKey}` },
  });
  await program.until("it listened", () => isListening(port), 180_000);

  const connectionString = `DefaultEndpointsProtocol=http;AccountName=${account};AccountKey=${accountKey};BlobEndpoint=${endpoint}`;
  const client = BlobServiceClient.fromConnectionString(connectionString).getContainerClient(container);
  await client.create();
  return {
    url: `abfss://${container}@${account}.dfs.core.windows.net`,
    account,
    accountKey,
    container,
    endpoint,
    port,
    /** The SDK's own client, to see or plant what Korvet does not. */
    client,
    env: { AZURE_STORAGE_CONNECTION_STRING: connectionString },
    async stop() {
      await program.stop("SIGKILL");
      folder.remove();
    },
  };
}
