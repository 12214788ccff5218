import * as z from "zod/mini";
import { failure, nothing } from "../shapes/parts.ts";
import { OPERATIONS, type Operation } from "./operations.ts";

const JSON_TYPE = "application/json";

/** The OpenAPI description of /api/v1. */
export function openApi(version: string): object {
  const paths: Record<string, object> = {};
  for (const [tag, operations] of Object.entries(OPERATIONS)) {
    for (const [route, operation] of Object.entries(operations)) {
      const [method = "", pattern = ""] = route.split(" ");
      const path = `/api/v1${pattern.replace(/:(\w+)/g, "{$1}")}`;
      paths[path] = { ...paths[path], [method.toLowerCase()]: { tags: [tag], ...described(pattern, operation) } };
    }
  }
  return {
    openapi: "3.1.0",
    info: { title: "Korvet admin API", version, license: { name: "Apache-2.0", identifier: "Apache-2.0" } },
    servers: [{ url: "/" }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      responses: {
        Failure: { description: "The cause and the fix.", content: { [JSON_TYPE]: { schema: schemaOf(failure) } } },
      },
    },
  };
}

function described(pattern: string, { id, summary, query, body, reply = nothing }: Operation): object {
  const inPath = [...pattern.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: name === "partition" || name === "offset" ? "integer" : "string" },
  }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, type]) => ({
    name,
    in: "query",
    schema: schemaOf(type),
  }));
  const parameters = [...inPath, ...inQuery];
  const content = typeof reply === "string" ? { [reply]: {} } : { [JSON_TYPE]: { schema: schemaOf(reply) } };
  return {
    operationId: id,
    summary,
    ...(parameters.length > 0 && { parameters }),
    ...(body && { requestBody: { required: true, content: { [JSON_TYPE]: { schema: schemaOf(body, "input") } } } }),
    responses: { 200: { description: "Done.", content }, default: { $ref: "#/components/responses/Failure" } },
  };
}

function schemaOf(type: z.core.$ZodType, io: "input" | "output" = "output"): object {
  const { $schema: _, ...schema } = z.toJSONSchema(type, {
    io,
    // zod gives every integer the limits of a double.
    override({ jsonSchema }) {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return schema;
}
