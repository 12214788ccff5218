import { createHash } from "node:crypto";
import type { Readable } from "node:stream";
import { S3, S3ServiceException } from "@aws-sdk/client-s3";
import { codeOf, messageOf } from "../base/errors.ts";
import { UserError } from "../base/user-error.ts";
import "./aws-sdk.ts";
import type { Bucket, Diagnosis, LocalFile, Page, PageQuery, Send } from "./bucket.ts";
import { mapParts } from "./file-parts.ts";
import type { BucketName } from "./location.ts";
import type { ByteRange } from "./object-store.ts";
import type { S3Settings } from "./s3-settings.ts";

const FIRST_GUESS = "us-east-1";
const MEANINGS: Readonly<Record<string, Diagnosis["meaning"]>> = {
  NoSuchBucket: "no-bucket",
  CredentialsProviderError: "no-credentials",
  TokenProviderError: "no-credentials",
  ExpiredToken: "no-credentials",
  InvalidToken: "no-credentials",
  ConditionalRequestConflict: "passing",
  OperationAborted: "passing",
  RequestTimeout: "passing",
  RequestTimeTooSkewed: "passing",
  IncompleteBody: "passing",
  BadDigest: "passing",
  // What a repeated completion is told, when the first one's reply was lost.
  NoSuchUpload: "passing",
};

export async function s3Bucket(name: BucketName, settings: S3Settings): Promise<Bucket> {
  if (name.name.endsWith("--x-s3")) {
    throw new UserError(`${name.url} is a directory bucket, which lists in no order.`, "Use a general purpose bucket.");
  }
  const profileRegion = (): Promise<string> => new S3({}).config.region().catch(() => FIRST_GUESS);
  return new S3Bucket(name, settings, settings.region ?? (settings.endpoint ? FIRST_GUESS : await profileRegion()));
}

class S3Bucket implements Bucket {
  readonly name: BucketName;
  readonly accessFix =
    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or use a role, with the rights " +
    "s3:ListBucket, s3:GetObject, s3:PutObject and s3:DeleteObject there.";
  readonly #settings: S3Settings;
  #link: { readonly region: string; readonly s3: S3 };

  constructor(name: BucketName, settings: S3Settings, region: string) {
    this.name = name;
    this.#settings = settings;
    this.#link = { region, s3: clientFor(settings, region) };
  }

  async read(key: string, range: ByteRange | undefined, abortSignal: AbortSignal): Promise<Readable | undefined> {
    const request = { ...this.#at(key), Range: range && `bytes=${range.start}-${range.end - 1}` };
    try {
      return (await this.#call((s3) => s3.getObject(request, { abortSignal }))).Body as Readable;
    } catch (error) {
      if (error instanceof Error && error.name === "NoSuchKey") return undefined;
      throw error;
    }
  }

  async page({ prefix, after, token }: PageQuery, abortSignal: AbortSignal): Promise<Page> {
    const start = token ? { ContinuationToken: token } : { StartAfter: after > prefix ? after : undefined };
    const request = { Bucket: this.name.name, Prefix: prefix, ...start };
    const page = await this.#call((s3) => s3.listObjectsV2(request, { abortSignal }));
    const objects = (page.Contents ?? []).map(({ Key = "", Size = 0, LastModified }) => ({
      key: Key,
      sizeBytes: Size,
      modifiedMs: Number(LastModified),
    }));
    return { objects, nextToken: page.NextContinuationToken };
  }

  async write(key: string, bytes: Buffer, abortSignal: AbortSignal): Promise<void> {
    await this.#call((s3) => s3.putObject({ ...this.#at(key), ...bodyOf(bytes) }, { abortSignal }));
  }

  async writeIfAbsent(key: string, bytes: Buffer, abortSignal: AbortSignal): Promise<"created" | "exists"> {
    try {
      await this.#call((s3) => s3.putObject({ ...this.#at(key), ...bodyOf(bytes), IfNoneMatch: "*" }, { abortSignal }));
      return "created";
    } catch (error) {
      if (this.diagnose(error).status === 412) return "exists";
      throw error;
    }
  }

  async writeLarge(key: string, file: LocalFile, send: Send): Promise<void> {
    const step = <T>(call: (s3: S3, options: { abortSignal: AbortSignal }) => Promise<T>, bytes = 0): Promise<T> =>
      send((abortSignal) => this.#call((s3) => call(s3, { abortSignal })), bytes);
    const { UploadId } = await step((s3, options) => s3.createMultipartUpload(this.#at(key), options));
    const upload = { ...this.#at(key), UploadId };
    try {
      const Parts = await mapParts(file, async (bytes, PartNumber) => {
        const part = { ...upload, PartNumber, ...bodyOf(bytes) };
        return { PartNumber, ETag: (await step((s3, options) => s3.uploadPart(part, options), bytes.length)).ETag };
      });
      await step((s3, options) => s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts } }, options));
    } catch (error) {
      // Parts are billed until the upload is given up.
      await step((s3, options) => s3.abortMultipartUpload(upload, options)).catch(() => {});
      throw error;
    }
  }

  async remove(key: string, abortSignal: AbortSignal): Promise<void> {
    await this.#call((s3) => s3.deleteObject(this.#at(key), { abortSignal }));
  }

  diagnose(error: unknown): Diagnosis {
    const name = error instanceof Error ? error.name : "";
    // A status says too little once its body is cut: a 404 may be for the key or for the bucket.
    const isCut = codeOf(error) === "ECONNRESET";
    const status = isCut ? undefined : (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
    const message = messageOf(error) || String(codeOf(error));
    return { meaning: MEANINGS[name], status, detail: status ? `${name} (${status}): ${message}` : message };
  }

  #at(key: string): { Bucket: string; Key: string } {
    return { Bucket: this.name.name, Key: key };
  }

  /** Moves for good to the region that a refusal names. The SDK's own way pays for a redirect at every request. */
  async #call<T>(call: (s3: S3) => Promise<T>): Promise<T> {
    const tried = this.#link;
    try {
      return await call(tried.s3);
    } catch (error) {
      const region = regionNamedBy(error);
      if (region === undefined || region === tried.region) throw error;
      if (region !== this.#link.region) this.#link = { region, s3: clientFor(this.#settings, region) };
      return call(this.#link.s3);
    }
  }
}

function clientFor({ credentials, endpoint, proxy }: S3Settings, region: string): S3 {
  return new S3({
    region,
    ...(credentials && { credentials }),
    ...(endpoint && { endpoint, forcePathStyle: true }),
    // Callers bound their own concurrency, and a wait for a socket would count as the server's silence.
    requestHandler: { httpAgent: { maxSockets: Infinity }, httpsAgent: proxy ?? { maxSockets: Infinity } },
    maxAttempts: 1,
    expectContinueHeader: false,
    // Many other servers that speak S3 lack the newer checksums. All of them check Content-MD5.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
  });
}

function bodyOf(bytes: Buffer): { Body: Buffer; ContentMD5: string } {
  return { Body: bytes, ContentMD5: createHash("md5").update(bytes).digest("base64") };
}

function regionNamedBy(error: unknown): string | undefined {
  if (!(error instanceof S3ServiceException) || ![301, 307, 400].includes(error.$metadata.httpStatusCode ?? 0)) {
    return undefined;
  }
  const region = error.$response?.headers["x-amz-bucket-region"] ?? ("Region" in error ? error.Region : undefined);
  return typeof region === "string" && /^[a-z0-9-]+$/i.test(region) ? region : undefined;
}
