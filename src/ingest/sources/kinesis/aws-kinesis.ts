import { type GetShardIteratorInput, Kinesis, type ListShardsInput } from "@aws-sdk/client-kinesis";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { messageOf } from "../../../base/errors.ts";
import { HOUR_MS } from "../../../base/units.ts";
import { UserError } from "../../../base/user-error.ts";
import { safeLine } from "../../../objects/requests.ts";
import "../../../objects/aws-sdk.ts";
import type { SourceContext } from "../../source.ts";
import type { KinesisApi, Page, ShardFacts, ShardStart, StreamFacts } from "./kinesis-api.ts";
import type { Access } from "./kinesis-options.ts";

const CALL_MS = 60_000;
const NOT_LET_IN =
  /^(AccessDenied|UnrecognizedClient|InvalidSignature|InvalidClientTokenId|SignatureDoesNotMatch|IncompleteSignature|MissingAuthenticationToken|KMS(?!Throttling))/;
/** Credentials that worked are being renewed, from a service that can have a bad moment too. */
const NO_CREDENTIALS = /^(CredentialsProvider|TokenProvider|ExpiredToken)/;
const ACCESS_FIX =
  "Set awsAccessKey and awsSecretKey, or AWS_PROFILE, or use a role, with the rights kinesis:DescribeStreamSummary, " +
  "kinesis:ListShards, kinesis:GetShardIterator and kinesis:GetRecords, and kms:Decrypt for an encrypted stream.";

type Context = Pick<SourceContext, "clock" | "signal" | "proxyFor">;

export async function awsKinesis(access: Access, context: Context): Promise<KinesisApi> {
  const { endpoint, keys, role, stsEndpoint } = access;
  const region = access.region ?? (await profileRegion());
  const reach = (service: string, url: string | undefined): { region: string; requestHandler: NodeHttpHandler } => {
    const httpsAgent = context.proxyFor?.(url ? new URL(url).hostname : `${service}.${region}.amazonaws.com`);
    // The client's default is HTTP/2, which proxies and local servers often lack.
    return { region, ...(url && { endpoint: url }), requestHandler: new NodeHttpHandler({ httpsAgent }) };
  };
  const assumed =
    role &&
    (await import("@aws-sdk/credential-providers")).fromTemporaryCredentials({
      params: role,
      masterCredentials: keys,
      clientConfig: reach("sts", stsEndpoint),
    });
  const client = new Kinesis({ ...reach("kinesis", endpoint), credentials: assumed ?? keys });
  return new AwsKinesis(client, region, context);
}

async function profileRegion(): Promise<string> {
  try {
    return await new Kinesis({}).config.region();
  } catch {
    throw new UserError("The stream's region is not known.", 'Add it, as in "region: eu-west-1", or set AWS_REGION.');
  }
}

const naming = (stream: string): { StreamARN: string } | { StreamName: string } =>
  stream.startsWith("arn:") ? { StreamARN: stream } : { StreamName: stream };

class AwsKinesis implements KinesisApi {
  readonly region: string;
  readonly #client: Kinesis;
  readonly #context: Context;
  readonly #calls = new Set<AbortController>();
  #clockOffsetMs = 0;
  #hasBeenLetIn = false;

  constructor(client: Kinesis, region: string, context: Context) {
    this.#client = client;
    this.region = region;
    this.#context = context;
    context.signal.addEventListener("abort", () => this.close(), { once: true });
    client.middlewareStack.add(
      (next) => async (request) => {
        const result = await next(request);
        const dateMs = Date.parse((result.response as { headers: Record<string, string> }).headers.date ?? "");
        if (!Number.isNaN(dateMs)) this.#clockOffsetMs = dateMs - context.clock.nowMs();
        return result;
      },
      { step: "deserialize" },
    );
  }

  nowMs(): number {
    return this.#context.clock.nowMs() + this.#clockOffsetMs;
  }

