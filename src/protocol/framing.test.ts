import { describe, expect, test } from "vitest";
import { frameOf, HEADER } from "../../test/interop/protocol/declarations.ts";
import { ConsumerProtocolSubscription, encodeEmbedded } from "../../test/support/embedded-messages.ts";
import { MIB } from "../base/units.ts";
import { ErrorCode } from "./error-codes.ts";
import {
  decodeEmbedded,
  decodeRequest,
  decodeRequestHeader,
  decodeResponse,
  encodeRequest,
  encodeResponse,
} from "./framing.ts";
import { MAX_REQUEST_ELEMENTS } from "./limits.ts";
import { MalformedMessage } from "./malformed-message.ts";
import { ApiVersions } from "./messages/api-versions.ts";
import { CreateTopics } from "./messages/create-topics.ts";
import { DeleteGroups } from "./messages/delete-groups.ts";
import { Fetch } from "./messages/fetch.ts";
import { Heartbeat } from "./messages/heartbeat.ts";
import { JoinGroup } from "./messages/join-group.ts";
import { ListOffsets } from "./messages/list-offsets.ts";
import { Metadata } from "./messages/metadata.ts";
import { Produce } from "./messages/produce.ts";
import { Writer } from "./writer.ts";

const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");
const request = (api, version, body) => frameOf(encodeRequest(api, version, HEADER, body));
const echoResponse = (api, version, body) =>
  decodeResponse(api, version, frameOf(encodeResponse(api, version, 1, body)));
/** A request header with a null client id, up to its tagged fields. */
const HEAD = "0000 0000 00000001 ffff";

function varint(value) {
  const writer = new Writer();
  writer.varint(value);
  return writer.toBuffer();
}

describe("headers", () => {
  test("a request header is read for an unknown API, with a null client id", () => {
    const header = { apiKey: 999, apiVersion: 77, correlationId: -2, clientId: null };
    expect(decodeRequestHeader(hex("03e7 004d fffffffe ffff"))).toEqual(header);
  });

  test("the client id keeps its two-byte length in flexible versions", () => {
    expect(decodeRequestHeader(request(Heartbeat, 4, {}))).toEqual({ apiKey: 12, apiVersion: 4, ...HEADER });
  });

  test("a short header is malformed", () => {
    expect(() => decodeRequestHeader(hex("0003 0001 0000"))).toThrow(MalformedMessage);
  });

  test("an undeclared version is the peer's fault on read, and ours on write", () => {
    expect(() => decodeRequest(Fetch, 3, hex(HEAD))).toThrow(MalformedMessage);
    expect(() => encodeResponse(Fetch, 19, 1, {})).toThrow("The version is 19, but Fetch has versions 4 to 18");
  });

  test("an ApiVersions response has no tags in its header", () => {
    expect(frameOf(encodeResponse(ApiVersions, 3, 9, { errorCode: 1 }))).toEqual(hex("00000009 0001 01 00000000 00"));
  });

  test("a refusal of ApiVersions is read as version 0", () => {
    const body = { errorCode: ErrorCode.UNSUPPORTED_VERSION, apiKeys: [{ apiKey: 18, minVersion: 0, maxVersion: 2 }] };
    expect(decodeResponse(ApiVersions, 4, frameOf(encodeResponse(ApiVersions, 0, 1, body)))).toMatchObject(body);
  });
});

describe("values", () => {
  test.each([
    [2 ** 63, "7fffffffffffffff", 2 ** 63],
    [Infinity, "7fffffffffffffff", 2 ** 63],
    [-1e30, "8000000000000000", -(2 ** 63)],
    [-1, "ffffffffffffffff", -1],
    [-1.5, "ffffffffffffffff", -1],
    [2 ** 31, "0000000080000000", 2 ** 31],
    [Number.MAX_SAFE_INTEGER, "001fffffffffffff", Number.MAX_SAFE_INTEGER],
  ])("the int64 %d is written as %s", (timestamp, bytes, read) => {
    const frame = request(ListOffsets, 1, { topics: [{ partitions: [{ timestamp }] }] });
    expect(frame.subarray(-8)).toEqual(hex(bytes));
    expect(decodeRequest(ListOffsets, 1, frame).topics[0].partitions[0].timestamp).toBe(read);
  });

  test("a field that the version lacks is dropped", () => {
    expect(request(Heartbeat, 2, { groupInstanceId: "a" })).toEqual(request(Heartbeat, 2, {}));
  });

  test("null is written as empty where the version has no null", () => {
    expect(echoResponse(JoinGroup, 6, { protocolName: null }).protocolName).toBe("");
    expect(echoResponse(JoinGroup, 7, { protocolName: null }).protocolName).toBeNull();
  });

  test("decoded defaults are not shared", () => {
    const frame = request(Fetch, 4, {});
    decodeRequest(Fetch, 4, frame).forgottenTopicsData.push(null);
    expect(decodeRequest(Fetch, 4, frame).forgottenTopicsData).toEqual([]);
  });

  test("a value that does not fit is not written", () => {
    expect(() => request(Heartbeat, 0, { generationId: 2 ** 31 })).toThrow(RangeError);
    expect(() => request(Fetch, 13, { topics: [{ topicId: "!".repeat(22) }] })).toThrow("topicId is not a uuid");
  });

  test("unknown tags and trailing bytes are skipped", () => {
    const frame = hex(`${HEAD} 01 05 02 aabb   0267 00000003 026d 00   02 07 00 ff01 01 cc   dddd`);
    expect(decodeRequest(Heartbeat, 4, frame)).toEqual({
      groupId: "g",
      generationId: 3,
      memberId: "m",
      groupInstanceId: null,
    });
  });

  test("a newer embedded message is read as the newest known", () => {
    const known = encodeEmbedded(ConsumerProtocolSubscription, 3, { topics: ["a"], rackId: "r" });
    const newer = Buffer.concat([hex("0009"), known.subarray(2), hex("0102")]);
    expect(decodeEmbedded(ConsumerProtocolSubscription, newer)).toMatchObject({ topics: ["a"], rackId: "r" });
    expect(() => decodeEmbedded(ConsumerProtocolSubscription, hex("ffff 00000000"))).toThrow(MalformedMessage);
  });
});

