import { inspect } from "node:util";
import { ListObjectsV2Command, PutObjectCommand } from "@aws-sdk/client-s3";
import { afterAll, describe, expect, test } from "vitest";
import { objectOpener } from "../../../src/objects/open.ts";
import { keysIn, objectsContract } from "../../support/objects-contract.ts";
import { Program } from "../../support/program.ts";
import { startMinio } from "../tools/minio-server.ts";
import { FULL } from "../tools/tier.ts";
import { expectRefusals, networkFaults } from "./network-faults.ts";

const minio = await startMinio({ region: "eu-west-1" });
const open = objectOpener(minio.env);
afterAll(() => minio.stop());

describe("the contract", () => objectsContract(() => open(minio.url), FULL ? { manyKeys: 1100, races: 50 } : {}));
describe("network faults", () => networkFaults(() => minio));

test("a wrong key is refused, naming what to set", async () => {
  const store = await objectOpener({ ...minio.env, AWS_SECRET_ACCESS_KEY: "hunter2" })(minio.url);
  const errors = await expectRefusals(store, /s3:\/\/lake\/.*SignatureDoesNotMatch.*AWS_SECRET_ACCESS_KEY/);
  expect(inspect(errors, { depth: 9 })).not.toContain("hunter2");
});

test("a missing bucket is not taken for an empty one", async () => {
  await expectRefusals(await open("s3://no-lake/t"), /s3:\/\/no-lake\/t.*NoSuchBucket.*create it/);
});

test("a wrong region is put right", async () => {
  const store = await objectOpener({ ...minio.env, AWS_REGION: "us-west-2" })(`${minio.url}/region`);
  await store.put("a", Buffer.from("a"));
  expect(await keysIn(store)).toEqual(["a"]);
});

test("the probe leaves nothing, and a console's folder marker is not listed", async () => {
  const store = await objectOpener(minio.env)(`${minio.url}/marked`);
  await store.putIfAbsent("a", Buffer.from("a"));
  await minio.client.send(new PutObjectCommand({ Bucket: minio.bucket, Key: "marked/folder/", Body: Buffer.alloc(0) }));
  const { Contents } = await minio.client.send(new ListObjectsV2Command({ Bucket: minio.bucket, Prefix: "marked/" }));
  expect(Contents.map(({ Key }) => Key)).toEqual(["marked/a", "marked/folder/"]);
  expect(await keysIn(store)).toEqual(["a"]);
});

test("a process with no credentials is told what to set, gets no warning, and ends by itself", async () => {
  const script = `import { objectOpener } from "./src/objects/open.ts";
    await (await objectOpener(process.env)("s3://lake")).get("a").catch((error) => console.log(error.kind, error.message));`;
  const env = {
    ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (name.startsWith("AWS_") ? [[name]] : []))),
    AWS_ENDPOINT_URL: minio.endpoint,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
  };
  const program = new Program(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script], { env });
  expect(await program.exited).toBe(0);
  expect(program.stdout).toMatch(/^refused Cannot read s3:\/\/lake\/a: .*credentials.*AWS_PROFILE/);
  expect(program.stderr).toBe("");
});
