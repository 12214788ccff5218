import type { Context } from "hono";
import type * as z from "zod/mini";
import { UserError } from "../../base/user-error.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import { update } from "../../catalog/changes.ts";
import { create } from "../../catalog/creation.ts";
import { drop, type FeederOf } from "../../catalog/drops.ts";
import { CATALOG_API, COLLECTIONS, listFieldOf } from "../../catalog/entries.ts";
import { named } from "../../catalog/names.ts";
import type { EntryType, Securable } from "../../catalog/privileges.ts";
import { entryChanges, NEW_ENTRIES, type NewEntries } from "../../catalog/requests.ts";
import type { Session } from "../../catalog/session.ts";
import { entryOf, visible } from "../../catalog/views.ts";
import { type ApiEnv, bodyOf, flag, newRoutes, type Routes } from "../routes.ts";

const MAX_PAGE_LENGTH = 1000;

const SCHEMAS: { [Type in EntryType]: z.ZodMiniType<NewEntries[Type]> } = NEW_ENTRIES;

/** Create, list, get, update and delete, for one type of entry. */
export function entryRoutes<Type extends EntryType>(type: Type, catalog: Catalog, feederOf: FeederOf): Routes {
  const base = `${CATALOG_API}/${COLLECTIONS[type]}`;
  const sessionOf = (context: Context<ApiEnv>): Session => catalog.sessionOf(context.var.caller);
  const nameIn = (context: Context): Securable<Type> => named(type, context.req.param("name") ?? "");
  const routes = newRoutes();

  routes.post(base, async (context) => {
    const [request, session] = [await bodyOf(context, SCHEMAS[type]), sessionOf(context)];
    return context.json<object>(entryOf(session, type, await create(session, type, request)));
  });

  routes.get(base, (context) => {
    const session = sessionOf(context);
    const { page_token: after = "", max_results, catalog_name = "", schema_name = "" } = context.req.query();
    const parent = parentOf(type, catalog_name, schema_name);
    const length = pageLength(max_results);
    const found = visible(session, type, parent, after, length + 1);
    const page = found.slice(0, length);
    return context.json({
      [listFieldOf(type)]: page.map((record): object => entryOf(session, type, record)),
      next_page_token: found.length > length ? page.at(-1)?.name : undefined,
    });
  });

  routes.get(`${base}/:name`, (context) => {
    const session = sessionOf(context);
    return context.json<object>(entryOf(session, type, session.rights.see(nameIn(context))));
  });

  routes.patch(`${base}/:name`, async (context) => {
    const [on, changes] = [nameIn(context), await bodyOf(context, entryChanges)];
    const entry: object = await sessionOf(context).change(async (session) =>
      entryOf(session, type, await update(session, on, changes)),
    );
    return context.json(entry);
  });

  routes.delete(`${base}/:name`, async (context) => {
    await drop(sessionOf(context), nameIn(context), flag(context, "force"), feederOf);
    return context.json({});
  });
  return routes;
}

function parentOf(type: EntryType, catalog: string, schema: string): Securable | undefined {
  if (type === "schema") return named("catalog", catalog);
  return type === "table" ? named("schema", catalog, schema) : undefined;
}

/** Spark sends 0, which leaves the length to the server. */
function pageLength(text = ""): number {
  if (!/^\d*$/.test(text)) throw new UserError("max_results is not a count.", "Send a whole number, or leave it out.");
  return Math.min(Number(text) || MAX_PAGE_LENGTH, MAX_PAGE_LENGTH);
}
