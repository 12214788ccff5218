import { join } from "node:path";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { freePort, isListening } from "../../support/ports.ts";
import { Program } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { condaBin } from "./install.ts";

/** A real MinIO with one empty bucket. `env` is what Korvet needs to reach it. */
export async function startMinio({ region = "us-east-1" } = {}) {
  const bin = await condaBin("minio", ["minio-server=2025.01.20.14.49.07"]);
  const [bucket, accessKey, secretKey] = ["lake", "korvet-test", "korvet-test-secret"];
  const folder = scratchFolder();
  const port = await freePort();
  const endpoint = `http://127.0.0.1:${port}`;
  const args = ["server", "--quiet", "--address", `127.0.0.1:${port}`, "--certs-dir", join(folder.path, "certs")];
  const program = new Program(join(bin, "minio"), [...args, join(folder.path, "data")], {
    env: {
      MINIO_ROOT_USER: accessKey,
      MINIO_ROOT_PASSWORD: secretKey,
      MINIO_SITE_REGION: region,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
    },
  });
  const isReady = async () => (await isListening(port)) && (await fetch(`${endpoint}/minio/health/cluster`)).ok;
  await program.until("it was ready", isReady);

  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const credentials = { accessKeyId: accessKey, secretAccessKey: secretKey };
  const client = new S3Client({ endpoint, region, credentials, forcePathStyle: true, maxAttempts: 8 });
  await client.send(new CreateBucketCommand({ Bucket: bucket }));
  return {
    url: `s3://${bucket}`,
    bucket,
    endpoint,
    port,
    accessKey,
    secretKey,
    /** The SDK's own client, to see or plant what Korvet does not. */
    client,
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: accessKey,
      AWS_SECRET_ACCESS_KEY: secretKey,
      AWS_EC2_METADATA_DISABLED: "true",
    },
    async stop() {
      client.destroy();
      await program.stop("SIGKILL");
      folder.remove();
    },
  };
}
