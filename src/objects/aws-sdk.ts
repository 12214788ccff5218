// What every client of the AWS SDK needs. Import it before making one.
import type { Agent } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { UserError } from "../base/user-error.ts";
import type { Environment } from "./bucket.ts";

// The SDK warns that its future releases will leave Node.js 20. Ours is pinned, and this is its only switch.
// oxlint-disable-next-line node/no-process-env
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

/** Unlike Azure's and Google's SDKs, this one does not read HTTPS_PROXY by itself. */
export function proxyFor(host: string, env: Environment): Agent | undefined {
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  const exempt = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(/[\s,]+/);
  const covers = (name: string): boolean => name === "*" || `.${host}`.endsWith(`.${name.replace(/^\*?\./, "")}`);
  if (!proxy || exempt.some(covers)) return undefined;
  const url = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!URL.canParse(url)) throw new UserError("HTTPS_PROXY is not a URL.", "Write it as http://host:port.");
  return new HttpsProxyAgent(url, { keepAlive: true });
}