  async describe(stream: string): Promise<StreamFacts> {
    try {
      const { StreamDescriptionSummary: summary } = await this.#call(stream, (options) =>
        this.#client.describeStreamSummary(naming(stream), options),
      );
      if (summary?.StreamStatus === "CREATING") throw new Error(`Stream ${stream} is still being created`);
      const retentionMs = (summary?.RetentionPeriodHours ?? 24) * HOUR_MS;
      return {
        createdMs: Number(summary?.StreamCreationTimestamp ?? 0),
        retentionMs,
        shards: await this.#shards(stream),
      };
    } catch (error) {
      if (!(error instanceof Error) || error.name !== "ResourceNotFoundException") throw error;
      throw new UserError(
        `There is no stream ${stream} in ${this.region}.`,
        "Check its name, the region and the account.",
      );
    }
  }

  async iterator(stream: string, ShardId: string, start: ShardStart): Promise<string> {
    const request: GetShardIteratorInput = { ...naming(stream), ShardId, ShardIteratorType: "TRIM_HORIZON" };
    if (start.at === "time")
      Object.assign(request, { ShardIteratorType: "AT_TIMESTAMP", Timestamp: new Date(start.timeMs) });
    else if (start.at !== "horizon") {
      request.ShardIteratorType = start.at === "after" ? "AFTER_SEQUENCE_NUMBER" : "AT_SEQUENCE_NUMBER";
      request.StartingSequenceNumber = start.sequence;
    }
    return (await this.#call(stream, (options) => this.#client.getShardIterator(request, options))).ShardIterator ?? "";
  }

  async page(stream: string, ShardIterator: string, Limit: number): Promise<Page> {
    const request = { ShardIterator, Limit, ...(stream.startsWith("arn:") && { StreamARN: stream }) };
    const reply = await this.#call(stream, (options) => this.#client.getRecords(request, options));
    // A reply that is not Kinesis' would else pass for the end of the shard.
    if (!reply.Records) throw new Error(`Kinesis stream ${stream}: a reply has no list of records`);
    const records = reply.Records.map(({ SequenceNumber, ApproximateArrivalTimestamp, PartitionKey, Data }) => ({
      sequence: SequenceNumber ?? "",
      arrivalMs: Number(ApproximateArrivalTimestamp),
      partitionKey: PartitionKey ?? "",
      data: Data ? Buffer.from(Data.buffer, Data.byteOffset, Data.byteLength) : Buffer.alloc(0),
    }));
    return { records, next: reply.NextShardIterator ?? undefined, behindMs: reply.MillisBehindLatest ?? 0 };
  }

  close(): void {
    for (const call of this.#calls) call.abort(new Error("the pipeline is stopping"));
    this.#client.destroy();
  }

  async #shards(stream: string): Promise<ShardFacts[]> {
    const shards: ShardFacts[] = [];
    for (let request: ListShardsInput = naming(stream); ; ) {
      const { Shards = [], NextToken } = await this.#call(stream, (options) =>
        this.#client.listShards(request, options),
      );
      for (const { ShardId = "", ParentShardId, AdjacentParentShardId, SequenceNumberRange } of Shards) {
        const parents = [ParentShardId, AdjacentParentShardId].filter((id) => id !== undefined);
        shards.push({ id: ShardId, parents, isClosed: SequenceNumberRange?.EndingSequenceNumber !== undefined });
      }
      if (!NextToken) return shards;
      // The token stands for the name, and the two may not come together.
      request = { NextToken, ...(stream.startsWith("arn:") && { StreamARN: stream }) };
    }
  }

  async #call<T>(stream: string, send: (options: { abortSignal: AbortSignal }) => Promise<T>): Promise<T> {
    const call = new AbortController();
    const { signal } = call;
    const cancel = this.#context.clock.after(CALL_MS, () => call.abort(new Error(`no answer in ${CALL_MS / 1000} s`)));
    // Racing bounds also what takes no signal, such as the search for credentials.
    const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    this.#calls.add(call);
    try {
      const reply = await Promise.race([aborted, send({ abortSignal: signal })]);
      this.#hasBeenLetIn = true;
      return reply;
    } catch (error) {
      // The SDK's error is not kept, and its text is cut at a line's end, since either may hold the signed request.
      const name = error instanceof Error ? error.name : "Error";
      const detail = safeLine(messageOf(error)) || name;
      const problem = `Cannot read Kinesis stream ${stream}: ${detail}.`;
      if (NOT_LET_IN.test(name) || (NO_CREDENTIALS.test(name) && !this.#hasBeenLetIn))
        throw new UserError(problem, ACCESS_FIX);
      throw Object.assign(new Error(problem), { name });
    } finally {
      cancel();
      this.#calls.delete(call);
    }
  }
}
