import type { Agent } from "node:http";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import { UserError } from "../base/user-error.ts";
import { proxyFor } from "./aws-sdk.ts";
import type { Environment } from "./bucket.ts";
import { endpointIn } from "./endpoint.ts";

export interface S3Settings {
  /** Without them, the SDK looks in profiles, SSO, web identity and the machine's role. */
  readonly credentials: S3ClientConfig["credentials"];
  readonly endpoint: string | undefined;
  readonly region: string | undefined;
  readonly proxy: Agent | undefined;
}

export function s3Settings(bucket: string, env: Environment): S3Settings {
  const endpoint = endpointIn(env, "AWS_ENDPOINT_URL_S3") ?? endpointIn(env, "AWS_ENDPOINT_URL");
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined;
  const host = endpoint ? new URL(endpoint).hostname : `${bucket}.s3.${region ?? "us-east-1"}.amazonaws.com`;
  return { credentials: keysIn(env), endpoint, region, proxy: proxyFor(host, env) };
}

function keysIn(env: Environment): S3Settings["credentials"] {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN: token } = env;
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, ...(token && { sessionToken: token }) };
  if (!accessKeyId && !secretAccessKey) return undefined;
  throw new UserError("Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set.", "Set both, or neither.");
}
