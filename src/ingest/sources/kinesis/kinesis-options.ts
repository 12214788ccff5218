import { microsOfText } from "../../../base/iso-time.ts";
import { MIB } from "../../../base/units.ts";
import { endpointIn } from "../../../objects/endpoint.ts";
import type { ValueFormat } from "../../columns/gatherer.ts";
import { Options } from "../../options.ts";
import { atOption, schemaOf, spelling } from "../option-readers.ts";

export interface Access {
  readonly region: string | undefined;
  readonly endpoint: string | undefined;
  /** Without them, the SDK looks in variables, profiles, SSO, web identity and the machine's role. */
  readonly keys: { accessKeyId: string; secretAccessKey: string; sessionToken: string | undefined } | undefined;
  readonly role: { RoleArn: string; ExternalId: string | undefined; RoleSessionName: string } | undefined;
  readonly stsEndpoint: string | undefined;
}

export interface Pace {
  readonly recordsPerFetch: number;
  readonly recordsPerShardAndCommit: number;
  readonly bytesPerMs: number;
  readonly minFetchPeriodMs: number;
  readonly listEveryMs: number;
}

export interface KinesisSettings {
  /** Names or ARNs. */
  readonly streams: readonly string[];
  readonly access: Access;
  /** A number is milliseconds since 1970. */
  readonly start: "earliest" | "latest" | number;
  readonly pace: Pace;
  readonly maxFetchDurationMs: number;
  readonly failOnDataLoss: boolean;
  readonly format: ValueFormat;
}

const STREAM = /^(?:arn:aws[a-z-]*:kinesis:([a-z0-9-]+):\d{12}:stream\/)?[\w.-]{1,128}$/;
/** What Kinesis allows each shard. */
const LIMITS = { recordsPerFetch: 10_000, mibPerSecond: 2, fetchPeriodMs: 200 };

export const nameOf = (stream: string): string => stream.slice(stream.indexOf("/") + 1);

export function kinesisSettingsOf(options: Options, mergeKeys: readonly string[] | undefined): KinesisSettings {
  const streamOption = spelling(options, "streamName", "streamARN");
  const streams = [...new Set(options.list(streamOption))];
  if (streams.length === 0) options.required("streamName", "clicks");
  const wrong = streams.length === 0 ? "" : streams.find((stream) => !STREAM.test(stream));
  if (wrong !== undefined) {
    const fix = "Give a name, or an ARN such as arn:aws:kinesis:eu-west-1:123456789012:stream/clicks.";
    throw options.error(streamOption, `"${wrong}" is not a stream.`, fix);
  }
  const format = options.choice("valueFormat", ["json", "raw"]) ?? "json";
  if (format === "raw") options.refuse("schema", "valueFormat raw has the fixed columns of Databricks' Kinesis source");
  const settings = {
    streams,
    access: accessOf(options, streams),
    start: startOf(options),
    pace: paceOf(options),
    maxFetchDurationMs: options.durationMs("maxFetchDuration") ?? Infinity,
    failOnDataLoss: options.boolean("failOnDataLoss") ?? true,
    format: { format, schema: schemaOf(options, "schema"), mergeKeys },
  };
  settleDatabricksOptions(options);
  return settings;
}

