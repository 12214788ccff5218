import { scratchFolder } from "../../support/scratch.ts";
import { startAzurite } from "../tools/azurite-server.ts";
import { startGcs } from "../tools/gcs-server.ts";
import { startMinio } from "../tools/minio-server.ts";

export interface Warehouse {
  url: string;
  /** What Korvet needs to reach it. */
  env: Record<string, string>;
  /** What `deltalake` needs. */
  storageOptions?: Record<string, string>;
  stop(): unknown;
}

export function folderWarehouse(): Warehouse {
  const { path, remove } = scratchFolder();
  return { url: path, env: {}, stop: remove };
}

export async function minioWarehouse() {
  const minio = await startMinio();
  const { AWS_EC2_METADATA_DISABLED: _, ...keys } = minio.env;
  return { ...minio, storageOptions: { ...keys, AWS_ALLOW_HTTP: "true" } };
}

export async function azuriteWarehouse(): Promise<Warehouse> {
  const azurite = await startAzurite();
  const storageOptions = {
    azure_storage_account_name: azurite.account,
    azure_storage_account_key: azurite.accountKey,
    azure_storage_endpoint: azurite.endpoint,
    azure_allow_http: "true",
  };
  return { ...azurite, storageOptions };
}

export const gcsWarehouse = (): Promise<Warehouse> => startGcs();

/** A folder of the warehouse, which goes when the warehouse does. */
export const within = (warehouse: Warehouse, folder: string): Warehouse => ({
  ...warehouse,
  url: `${warehouse.url}/${folder}`,
  stop() {},
});
