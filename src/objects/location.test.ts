import { resolve } from "node:path";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { UserError } from "../base/user-error.ts";
import { normalLocation } from "./location.ts";

test.each([
  ["./lake/", resolve("lake")],
  ["lake/a:b", resolve("lake/a:b")],
  ["/data/x/../lake", "/data/lake"],
  ["file:///data/my%20lake/", "/data/my lake"],
  ["FILE:/data/lake", "/data/lake"],
  ["s3://lake/", "s3://lake"],
  [" S3A://Lake//Sales/./a b%20c/\r\n", "s3://lake/Sales/a b%20c"],
  ["Gs://my_lake/t", "gs://my_lake/t"],
  ["abfs://lake@acct.dfs.core.windows.net/t/", "abfss://lake@acct.dfs.core.windows.net/t"],
  ["wasbs://lake@acct.blob.core.chinacloudapi.cn", "abfss://lake@acct.dfs.core.chinacloudapi.cn"],
])("%j is %s", (text, normal) => {
  expect(normalLocation(text)).toBe(normal);
  expect(normalLocation(normal)).toBe(normal);
});

test.each([
  ["", "is empty"],
  ["~/lake", "Only a shell"],
  ["/lake\n/t", "control character"],
  ["dbfs:/mnt/lake", "cannot use a dbfs:"],
  ["https://127.0.0.1/lake?sig=hunter2", "cannot use a https:"],
  ["jdbc:postgresql://me:hunter2@127.0.0.1/shop", "cannot use a jdbc:"],
  ["s3:/lake/t", "name of a bucket"],
  ["s3://", "name of a bucket"],
  ["s3://key:hunter2@lake/t", "name of a bucket"],
  ["s3a://key:hun/hunter2@lake/t", "name of a bucket"],
  ["s3://127.0.0.1:9000/lake", "name of a bucket"],
  ["abfss://lake/t", "name of a bucket"],
  ["abfss://lake@acct.dfs.core.windows.net.example/t", "name of a bucket"],
  ["abfss://lake@acct.dfs.core.windows.net/t?sig=hunter2", "cannot hold ?"],
  ["gs://lake/a/../b", "cannot hold .."],
  ["file:///lake/%2E%2e/b", "cannot hold .."],
  ["file://me:hunter2@host/lake", "not a path on this machine"],
])("%j is refused, without its secret", async (text, problem) => {
  const error = await Promise.resolve(text)
    .then(normalLocation)
    .catch((error) => error);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(problem);
  expect(inspect(error)).not.toContain("hunter2");
});
