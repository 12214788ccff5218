// The one walk over a value in Avro's binary encoding, which turns it into JSON.
import { isUtf8 } from "node:buffer";
import type { JsonOutput } from "../json-writer.ts";
import { InvalidRecord } from "../schema.ts";
import { AvroReader } from "./reader.ts";
import type { AvroType, Union } from "./types.ts";

/** What differs between the uses of that JSON. A `Place` is what the writer knows of where a value goes. */
export interface AvroWriter<Place> {
  readonly out: JsonOutput;
  integer(value: bigint, type: AvroType): void;
  float(value: number, isSingle: boolean, place: Place | undefined): void;
  bytes(value: Buffer, type: AvroType): void;
  /** If the branch's value is to be the one member of an object: that member's name and place. */
  member?(union: Union, branch: AvroType, place: Place | undefined): Member<Place> | undefined;
  /** Without it, a field keeps its name. */
  field?(place: Place | undefined, index: number): Member<Place> | undefined;
  element?(place: Place | undefined): Place | undefined;
}

interface Member<Place> {
  readonly name: string;
  readonly type?: Place;
}

/** Throws InvalidRecord. */
export function walkAvro<Place>(root: AvroType, payload: Buffer, writer: AvroWriter<Place>, rootPlace?: Place): void {
  const [reader, { out }] = [new AvroReader(payload), writer];
  function walk(type: AvroType, place: Place | undefined): void {
    switch (type.kind) {
      case "null":
        return out.raw("null");
      case "boolean":
        return out.raw(pick(["false", "true"], reader.bytes(1).readUInt8()));
      case "int":
      case "long":
        return writer.integer(reader.long(), type);
      case "float":
        return writer.float(reader.bytes(4).readFloatLE(), true, place);
      case "double":
        return writer.float(reader.bytes(8).readDoubleLE(), false, place);
      case "string":
        return out.string(textOf(reader.bytes()));
      case "bytes":
        // Confluent's serializers give no length to bytes that are the whole value.
        return writer.bytes(reader.bytes(type === root ? reader.left : undefined), type);
      case "fixed":
        return writer.bytes(reader.bytes(type.size), type);
      case "enum":
        return out.string(pick(type.symbols, reader.count()));
      case "union": {
        const branch = pick(type.branches, reader.count());
        const member = writer.member?.(type, branch, place);
        if (!member) return walk(branch, place);
        return out.nest("{}", (next) => {
          next(member.name);
          walk(branch, member.type);
        });
      }
      case "record":
        return out.nest("{}", (next) => {
          for (const [index, field] of type.fields.entries()) {
            const member = writer.field?.(place, index);
            next(member?.name ?? field.name);
            walk(field.type, member?.type);
          }
        });
      case "array":
      case "map":
        return out.nest(type.kind === "map" ? "{}" : "[]", (next) => {
          for (let left = reader.block(); left > 0; left = left - 1 || reader.block()) {
            next(type.kind === "map" ? textOf(reader.bytes()) : undefined);
            walk(type.kind === "map" ? type.values : type.items, writer.element?.(place));
          }
        });
    }
  }
  walk(root, rootPlace);
  if (reader.left > 0) throw new InvalidRecord(`It goes on for ${reader.left} bytes after its value.`);
}

function pick<T>(choices: readonly T[], index: number): T {
  const choice = choices[index];
  if (choice === undefined) throw new InvalidRecord(`It holds choice ${index} where its schema has ${choices.length}.`);
  return choice;
}

function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new InvalidRecord("It holds a string that is not UTF-8.");
  return bytes.toString();
}
