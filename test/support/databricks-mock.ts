import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { listenOnLoopback } from "./loopback.ts";

type Answer = [status: number, body?: object | string];

const API = "/api/2.1/unity-catalog";
export const failure = (status: number, error_code: string, message = "No."): Answer => [
  status,
  { error_code, message },
];

/**
 * A MOCK of a Databricks workspace with the catalog `shop`, written from its documents. It has no Delta API.
 * `faults` answers in its place, by "METHOD /path", after doing the work if the key starts with "after ".
 */
export async function databricksMock() {
  const tables = new Map<string, Record<string, unknown>>();
  const schemas = new Set<string>();
  const faults = new Map<string, Answer>();
  const calls: { route: string; body; authorization: string }[] = [];
  const keys = { aws_temp_credentials: { access_key_id: "id", secret_access_key: "hunter2" }, expiration_time: 7 };
  const to = (route: string) => calls.filter((call) => call.route.endsWith(route));

  function answer(route: string, body): Answer {
    const [, collection, name] = /^GET \/api\/2\.1\/unity-catalog\/(\w+)\/([^/]+)$/.exec(route) ?? [];
    if (collection === "catalogs") return name === "shop" ? [200, {}] : failure(404, "CATALOG_DOES_NOT_EXIST");
    if (collection === "schemas") return schemas.has(name) ? [200, {}] : failure(404, "SCHEMA_DOES_NOT_EXIST");
    if (collection === "tables")
      return tables.has(name) ? [200, tables.get(name)] : failure(404, "TABLE_DOES_NOT_EXIST");
    switch (route) {
      case "POST /oidc/v1/token":
        return [200, { access_token: `token${to("/token").length}`, expires_in: 3600 }];
      case "POST /api/2.0/unity-catalog/temporary-table-credentials":
      case "POST /api/2.0/unity-catalog/temporary-path-credentials":
        return [200, keys];
      case "POST /api/2.0/sql/statements":
        return [200, { status: { state: "SUCCEEDED" } }];
      case `POST ${API}/schemas`:
        schemas.add(`${body.catalog_name}.${body.name}`);
        return [200, body];
      case `POST ${API}/tables`: {
        const entry = { ...body, table_id: randomUUID() };
        tables.set(`${body.catalog_name}.${body.schema_name}.${body.name}`, entry);
        return [200, entry];
      }
      default:
        return failure(404, "ENDPOINT_NOT_FOUND");
    }
  }

  async function serve(request, reply) {
    const [route, sent] = [`${request.method} ${request.url}`, await text(request)];
    const body = sent.startsWith("{") ? JSON.parse(sent) : sent;
    calls.push({ route, body, authorization: request.headers.authorization });
    const given = faults.get(route) ?? answer(route, body);
    const [status, json] = faults.get(`after ${route}`) ?? given;
    reply.writeHead(status).end(typeof json === "string" ? json : JSON.stringify(json));
  }

  const server = createServer((request, reply) => void serve(request, reply));
  return { url: `http://127.0.0.1:${await listenOnLoopback(server)}`, tables, faults, calls, to };
}
