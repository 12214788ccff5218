import * as z from "zod/mini";
import { ApiError } from "../base/api-error.ts";
import type { Audit } from "../base/audit.ts";
import { fullName, parseTableName } from "../base/table-name.ts";
import type { Api, Method } from "../catalog/api-client.ts";
import { CATALOG_API, COLLECTIONS } from "../catalog/entries.ts";
import { requireOutsideAdmin } from "../catalog/outside/outside-access.ts";
import type { OutsideTables } from "../catalog/outside/outside-tables.ts";
import { bodyOf, flag, newRoutes, type Routes } from "./routes.ts";

interface OutsideRouteParts {
  readonly api: Api;
  readonly tables: OutsideTables;
  readonly feederOf: (table: string) => Promise<string | undefined>;
  readonly audit: Audit;
}

/** The routes that are passed on. A name has no slash, so none of them leads to another. */
const PASSED_ON: readonly (readonly [Method[], string])[] = [
  ...Object.values(COLLECTIONS).flatMap((collection): [Method[], string][] => [
    [["GET", "POST"], collection],
    [["GET", "PATCH", "DELETE"], `${collection}/:name`],
  ]),
  [["GET", "PATCH"], "permissions/:type/:name"],
  [["GET"], "effective-permissions/:type/:name"],
  [["POST"], "temporary-table-credentials"],
  [["POST"], "temporary-path-credentials"],
];

/** Passes admins' requests on to the outside catalog, but drops only the tables that Korvet registered. */
export function outsideCatalogRoutes({ api, tables, feederOf, audit }: OutsideRouteParts): Routes {
  const routes = newRoutes();

  async function dropTable(text: string): Promise<object> {
    const name = parseTableName(text);
    const fix = await feederOf(fullName(name));
    if (fix) throw new ApiError("FAILED_PRECONDITION", `The table ${fullName(name)} is still being written.`, fix);
    await tables.drop(name);
    return {};
  }

  for (const [methods, route] of PASSED_ON) {
    routes.on(methods, `${CATALOG_API}/${route}`, async (context) => {
      const { caller } = context.var;
      requireOutsideAdmin(caller);
      const method = context.req.method as Method;
      const { search } = new URL(context.req.url);
      const names: Record<string, string> = context.req.param();
      if (Object.values(names).some((name) => /[/\\]|^\.+$/.test(name))) {
        throw new ApiError("INVALID_ARGUMENT", "A name in the catalog has no slash.", "Check the name.");
      }
      const path = route.replace(/:(\w+)/g, (_, key: string) => encodeURIComponent(names[key] ?? ""));
      const isDrop = method === "DELETE";
      if (isDrop && flag(context, "force") && route !== "tables/:name") {
        const problem = "Korvet does not drop by force in an outside catalog, as others' tables could go too.";
        throw new ApiError("FAILED_PRECONDITION", problem, "Empty it first, or drop it in that catalog.");
      }
      const body = method === "POST" || method === "PATCH" ? await bodyOf(context, z.looseObject({})) : undefined;
      const reply = await (isDrop && route === "tables/:name"
        ? dropTable(names.name ?? "")
        : api.call<object>(method, `${CATALOG_API}/${path}${isDrop ? "" : search}`, body));
      if (method !== "GET") {
        const action = route.startsWith("temporary-") ? "credentials.vend" : "catalog.change";
        const about = body?.changes ?? body?.table_id ?? body?.url ?? body?.name;
        const detail = [method, about && JSON.stringify(about)].filter(Boolean).join(" ");
        audit({ action, outcome: "allowed", user: caller.name, resource: path, detail });
      }
      return context.json(reply);
    });
  }
  return routes;
}
