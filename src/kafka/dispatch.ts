import type { ApiCounters } from "../base/metrics.ts";
import { decodeRequest, decodeRequestHeader, encodeResponse } from "../protocol/framing.ts";
import { countAnswer, countCrash } from "./counted.ts";
import type { Handler, RequestContext } from "./handler.ts";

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
  counters: ApiCounters | undefined,
): Promise<Reply> {
  const startMs = performance.now();
  const { api } = handler;
  const { apiVersion: version, correlationId, clientId } = decodeRequestHeader(frame);
  const context = { version, clientId: clientId ?? "", ...connection };
  return handler.handle(decodeRequest(api, version, frame), context).then(
    (answer) => {
      if (counters) countAnswer(counters, api, answer, startMs);
      if (answer === "hangUp") return answer;
      return answer === "silence" ? [] : encodeResponse(api, version, correlationId, answer);
    },
    (error: unknown) => {
      if (counters) countCrash(counters);
      throw error;
    },
  );
}
