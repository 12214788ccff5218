// The shape in which the registry answers with a schema.
import type { KnownSchema } from "../../schemas/identity.ts";
import type { Registry } from "../../schemas/registry.ts";
import type { Version } from "../../schemas/state.ts";

import type { Call } from "./requests.ts";

interface SchemaReply {
  readonly schemaType: string | undefined;
  readonly references: KnownSchema["references"] | undefined;
  readonly schema: string;
}

/** Like Confluent's, it leaves out the type AVRO and an empty list of references. */
export const textReply = ({ schemaType, references, schema }: KnownSchema): SchemaReply => ({
  schemaType: schemaType === "AVRO" ? undefined : schemaType,
  references: references.length > 0 ? references : undefined,
  schema,
});

/** In the format that is asked for. */
export async function schemaReply(call: Call, registry: Registry, known: KnownSchema): Promise<SchemaReply> {
  const parsed = call.req.query("format") === "serialized" ? await registry.parse(known) : undefined;
  if (parsed?.schemaType !== "PROTOBUF") return textReply(known);
  const { serialize } = await import("../../schemas/protobuf/forms.ts");
  return { ...textReply(known), schema: known.serialized ?? serialize(parsed.file) };
}

export async function versionReply(
  call: Call,
  registry: Registry,
  found: Version,
): Promise<SchemaReply & Omit<Version, "isDeleted">> {
  const { subject, version, id } = found;
  return { subject, version, id, ...(await schemaReply(call, registry, registry.schemaOf(found))) };
}