describe("records", () => {
  const fetched = (records) => ({ responses: [{ partitions: [{ records }] }] });
  const recordsOf = (body) => echoResponse(Fetch, 12, body).responses[0].partitions[0].records;

  test("large pieces are shared and small ones coalesced", () => {
    const large = Buffer.alloc(4096, 1);
    const batches = [Buffer.from("ab"), Buffer.from("cd"), large, large, Buffer.from("ef")];
    const pieces = encodeResponse(Fetch, 12, 1, fetched(batches));
    expect(pieces.map((piece) => piece === large)).toEqual([false, true, true, false]);
    expect(recordsOf(fetched(batches))).toEqual(Buffer.concat(batches));
  });

  test("are empty, not null, when left out", () => {
    expect(recordsOf(fetched(undefined))).toEqual(Buffer.alloc(0));
  });

  test("decode as a view of the frame", () => {
    const frame = request(Produce, 7, { topicData: [{ partitionData: [{ records: hex("0102") }] }] });
    const { records } = decodeRequest(Produce, 7, frame).topicData[0].partitionData[0];
    frame.fill(9);
    expect(records).toEqual(hex("0909"));
  });
});

describe("long strings", () => {
  const heartbeatFrom = (groupId) =>
    Buffer.concat([hex(`${HEAD} 00`), varint(groupId.length + 1), groupId, hex("00000000 01 00 00")]);

  test("32,767 bytes are the most that is read", () => {
    expect(decodeRequest(Heartbeat, 4, heartbeatFrom(Buffer.alloc(32_767, "a"))).groupId).toHaveLength(32_767);
    expect(() => decodeRequest(Heartbeat, 4, heartbeatFrom(Buffer.alloc(32_768, "a")))).toThrow("groupId is longer");
  });

  test("invalid UTF-8 counts as what it grows to", () => {
    const { groupId } = decodeRequest(Heartbeat, 4, heartbeatFrom(Buffer.alloc(10_922, 0xff)));
    expect(echoResponse(DeleteGroups, 0, { results: [{ groupId }] }).results[0].groupId).toBe(groupId);
    expect(() => decodeRequest(Heartbeat, 4, heartbeatFrom(Buffer.alloc(10_923, 0xff)))).toThrow("groupId is longer");
  });

  test.each([4, 5])("in version %d, a long name is not written and a long error message is cut", (version) => {
    const long = "€".repeat(11_000);
    expect(() => encodeResponse(CreateTopics, version, 1, { topics: [{ name: long }] })).toThrow(
      "topics.name is longer",
    );
    const [topic] = echoResponse(CreateTopics, version, { topics: [{ errorMessage: long }] }).topics;
    expect(topic.errorMessage).toBe("€".repeat(10_922));
  });
});

describe("bad bytes", () => {
  test.each([
    [Metadata, 1, "7fffffff", "MetadataRequest.topics claims 2147483647 elements, but 0 bytes remain"],
    [Metadata, 0, "ffffffff", "MetadataRequest.topics may not be null"],
    [Metadata, 1, "00000001 0005 61", "MetadataRequest.topics.name needs 5 bytes, but 1 remain"],
    [Metadata, 9, "00 ffffffffff01", "MetadataRequest.topics has a varint of more than 5 bytes"],
    [Metadata, 9, "00 ffffffff7f", "MetadataRequest.topics claims 34359738366 elements, but 0 bytes remain"],
  ])("are named by field: case %#", (api, version, body, message) => {
    expect(() => decodeRequest(api, version, hex(HEAD + body))).toThrow(message);
  });

  test("a tagged field cannot read past its size", () => {
    const frame = Buffer.concat([request(Fetch, 12, {}).subarray(0, -1), hex("01 00 02 04616263")]);
    expect(() => decodeRequest(Fetch, 12, frame)).toThrow("FetchRequest.clusterId needs 3 bytes, but 1 remain");
  });

  test("100 MiB of empty structs or tags are refused at their count", () => {
    const frame = Buffer.alloc(100 * MIB);
    hex(`${HEAD} 03000000`).copy(frame);
    expect(() => decodeRequest(Metadata, 1, frame)).toThrow("MetadataRequest.topics takes the message past the limit");
    Buffer.concat([hex(HEAD), varint(40 * MIB)]).copy(frame);
    expect(() => decodeRequest(Metadata, 9, frame)).toThrow("RequestHeader takes the message past the limit");
  });

  test("the limit counts all arrays together", () => {
    const partitions = Array.from({ length: MAX_REQUEST_ELEMENTS / 10 - 1 }, () => 0);
    const forgotten = Array.from({ length: 10 }, () => ({ partitions }));
    const decode = (topics) => decodeRequest(Fetch, 7, request(Fetch, 7, { topics, forgottenTopicsData: forgotten }));
    expect(decode([]).forgottenTopicsData).toHaveLength(10);
    expect(() => decode([{}])).toThrow(`limit of ${MAX_REQUEST_ELEMENTS} elements`);
  });
});
