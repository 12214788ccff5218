import { ErrorCode } from "../protocol/error-codes.ts";
import { decodeRequest, decodeRequestHeader, encodeResponse } from "../protocol/framing.ts";
import { ApiVersions } from "../protocol/messages/api-versions.ts";
import type { Handler, RequestContext } from "./handler.ts";
import { rangeOf } from "./handlers/cluster/api-versions.ts";

/** The pieces of a reply, which may be none; or the wish to close the connection. */
export type Reply = readonly Buffer[] | "hangUp";

/**
 * Decodes a request and starts its handler, both before returning, so that effects begin in the order of the calls.
 * Throws MalformedMessage for bad bytes.
 */
export function dispatch(
  handler: Handler,
  frame: Buffer,
  connection: Omit<RequestContext, "version" | "clientId">,
): Promise<Reply> {
  const { api } = handler;
  const { apiVersion: version, correlationId, clientId } = decodeRequestHeader(frame);
  if (api.key === ApiVersions.key && (version < api.minVersion || version > api.maxVersion)) {
    // A client opens with its newest version, and learns ours from this answer in version 0 (KIP-511).
    const response = { errorCode: ErrorCode.UNSUPPORTED_VERSION, apiKeys: [rangeOf(api)] };
    return Promise.resolve(encodeResponse(ApiVersions, 0, correlationId, response));
  }

  const context = { ...connection, version, clientId: clientId ?? "" };
  return handler.handle(decodeRequest(api, version, frame), context).then((answer) => {
    if (answer === "hangUp") return answer;
    return answer === "silence" ? [] : encodeResponse(api, version, correlationId, answer);
  });
}
