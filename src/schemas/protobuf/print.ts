// A descriptor as a .proto file, for the clients that ask for text. It has all that decides the encoding.
import { isFieldSet } from "@bufbuild/protobuf";
import {
  type DescriptorProto,
  Edition,
  type EnumDescriptorProto,
  type FeatureSet,
  FeatureSetSchema,
  type FieldDescriptorProto,
  FieldDescriptorProtoSchema,
  FieldOptionsSchema,
  type FileDescriptorProto,
  FieldDescriptorProto_Label as Label,
  FieldDescriptorProto_Type as Type,
} from "@bufbuild/protobuf/wkt";
import { entryNameOf } from "./from-text.ts";

const block = (head: string, lines: string[]): string[] => [`${head} {`, ...lines.map((line) => `  ${line}`), "}"];
const typeOf = ({ type, typeName }: FieldDescriptorProto): string => typeName || Type[type].toLowerCase();
const byNumber = (a: { number: number }, b: { number: number }): number => a.number - b.number;

/** `isSorted` puts imports, fields, enums and the entries of maps in one order. Never messages, as records name theirs by position. */
export function printProto(file: FileDescriptorProto, isSorted = false): string {
  const syntax = file.syntax || "proto2";
  const sorted = <T>(list: T[], order?: (a: T, b: T) => number): T[] => (isSorted ? list.toSorted(order) : list);

  function printEnums(enums: EnumDescriptorProto[]): string[] {
    return sorted(enums, (a, b) => (a.name < b.name ? -1 : 1)).flatMap(({ name, value, options }) =>
      block(`enum ${name}`, [
        ...optionLines(options?.features, options?.allowAlias && "allow_alias"),
        ...value.map((each) => `${each.name} = ${each.number};`),
      ]),
    );
  }

  function printMessage(message: DescriptorProto, head = `message ${message.name}`): string[] {
    // `map<K, V>` puts its entry after the declared messages, so an entry that stands before one is spelt out.
    const lastDeclared = isSorted ? -1 : message.nestedType.findLastIndex(({ options }) => !options?.mapEntry);
    const entries = new Map(message.nestedType.slice(lastDeclared + 1).map((entry) => [entry.name, entry]));
    const nested = new Map(message.nestedType.map((type) => [type.name, type]));
    function printField(field: FieldDescriptorProto, label: string): string[] {
      const inner = nested.get(field.typeName.slice(field.typeName.lastIndexOf(".") + 1));
      const isGroup = field.type === Type.GROUP;
      const isMap = inner?.options?.mapEntry && inner === entries.get(entryNameOf(field.name));
      if (inner && (isGroup || isMap)) nested.delete(inner.name);
      if (inner && isGroup) return printMessage(inner, `${label}group ${inner.name} = ${field.number}`);
      const type = isMap ? `map<${inner.field.map(typeOf).join(", ")}>` : label + typeOf(field);
      return [`${type} ${field.name} = ${field.number}${fieldOptions(field)};`];
    }
    const oneofs = new Map<number, string[]>();
    const fields = sorted(message.field, byNumber).flatMap((field) => {
      if (field.proto3Optional || !isFieldSet(field, FieldDescriptorProtoSchema.field.oneofIndex)) {
        const isPlain = field.label === Label.OPTIONAL && syntax !== "proto2" && !field.proto3Optional;
        return printField(field, isPlain ? "" : `${Label[field.label].toLowerCase()} `);
      }
      const members = oneofs.get(field.oneofIndex) ?? [];
      oneofs.set(field.oneofIndex, members);
      for (const line of printField(field, "")) members.push(line);
      return [];
    });
    // Each group and map takes a position where its field stands, so what comes before them goes above the fields.
    const firstInline = message.nestedType.findIndex(({ name }) => !nested.has(name));
    const above = isSorted ? 0 : Math.max(firstInline, 0);
    const others = [...nested.values()].map((type) => printMessage(type));
    return block(head, [
      ...optionLines(message.options?.features, message.options?.mapEntry && "map_entry"),
      ...others.slice(0, above).flat(),
      ...fields,
      ...[...oneofs].flatMap(([index, members]) => block(`oneof ${message.oneofDecl[index]?.name}`, members)),
      ...others.slice(above).flat(),
      ...printEnums(message.enumType),
    ]);
  }

  const publicImports = new Set(file.publicDependency);
  return [
    syntax === "editions"
      ? `edition = "${Edition[file.edition].replace("EDITION_", "")}";`
      : `syntax = ${JSON.stringify(syntax)};`,
    ...(file.package ? [`package ${file.package};`] : []),
    ...sorted(
      file.dependency.map((name, at) => `import ${publicImports.has(at) ? "public " : ""}${JSON.stringify(name)};`),
    ),
    ...optionLines(file.options?.features),
    ...file.messageType.flatMap((message) => printMessage(message)),
    ...printEnums(file.enumType),
    "",
  ].join("\n");
}

const optionLines = (features: FeatureSet | undefined, flag?: string | false): string[] =>
  [...(flag ? [`${flag} = true`] : []), ...featureOptions(features)].map((option) => `option ${option};`);

function featureOptions(features: FeatureSet | undefined): string[] {
  return FeatureSetSchema.fields.flatMap((field) => {
    const value = features?.[field.localName as keyof FeatureSet];
    return value ? `features.${field.name} = ${field.enum?.value[value as number]?.name}` : [];
  });
}

function fieldOptions(field: FieldDescriptorProto): string {
  const { options, defaultValue, type } = field;
  const given = featureOptions(options?.features);
  if (options && isFieldSet(options, FieldOptionsSchema.field.packed)) given.push(`packed = ${options.packed}`);
  if (isFieldSet(field, FieldDescriptorProtoSchema.field.defaultValue)) {
    const isBare = type !== Type.STRING && type !== Type.BYTES && /^[\w.+-]+$/.test(defaultValue);
    given.push(`default = ${isBare ? defaultValue : JSON.stringify(defaultValue)}`);
  }
  return given.length > 0 ? ` [${given.join(", ")}]` : "";
}
