import type { Bucket, Environment } from "./bucket.ts";
import { bucketStore } from "./bucket-store.ts";
import { fileStore } from "./file-store.ts";
import { type BucketName, parseLocation } from "./location.ts";
import type { ObjectStore, OpenObjects } from "./object-store.ts";
import { PATIENCE } from "./requests.ts";

/** Matches the variables that a child process needs for the SDKs' credential chains, proxies and trusted CAs. */
export const STORAGE_VARIABLES =
  /^((AWS|AZURE|GOOGLE|GCLOUD|GCE|CLOUDSDK|IDENTITY|MSI|IMDS)_.+|METADATA_SERVER_DETECTION|STORAGE_EMULATOR_HOST|(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|HOME|USERPROFILE|APPDATA|SYSTEMROOT|PATH)$/i;

/** Keys and endpoints come from `env`. Where it has no keys, each SDK searches in its usual places. */
export function objectOpener(env: Environment, patience = PATIENCE): OpenObjects {
  // A value that was pasted, or saved on Windows, often ends in a space or a carriage return.
  const trimmed = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.trim()]));
  const roots = new Map<string, Promise<ObjectStore>>();
  return async (location) => {
    const { bucket, path } = parseLocation(location);
    if (!bucket) return fileStore(path);
    const root = roots.get(bucket.url) ?? connect(bucket, trimmed).then((client) => bucketStore(client, patience));
    roots.set(bucket.url, root);
    return path === "" ? root : (await root).within(path);
  };
}

async function connect(name: BucketName, env: Environment): Promise<Bucket> {
  switch (name.kind) {
    case "s3": {
      const { s3Bucket } = await import("./s3-bucket.ts");
      const { s3Settings } = await import("./s3-settings.ts");
      return s3Bucket(name, s3Settings(name.name, env));
    }
    case "azure": {
      const { AzureBucket } = await import("./azure-bucket.ts");
      const { azureContainer } = await import("./azure-container.ts");
      return new AzureBucket(name, await azureContainer(name, env));
    }
    case "gcs": {
      const { GcsBucket, gcsClient } = await import("./gcs-bucket.ts");
      return new GcsBucket(name, gcsClient(name, env));
    }
  }
}
