import type { Context } from "hono";
import * as z from "zod/mini";
import type { Caller } from "../../base/caller.ts";
import { parseTableName } from "../../base/table-name.ts";
import { ACCESS_API } from "../../catalog/entries.ts";
import { columnList } from "../../catalog/requests.ts";
import type { TableAccess } from "../../catalog/table-access.ts";
import { type ApiEnv, bodyOf, newRoutes, type Routes } from "../routes.ts";

const table = z.object({ name: z.string() });
export const tableWrite = z.extend(table, { openedAt: z.optional(z.string().check(z.maxLength(4096))) });
export const tableUse = z.extend(table, { use: z.enum(["read", "write", "create"]) });
export const tableColumns = z.extend(table, { columns: columnList });
export const pathUse = z.object({ location: z.string().check(z.maxLength(4096)), use: z.enum(["read", "write"]) });

/** A TableAccess over HTTP, for the embedded catalog or an outside one. `CatalogClient.access` is the other end. */
export function accessRoutes(accessOf: (caller: Caller) => TableAccess): Routes {
  const routes = newRoutes();
  const serve = <T>(
    name: string,
    schema: z.ZodMiniType<T>,
    ask: (access: TableAccess, body: T) => Promise<unknown>,
  ): void =>
    void routes.post(`${ACCESS_API}/${name}`, async (context: Context<ApiEnv>) =>
      context.json({ passage: await ask(accessOf(context.var.caller), await bodyOf(context, schema)) }),
    );
  serve("table", tableUse, (access, { name, use }) => access.table(parseTableName(name), use));
  serve("check-write", tableWrite, (access, { name, openedAt }) => access.checkWrite(parseTableName(name), openedAt));
  serve("path", pathUse, (access, { location, use }) => access.path(location, use));
  serve("check-path", pathUse, (access, { location, use }) => access.checkPath(location, use));
  serve("columns", tableColumns, (access, { name, columns }) => access.noteColumns(parseTableName(name), columns));
  return routes;
}
