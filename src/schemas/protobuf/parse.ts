import { clone, create, createFileRegistry, type DescFile, fromBinary } from "@bufbuild/protobuf";
import { type FileDescriptorProto, FileDescriptorProtoSchema, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { messageOf } from "../../base/errors.ts";
import { InvalidSchema, MAX_REFERENCES, type Referenced } from "../schema.ts";
import { builtIn } from "./built-in.ts";
import { checkCost } from "./cost.ts";
import { fromText } from "./from-text.ts";
import { link, type Symbols } from "./link.ts";
import { countMapsAbove, type ProtobufSchema } from "./message-path.ts";
import { TextBudget, tokensOf } from "./tokens.ts";

/** The name that Confluent's clients give to the file that is asked for. */
const ROOT = "default";

/** A FileDescriptorProto in base64, as the clients built on librdkafka send. No .proto file is all such characters. */
export const isSerialized = (schema: string): boolean => /^[A-Za-z0-9+/]+={0,2}$/.test(schema);

export function parseProtobuf(schema: string, referenced: Referenced): ProtobufSchema {
  /** Each after its imports. */
  const files = new Map<string, FileDescriptorProto>();
  const begun = new Set<string>();
  const symbols: Symbols = new Map();
  const budget = new TextBudget();
  function load(name: string, source = referenced.get(name) ?? builtIn(name)): void {
    if (source === undefined) throw new InvalidSchema(`The import ${name} is not among its references.`);
    if (begun.add(name).size > 2 * MAX_REFERENCES) throw new InvalidSchema("It imports too many files.");
    const proto = typeof source === "string" ? descriptorOf(source, budget) : clone(FileDescriptorProtoSchema, source);
    proto.name = name;
    for (const other of proto.dependency) {
      if (!begun.has(other)) load(other);
      else if (!files.has(other)) throw new InvalidSchema(`The file ${other} imports itself, directly or not.`);
    }
    link(proto, symbols);
    files.set(name, proto);
  }
  try {
    load(ROOT, schema);
    const registry = createFileRegistry(create(FileDescriptorSetSchema, { file: [...files.values()] }));
    const mapsAbove = countMapsAbove(isSerialized(schema) ? [] : tokensOf(schema));
    return { file: registry.getFile(ROOT) as DescFile, mapsAbove };
  } catch (cause) {
    throw cause instanceof InvalidSchema
      ? cause
      : new InvalidSchema(`It is not valid Protobuf: ${messageOf(cause)}`, { cause });
  }
}

function descriptorOf(schema: string, budget: TextBudget): FileDescriptorProto {
  if (!isSerialized(schema)) return fromText(schema, budget).proto;
  const bytes = Buffer.from(schema, "base64");
  checkCost(FileDescriptorProtoSchema, bytes);
  return fromBinary(FileDescriptorProtoSchema, bytes);
}
