import type { S3ClientConfig } from "@aws-sdk/client-s3";
import { HttpsProxyAgent } from "https-proxy-agent";
import { UserError } from "../base/user-error.ts";
import type { Environment } from "./bucket.ts";
import { endpointIn } from "./endpoint.ts";

export interface S3Settings {
  /** Without them, the SDK looks in profiles, SSO, web identity and the machine's role. */
  readonly credentials: S3ClientConfig["credentials"];
  readonly endpoint: string | undefined;
  readonly region: string | undefined;
  readonly proxy: HttpsProxyAgent<string> | undefined;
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

/** Unlike the other two SDKs, this one does not read HTTPS_PROXY by itself. */
function proxyFor(host: string, env: Environment): S3Settings["proxy"] {
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  const exempt = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(/[\s,]+/);
  const covers = (name: string): boolean => name === "*" || `.${host}`.endsWith(`.${name.replace(/^\*?\./, "")}`);
  if (!proxy || exempt.some(covers)) return undefined;
  const url = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!URL.canParse(url)) throw new UserError("HTTPS_PROXY is not a URL.", "Write it as http://host:port.");
  return new HttpsProxyAgent(url, { keepAlive: true });
}