function accessOf(options: Options, streams: readonly string[]): Access {
  const text = (name: string): string | undefined => options.text(name)?.trim() || undefined;
  const endpointAt = (name: string): string | undefined =>
    atOption(options, name, () => endpointIn({ [name]: text(name) }, name));
  const regions = [text("region")?.toLowerCase(), ...streams.map((stream) => STREAM.exec(stream)?.[1])];
  const [region, other] = new Set(regions.filter(Boolean));
  if (other !== undefined || !/^[a-z]+(-[a-z0-9]+)+$/.test(region ?? "a-b")) {
    const problem = other ? `The streams are said to be in ${region} and in ${other}.` : `"${region}" is not a region.`;
    throw options.error("region", problem, "Give a pipeline one region, such as eu-west-1.");
  }
  const [accessKeyId, secretAccessKey, sessionToken] = ["awsAccessKey", "awsSecretKey", "awsSessionToken"].map(text);
  if (Boolean(accessKeyId) !== Boolean(secretAccessKey) || (sessionToken && !accessKeyId)) {
    throw options.error("awsAccessKey", "awsAccessKey and awsSecretKey go together.", "Set both, or neither.");
  }
  if (!accessKeyId)
    options.needMachine("awsAccessKey", "use the server's identity in AWS", "Set awsAccessKey and awsSecretKey.");
  if (region === undefined && options.machine === undefined) options.required("region", "eu-west-1");
  const [RoleArn, ExternalId, RoleSessionName = "korvet"] = ["roleArn", "roleExternalId", "roleSessionName"].map(text);
  return {
    region,
    endpoint: endpointAt(spelling(options, "endpointUrl", "endpoint")),
    keys: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    role: RoleArn ? { RoleArn, ExternalId, RoleSessionName } : undefined,
    stsEndpoint: endpointAt("stsEndpoint"),
  };
}

function startOf(options: Options): KinesisSettings["start"] {
  const name = spelling(options, "initialPosition", "startingPosition");
  const value = options.value(name) ?? "earliest";
  const word = typeof value === "string" ? value.trim() : "";
  if (/^(earliest|trim_horizon)$/i.test(word)) return "earliest";
  if (/^latest$/i.test(word)) return "latest";
  const json = value instanceof Options || word.startsWith("{") ? Object(options.json(name)) : { at_timestamp: word };
  const [[key, time] = [], ...rest] = Object.entries(json);
  const isTime = rest.length === 0 && key?.toLowerCase() === "at_timestamp";
  // Databricks' own form is 06/25/2020 10:23:45 UTC.
  const micros = isTime ? microsOfText(String(time).replace(/^(\d\d)\/(\d\d)\/(\d{4})/, "$3-$1-$2"), true) : undefined;
  if (micros !== undefined) return Number(micros / 1000n);
  const fix = 'Give earliest, trim_horizon, latest, or a time as {"at_timestamp": "2026-01-31T08:00:00Z"}.';
  throw options.error(name, `${name} is not a position that Korvet knows.`, fix);
}

function paceOf(options: Options): Pace {
  const rate = Number(options.text("maxFetchRate") ?? LIMITS.mibPerSecond);
  if (!(rate > 0 && rate <= LIMITS.mibPerSecond)) {
    throw options.error("maxFetchRate", "maxFetchRate is out of range.", "Give MB a second, above 0 and up to 2.");
  }
  return {
    recordsPerFetch: options.integer("maxRecordsPerFetch", 1, LIMITS.recordsPerFetch) ?? LIMITS.recordsPerFetch,
    recordsPerShardAndCommit: options.integer("maxFetchRecordsPerShard", 1) ?? Infinity,
    bytesPerMs: (rate * MIB) / 1000,
    minFetchPeriodMs: Math.max(options.durationMs("minFetchPeriod") ?? 0, LIMITS.fetchPeriodMs),
    listEveryMs: Math.max(options.durationMs("shardFetchInterval") ?? 60_000, 1000),
  };
}

function settleDatabricksOptions(options: Options): void {
  if (options.choice("consumerMode", ["polling", "efo"]) === "efo") {
    options.refuse("consumerMode", "Korvet polls, and has no enhanced fan-out");
  }
  options.refuse("serviceCredential", "only Databricks can resolve it", "Use roleArn, or this machine's credentials.");
  const ignore = (reason: string, names: string): void => {
    for (const name of names.split(" ")) options.ignore(name, reason);
  };
  ignore("one process reads all shards, within its own bounds", "fetchBufferSize shardsPerTask maxShardsPerDescribe");
  ignore("Korvet sizes the table's files itself", "coalesceThresholdBlockSize coalesceBinSize");
  ignore("Korvet registers no consumer", "consumerName consumerNamePrefix requireConsumerDeregistration");
  ignore("Korvet registers no consumer", "registeredConsumerId registeredConsumerIdType consumerRefreshInterval");
}
