// A Protobuf record names its message by position, and clients differ on whether the entry type of a `map` has one.
import type { DescFile, DescMessage } from "@bufbuild/protobuf";
import { AvroReader } from "../avro/reader.ts";
import { InvalidRecord, MAX_DEPTH } from "../schema.ts";

export interface ProtobufSchema {
  readonly file: DescFile;
  /** For text: how many `map` fields stand above each message in the one around it, by its name within the package. */
  readonly mapsAbove: ReadonlyMap<string, number>;
}

export function countMapsAbove(tokens: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  const scopes = [{ prefix: "", maps: 0 }];
  let declared: string | undefined;
  for (const [at, token] of tokens.entries()) {
    const scope = scopes.at(-1);
    if (!scope) break;
    if (token === "map" && tokens[at + 1] === "<") scope.maps++;
    if (token === "message" && tokens[at + 2] === "{") declared = tokens[at + 1];
    if (token === "group" && tokens[at + 2] === "=") declared = tokens[at + 1];
    if (token === "}") scopes.pop();
    if (token !== "{") continue;
    if (declared && scope.maps > 0) counts.set(scope.prefix + declared, scope.maps);
    scopes.push(declared ? { prefix: `${scope.prefix}${declared}.`, maps: 0 } : scope);
    declared = undefined;
  }
  return counts;
}

/**
 * A value begins with the path to its message, in Avro's integers. An empty one means the first. In text, Confluent's
 * Java client counts only the declared messages, while the clients that go by protoc count one for each `map` too.
 */
export function messageIn(
  { file, mapsAbove }: ProtobufSchema,
  afterHeader: Buffer,
): { message: DescMessage; payload: Buffer } {
  const reader = new AvroReader(afterHeader);
  const length = reader.count();
  if (length > MAX_DEPTH) throw new InvalidRecord("The path to its message is too long.");
  const nameOf = ({ typeName }: DescMessage): string => typeName.slice(file.proto.package.length).replace(/^\./, "");
  let asDeclared = file.messages[length === 0 ? 0 : reader.count()];
  let asCompiled = asDeclared;
  for (let step = 1; step < length; step++) {
    const index = reader.count();
    asDeclared = nestedAt(asDeclared, () => index);
    asCompiled = nestedAt(asCompiled, (nested) => index - (mapsAbove.get(nameOf(nested)) ?? 0));
  }
  const message = asDeclared ?? asCompiled;
  if (!message) throw new InvalidRecord("It names a message that its schema does not have.");
  if (asCompiled && asCompiled !== message) {
    throw new InvalidRecord(
      `It is a ${message.typeName} or a ${asCompiled.typeName}, as clients differ in how they number the messages below a map field. Declare its message at the top level of the file.`,
    );
  }
  return { message, payload: reader.bytes(reader.left) };
}

/** A descriptor's `nestedType` has the entry types of maps, which `nestedMessages` leaves out. */
const nestedAt = (outer: DescMessage | undefined, indexOf: (nested: DescMessage) => number): DescMessage | undefined =>
  outer?.nestedMessages.find((nested) => outer.proto.nestedType[indexOf(nested)] === nested.proto);
