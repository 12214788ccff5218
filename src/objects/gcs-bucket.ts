import { once } from "node:events";
import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Bucket as Client, CreateWriteStreamOptions } from "@google-cloud/storage";
import { codeOf, messageOf } from "../base/errors.ts";
import type { Bucket, Diagnosis, LocalFile, Page, PageQuery, Send } from "./bucket.ts";
import type { BucketName } from "./location.ts";
import type { ByteRange } from "./object-store.ts";
import { PATIENCE, writeLimitMs } from "./requests.ts";

const MAX_TIMER_MS = 2 ** 31 - 1;
const NO_CREDENTIALS = /default credentials|invalid_grant|GOOGLE_APPLICATION_CREDENTIALS|private_key|client_email/;

/** The SDK takes no abort signal, so a request that is given up ends by the SDK's own time limit. */
export class GcsBucket implements Bucket {
  readonly name: BucketName;
  readonly accessFix =
    "Set GOOGLE_APPLICATION_CREDENTIALS to a key file, or run gcloud auth application-default login, for an " +
    "account that has the role Storage Object User there.";
  readonly #client: Client;
  #isKnownToExist = false;

  constructor(name: BucketName, client: Client) {
    this.name = name;
    this.#client = client;
  }

  async read(key: string, range: ByteRange | undefined): Promise<Readable | undefined> {
    const body = this.#client.file(key).createReadStream(range && { start: range.start, end: range.end - 1 });
    return this.#unlessMissing(
      key,
      once(body, "readable").then(() => body),
    );
  }

  async page({ prefix, after, token }: PageQuery): Promise<Page> {
    const query = { prefix, autoPaginate: false, ...(after && { startOffset: after }) };
    const [files, next] = await this.#client.getFiles({ ...query, ...(token && { pageToken: token }) });
    const objects = files.map(({ name, metadata }) => ({
      key: name,
      sizeBytes: Number(metadata.size),
      modifiedMs: Date.parse(metadata.updated ?? ""),
    }));
    return { objects, nextToken: (next as { pageToken?: string } | null)?.pageToken };
  }

  write(key: string, bytes: Buffer, signal: AbortSignal): Promise<void> {
    return this.#send(key, [bytes], bytes.length, signal);
  }

  async writeIfAbsent(key: string, bytes: Buffer, signal: AbortSignal): Promise<"created" | "exists"> {
    try {
      await this.#send(key, [bytes], bytes.length, signal, { preconditionOpts: { ifGenerationMatch: 0 } });
      return "created";
    } catch (error) {
      if (codeOf(error) === 412) return "exists";
      throw error;
    }
  }

  /** One request carries an object of any size. */
  writeLarge(key: string, file: LocalFile, send: Send): Promise<void> {
    return send((signal, progress) => {
      const chunks = async function* (): AsyncIterable<Buffer> {
        for await (const chunk of createReadStream(file.path)) {
          progress();
          yield chunk;
        }
      };
      return this.#send(key, chunks(), file.sizeBytes, signal);
    });
  }

  async remove(key: string): Promise<void> {
    await this.#unlessMissing(key, this.#client.file(key).delete());
  }

  diagnose(error: unknown): Diagnosis {
    const code = codeOf(error);
    const detail = messageOf(error).replace(/\s+/g, " ");
    if (typeof code === "number") {
      return { meaning: code === 404 ? "no-bucket" : undefined, status: code, detail: `${code}: ${detail}` };
    }
    return { meaning: NO_CREDENTIALS.test(detail) ? "no-credentials" : undefined, status: undefined, detail };
  }

  #send(
    key: string,
    body: Iterable<Buffer> | AsyncIterable<Buffer>,
    sizeBytes: number,
    signal: AbortSignal,
    options: CreateWriteStreamOptions = {},
  ): Promise<void> {
    const timeout = Math.min(writeLimitMs(PATIENCE, sizeBytes), MAX_TIMER_MS);
    const target = this.#client.file(key).createWriteStream({ resumable: false, timeout, ...options });
    return pipeline(body, target, { signal });
  }

  /** A missing object and a missing bucket are both a 404, and only a listing tells them apart. */
  async #unlessMissing<T>(key: string, request: Promise<T>): Promise<T | undefined> {
    try {
      return await request;
    } catch (error) {
      if (codeOf(error) !== 404) throw error;
      if (!this.#isKnownToExist) await this.#client.getFiles({ prefix: key, maxResults: 1, autoPaginate: false });
      this.#isKnownToExist = true;
      return undefined;
    }
  }
}
