// Whole messages, to and from bytes. A `frame` is what follows the 4-byte size. Encoded messages include the size, and
// share large payloads with the caller, who must leave those unchanged until they are sent.
//
// Like Kafka, the decoders ignore bytes after the last field.
import { Codecs } from "./codec.ts";
import { ErrorCode } from "./error-codes.ts";
import { MAX_REQUEST_ELEMENTS, MAX_RESPONSE_ELEMENTS } from "./limits.ts";
import { MalformedMessage } from "./malformed-message.ts";
import { ApiVersions } from "./messages/api-versions.ts";
import { Reader } from "./reader.ts";
import type { Api, Embedded, Fields, RequestInit, RequestOf, ResponseInit, ResponseOf, ValueOf } from "./schema.ts";
import { hasVersion, isFlexible, unknownVersion } from "./versions.ts";
import { Writer } from "./writer.ts";

export interface RequestHeader {
  apiKey: number;
  apiVersion: number;
  correlationId: number;
  clientId: string | null;
}

const requestCodecs = new Codecs("Request");
const responseCodecs = new Codecs("Response");
const embeddedCodecs = new Codecs("");

/** Reads the part of the header that is the same for every API and version, known or not. */
export function decodeRequestHeader(frame: Buffer): RequestHeader {
  const reader = new Reader(frame, 0);
  return {
    apiKey: reader.int16("RequestHeader.apiKey"),
    apiVersion: reader.int16("RequestHeader.apiVersion"),
    correlationId: reader.int32("RequestHeader.correlationId"),
    clientId: reader.string("RequestHeader.clientId", true),
  };
}

/** Returns the body of a request, given its whole frame. */
export function decodeRequest<A extends Api>(api: A, version: number, frame: Buffer): RequestOf<A> {
  if (!hasVersion(api, version)) throw new MalformedMessage("RequestHeader.apiVersion", unknownVersion(api, version));
  const reader = new Reader(frame, MAX_REQUEST_ELEMENTS);
  reader.skip("RequestHeader", 8);
  reader.skip("RequestHeader.clientId", Math.max(0, reader.int16("RequestHeader.clientId")));
  reader.compact = isFlexible(api, version);
  if (reader.compact) reader.taggedFields("RequestHeader");
  return requestCodecs.of<A["request"]>(api, api.request, version).read(reader);
}

export function encodeResponse<A extends Api>(
  api: A,
  version: number,
  correlationId: number,
  body: ResponseInit<A>,
): Buffer[] {
  const writer = frameWriter();
  writer.int32(correlationId);
  writer.compact = isFlexible(api, version);
  if (hasResponseHeaderTags(api, version)) writer.varint(0);
  responseCodecs.of<A["response"]>(api, api.response, version).write(writer, body);
  return writer.toFrame();
}

export function encodeRequest<A extends Api>(
  api: A,
  version: number,
  { correlationId, clientId }: Pick<RequestHeader, "correlationId" | "clientId">,
  body: RequestInit<A>,
): Buffer[] {
  const writer = frameWriter();
  writer.int16(api.key);
  writer.int16(version);
  writer.int32(correlationId);
  writer.string(clientId, "RequestHeader.clientId");
  writer.compact = isFlexible(api, version);
  if (writer.compact) writer.varint(0);
  requestCodecs.of<A["request"]>(api, api.request, version).write(writer, body);
  return writer.toFrame();
}

/** Returns the body of a response, given its whole frame, whose first four bytes are the correlation id. */
export function decodeResponse<A extends Api>(api: A, version: number, frame: Buffer): ResponseOf<A> {
  const sentVersion = isRefusedApiVersions(api, frame) ? 0 : version;
  const reader = new Reader(frame, MAX_RESPONSE_ELEMENTS);
  reader.skip("ResponseHeader.correlationId", 4);
  reader.compact = isFlexible(api, sentVersion);
  if (hasResponseHeaderTags(api, sentVersion)) reader.taggedFields("ResponseHeader");
  return responseCodecs.of<A["response"]>(api, api.response, sentVersion).read(reader);
}

/** A version newer than the declaration is read as the newest declared, since later versions only add at the end. */
export function decodeEmbedded<F extends Fields>(message: Embedded<F>, bytes: Buffer): ValueOf<F> {
  const reader = new Reader(bytes, MAX_REQUEST_ELEMENTS);
  const field = `${message.name}.version`;
  const version = Math.min(reader.int16(field), message.maxVersion);
  if (!hasVersion(message, version)) throw new MalformedMessage(field, unknownVersion(message, version));
  reader.compact = isFlexible(message, version);
  return embeddedCodecs.of(message, message.fields, version).read(reader);
}

function frameWriter(): Writer {
  const writer = new Writer();
  writer.int32(0); // The size, once it is known.
  return writer;
}

// KIP-511: a client must be able to read an ApiVersions response before it knows which versions the broker has. So its
// header never has tags, and a broker that does not know the version asked for answers in version 0.
function hasResponseHeaderTags(api: Api, version: number): boolean {
  return api.key !== ApiVersions.key && isFlexible(api, version);
}

function isRefusedApiVersions(api: Api, frame: Buffer): boolean {
  return api.key === ApiVersions.key && frame.length >= 6 && frame.readInt16BE(4) === ErrorCode.UNSUPPORTED_VERSION;
}
